import { expect, test } from '@jest/globals';
import { clusterWith } from '../../cluster.fixture.js';
import { decide, withChildren } from '../decisions.fixture.js';

test.each([
  ['v1', 'Always', 1],
  ['v1', 'OnFailure', 1],
  ['v1', undefined, 1],
  ['v1', 'Never', 0],
  ['v2', undefined, 0],
  [undefined, 'Always', 0],
])(
  'autoscaler %s with workers that restart %s draws %d Warning, once',
  (version, restartPolicy, count) => {
    const cluster = clusterWith({
      enableInTreeAutoscaling: true,
      autoscalerOptions: { version },
      worker: { pod: { restartPolicy } },
    });
    const objects = withChildren([cluster]);
    const warnings = ({ announce = [] }) =>
      announce.filter(
        ({ type, message }) => type === 'Warning' && message.includes('restartPolicy'),
      );
    const first = decide(cluster, objects);
    expect(warnings(first)).toHaveLength(count);
    expect(warnings(decide({ ...cluster, status: first.status }, objects))).toEqual([]);
  },
);
