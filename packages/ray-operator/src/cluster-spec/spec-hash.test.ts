import { expect, test } from '@jest/globals';
import { clusterWith } from '../cluster.fixture.js';
import { specHash } from './spec-hash.js';

const main = { resources: { limits: { cpu: 0.5 } }, ports: [{ containerPort: 1 }] };
const hashOf = ({ worker, ...options }) =>
  specHash(clusterWith({ ...options, worker: { main, ...worker } }).spec);

// prettier-ignore
test.each([
  ['scaling', { worker: { replicas: 9, minReplicas: 1, maxReplicas: 9, scaleStrategy: { workersToDelete: ['a'] } } }, true],
  ["a queue's edits", { suspend: false, worker: { suspend: true, pod: { tolerations: [{ key: 'a' }], schedulingGates: [{ name: 'a' }] } } }, true],
  ['a trip through a Go client', { worker: { metadata: {}, main: { ports: [{ protocol: 'TCP', containerPort: 1 }], resources: { limits: { cpu: '500m' } } } } }, true],
  ['a scale gate', { worker: { scaleStrategy: { scaleGate: [{ type: 'a.io/full' }] } } }, true],
  ['a limit', { worker: { main: { ...main, resources: { limits: { cpu: 1 } } } } }, false],
  ['a start param', { head: { rayStartParams: { 'num-cpus': '0' } } }, false],
  ['the version', { rayVersion: '3' }, false],
])('whether the hash stays through %s', (_name, options, stays) => {
  expect(hashOf(options) === hashOf({})).toBe(stays);
});
