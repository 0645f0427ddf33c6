import { expect, test } from '@jest/globals';
import { clusterWith, settingsWith } from '../../cluster.fixture.js';
import { workerPod } from './ray-pod.js';

test.each([
  [
    { limits: { cpu: 4, memory: '8Gi', 'nvidia.com/gpu': 1 } },
    { limits: { cpu: 4, memory: '8Gi' } },
  ],
  [
    { requests: { memory: '1Gi' }, limits: { memory: '2Gi' } },
    { requests: { memory: '1Gi' }, limits: { memory: '2Gi' } },
  ],
  [undefined, {}],
])('beside a Ray container with %j, the wait for the head has %j', (resources, expected) => {
  const cluster = clusterWith({ worker: { main: { resources } } });
  const { spec } = workerPod(cluster, settingsWith(), cluster.spec.workerGroupSpecs[0]);
  expect(spec.initContainers[0].resources).toEqual(expected);
});
