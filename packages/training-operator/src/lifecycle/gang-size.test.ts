import { expect, test } from '@jest/globals';
import { objectOf } from '../jobs.fixture.js';
import { decide } from './decisions.fixture.js';

const resources = { requests: { cpu: 1 }, limits: { 'nvidia.com/gpu': 8 } };

test.each([
  ['TFJob', { Worker: { replicas: 2, resources } }, { cpu: '2', 'nvidia.com/gpu': '16' }],
  ['PyTorchJob', { Master: 1, Worker: 2 }, { cpu: '100m', memory: '20Mi' }],
  [
    'MPIJob',
    { Launcher: 1, Worker: 2 },
    { cpu: '100m', memory: '512Mi', 'ephemeral-storage': '5Gi' },
  ],
])('the gang of a %s counts its Pods as they will be made', (kind, types, minResources) => {
  const [{ manifest }] = decide(objectOf(kind, types), [], 0, {
    'gang-scheduler-name': ['volcano'],
  }).writes;
  expect(manifest.spec.minResources).toEqual(minResources);
});
