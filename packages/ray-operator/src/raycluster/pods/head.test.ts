import { expect, test } from '@jest/globals';
import { clusterWith } from '../../cluster.fixture.js';
import { headsOf } from './head.js';

const head = (name, second, phase = 'Running') => ({
  metadata: {
    name,
    creationTimestamp: `2030-01-01T00:00:0${second}Z`,
    labels: { 'ray.io/node-type': 'head' },
  },
  spec: { containers: [{ name: 'ray' }] },
  status: { phase },
});

test.each([
  ['the healthier', [head('a', 0, 'Pending'), head('b', 1)], 'a'],
  ['the older', [head('a', 1), head('b', 0)], 'a'],
  ['of the same second, the one in the status', [head('a', 0), head('b', 0)], 'b'],
])('of two heads, keeps %s', (_name, pods, podName) => {
  const [kept] = headsOf(pods, clusterWith({ status: { head: { podName } } }));
  expect(kept.metadata.name).toBe('b');
});
