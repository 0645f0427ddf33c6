import { expect, test } from '@jest/globals';
import { timestamp } from '../../objects/object.js';
import { viewOf } from '../../internal.js';
import { failureFault, stallFault } from './faults.js';

/** A Pod on the Node of its name. Times are in seconds. */
function pod(name, created, failed = undefined, { reason = 'Error', ...status } = {}) {
  const terminated = { exitCode: 1, reason, finishedAt: timestamp((failed ?? 0) * 1000) };
  return {
    metadata: { name, uid: name, creationTimestamp: timestamp(created * 1000) },
    spec: { nodeName: name, containers: [{ name: 'main' }] },
    status: {
      phase: failed ? 'Failed' : 'Running',
      containerStatuses: [{ name: 'main', state: failed ? { terminated } : { running: {} } }],
      ...status,
    },
  };
}
const preempted = { conditions: [{ type: 'DisruptionTarget', status: 'True' }] };

test.each([
  ['the first rank to fail', [pod('a', 1, 12), pod('b', 2, 10), pod('c', 1)], ['b']],
  [
    'ranks that fail in one second',
    [pod('a', 1, 10), pod('b', 1, 10), pod('c', 1, 11)],
    ['a', 'b'],
  ],
  ['the latest attempt', [pod('a', 1, 10), pod('b', 10, 20)], ['b']],
  [
    'nobody, after a kill for memory',
    [pod('a', 1, 10, { reason: 'OOMKilled' }), pod('b', 1, 12)],
    undefined,
  ],
  ['nobody, after a preemption', [pod('a', 1, 10, preempted), pod('b', 1, 12)], undefined],
  ['nobody, if none has failed', [pod('a', 1)], undefined],
])('a failure is laid to %s', (_, pods, nodes) => {
  expect(failureFault(viewOf([]), { pods: () => pods })?.nodes).toEqual(nodes);
});

test.each([
  ['NoProgress', 2, 2],
  ['NoProgress', 17, undefined],
  ['PodNotReady', 2, 1],
  ['NodeLost', 2, undefined],
  ['ContainerConfigError', 2, undefined],
])('a stall of %s in a job on %i Nodes is laid to %s', (reason, size, blamed) => {
  const pods = Array.from({ length: size }, (_, index) => pod(`n${index}`, 1));
  const wait = { reason, message: '', blockers: [{ kind: 'Pod', name: 'n0' }] };
  expect(stallFault(wait, pods, 5000)?.nodes.length).toBe(blamed);
});
