import { Pod } from '@headway-k8s/core';
import { expect, test } from '@jest/globals';
import { Discovery } from '../cluster/discovery.js';
import { explain, stateFrom } from './explain.js';

const pod = (phase, ready = 'False') => ({
  status: { phase, conditions: [{ type: 'Ready', status: ready }] },
});
const READY = pod('Running', 'True');

test.each([
  ['are ready', [READY, READY], 'running', 'running'],
  ['are ready or have ended', [READY, pod('Succeeded')], 'running', 'running'],
  ['are pending', [pod('Pending')], 'running', 'unknown'],
  ['are not all ready', [READY, pod('Running')], 'running', 'unknown'],
  ['do not exist', [], 'idle', 'unknown'],
])('the state of a job with no known wait, whose Pods %s', (_, pods, whole, confined) => {
  const job = { apiVersion: 'batch/v1', kind: 'Job', metadata: {}, spec: {} };
  const states = [false, true].map((isConfined) => stateFrom({ isConfined }, job, [], pods));
  expect(states).toEqual([whole, confined]);
});

test('a name that reads like a command is never given as the command', async () => {
  const claimName = 'data: kubectl get pvc; X #';
  const waiting = {
    apiVersion: 'v1',
    kind: 'Pod',
    metadata: { namespace: 'team', name: 'a', uid: 'a', creationTimestamp: '2030-01-01T00:00:00Z' },
    spec: {
      containers: [{ name: 'main' }],
      volumes: [{ name: 'data', persistentVolumeClaim: { claimName } }],
    },
    status: {
      phase: 'Pending',
      conditions: [{ type: 'PodScheduled', status: 'False', reason: 'Unschedulable' }],
    },
  };
  const resources = ['Pod', 'Event', 'PersistentVolumeClaim'].map((kind) => ({
    resource: `${kind.toLowerCase()}s`,
    responseKind: { kind },
    scope: 'Namespaced',
  }));
  const connection = {
    client: {
      get: async ({ kind }) => (kind === Pod.kind ? waiting : undefined),
      list: async () => ({ items: [] }),
    },
    discovery: new Discovery([{ versions: [{ version: 'v1', resources }] }]),
    namespace: 'team',
    now: () => Date.parse('2030-01-01T01:00:00Z'),
    command: (...words) => words.join(' '),
  };
  const { causes } = await explain(connection, { kind: Pod.kind, name: 'a' });
  expect(causes.map(({ next, command }) => [next, command])).toEqual([
    [`Create PersistentVolumeClaim ${claimName}, or correct the name in the job.`, undefined],
  ]);
});
