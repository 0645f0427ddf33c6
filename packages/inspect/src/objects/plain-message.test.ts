import { expect, test } from '@jest/globals';
import { plainMessage } from './plain-message.js';

const SHORT = '0/16 nodes are available: 16 Insufficient nvidia.com/gpu.';
const TAIL = 'no new claims to deallocate, preemption: 0/16 nodes are available:';

test.each([
  [
    'Preempted for JobSet big (UID: 1f-2e, JobUID: 3d-4c) of ClusterQueue lab, by priority.',
    'Preempted for JobSet big of ClusterQueue lab, by priority.',
  ],
  [
    `${SHORT} ${TAIL} 2 No preemption victims found for incoming pod, 14 Preemption is not helpful for scheduling. Stall policy: none.`,
    `${SHORT} Stall policy: none.`,
  ],
  [
    `${SHORT} ${TAIL} 2 No preemption victims found for incoming pod, 14 Insufficient cpu.`,
    `${SHORT} preemption: 0/16 nodes are available: 2 No preemption victims found for incoming pod, 14 Insufficient cpu.`,
  ],
  ['It needs 5903275600Ki memory, not 512Mi.', 'It needs 5.498Ti memory, not 512Mi.'],
])('%s', (stored, shown) => expect(plainMessage(stored)).toBe(shown));
