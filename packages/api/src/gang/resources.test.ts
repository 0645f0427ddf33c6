import { expect, test } from '@jest/globals';
import { gangResources } from './resources.js';

const members = (count, ...resources) => ({
  count,
  spec: { containers: resources.map((one) => ({ resources: one })) },
});

test.each([
  [
    'exact sums',
    [members(3, { requests: { cpu: 0.1 } }, { requests: { memory: '512Mi' } })],
    3,
    { cpu: '300m', memory: '1536Mi' },
  ],
  [
    'limits only where there is no request at all',
    [members(1, { limits: { gpu: 2 } }, { requests: { cpu: 1 }, limits: { gpu: 8 } })],
    1,
    { gpu: '2', cpu: '1' },
  ],
  [
    'the first members alone',
    [
      members(1, { requests: { cpu: 4 } }),
      members(5, { requests: { cpu: 1 } }),
      members(1, { requests: { gpu: 1 } }),
    ],
    3,
    { cpu: '6' },
  ],
  ['nothing asked', [members(2, undefined)], 2, {}],
])('a gang needs %s', (_name, all, minMember, expected) => {
  expect(gangResources(all, minMember)).toEqual(expected);
});
