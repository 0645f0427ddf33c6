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
    'the limit of each resource that has no request',
    [members(1, { limits: { gpu: 2 } }, { requests: { cpu: 1 }, limits: { gpu: 8 } })],
    1,
    { gpu: '10', cpu: '1' },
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
  [
    'sidecars, and the largest init container',
    [
      {
        count: 2,
        spec: {
          initContainers: [
            { resources: { requests: { memory: '2Gi' } } },
            { restartPolicy: 'Always', resources: { requests: { cpu: 1 } } },
          ],
          containers: [{ resources: { requests: { cpu: 1, memory: '1Gi' } } }],
        },
      },
    ],
    2,
    { cpu: '4', memory: '4Gi' },
  ],
  ['its own unit', [members(128, { requests: { memory: '1G' } })], 128, { memory: '128G' }],
  ['nothing asked', [members(2, undefined)], 2, {}],
])('a gang needs %s', (_name, all, minMember, expected) => {
  expect(gangResources(all, minMember)).toEqual(expected);
});

test('a container is read for its amounts and for their units, and not again for each resource', () => {
  const limits = { cpu: 1, memory: '1Gi', 'example.com/a': 2 };
  let reads = 0;
  const container = {
    get resources() {
      reads++;
      return { limits };
    },
  };
  const all = [
    { spec: { containers: [container] }, count: 2 },
    members(1, { limits: { memory: '1Gi' } }),
  ];
  expect(gangResources(all)).toEqual({ cpu: '2', memory: '3Gi', 'example.com/a': '4' });
  expect(reads).toBe(2);
});
