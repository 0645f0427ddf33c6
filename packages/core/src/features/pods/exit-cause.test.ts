import { expect, test } from '@jest/globals';
import { viewOf } from '../../offline/view-of.js';
import { describeExit } from './exit-cause.js';
import { warningEvents } from './warnings.js';

const NOW = Date.parse('2030-01-01T00:00:00Z');
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const warning = (reason, message, seconds = 1, container = 'main') => ({
  kind: 'Event',
  type: 'Warning',
  metadata: { name: message },
  involvedObject: { uid: 'p-uid', fieldPath: `spec.containers{${container}}` },
  reason,
  message,
  lastTimestamp: ago(seconds),
});
const REFUSED = 'Liveness probe failed: connection refused';
const unhealthy = (...more) => [warning('Unhealthy', REFUSED, ...more)];
const evicted = { phase: 'Failed', reason: 'Evicted', message: 'Its disk is full. ' };

test.each([
  ['its own failure', { exit: { exitCode: 1 } }, 'exit code 1 (Error)'],
  ['a liveness probe', { events: unhealthy() }, `exit code 143 (LivenessProbeFailed): ${REFUSED}`],
  [
    'an exec probe',
    { events: unhealthy(), probe: { exec: {} } },
    'exit code 143 (LivenessProbeFailed): Liveness probe failed',
  ],
  ['a kill long after a probe failed', { events: unhealthy(300) }, 'exit code 143 (Error)'],
  [
    "a kill after another container's probe failed",
    { events: unhealthy(1, 'side') },
    'exit code 143 (Error)',
  ],
  [
    'a kill after a readiness probe failed',
    { events: [warning('Unhealthy', 'Readiness probe failed')] },
    'exit code 143 (Error)',
  ],
  [
    'its memory, while a probe failed',
    { events: unhealthy(), exit: { exitCode: 137, reason: 'OOMKilled' } },
    'exit code 137 (OOMKilled)',
  ],
  [
    'a hook',
    { events: [warning('FailedPostStartHook', 'its output')] },
    'exit code 143 (FailedPostStartHook): Its postStart hook failed',
  ],
  [
    'an eviction',
    { status: evicted, exit: { exitCode: 137, reason: 'ContainerStatusUnknown' } },
    'exit code 137 (Evicted): Its disk is full.',
  ],
  [
    'a reboot',
    { exit: { exitCode: 255, reason: 'Unknown' } },
    'exit code 255 (NodeRestarted): Node n rebooted, or its runtime lost the container',
  ],
  [
    'a missing command',
    { exit: { exitCode: 128, reason: 'StartError', message: 'no "pyhton"' } },
    'exit code 128 (StartError): no "pyhton"',
  ],
])('an exit due to %s', (_, { events = [], exit, status, probe = { tcpSocket: {} } }, words) => {
  const view = viewOf(events, { now: NOW, uses: [warningEvents] });
  const spec = { nodeName: 'n', containers: [{ name: 'main', livenessProbe: probe }] };
  const pod = { metadata: { name: 'p', uid: 'p-uid' }, spec, status };
  const killed = {
    exitCode: 143,
    reason: 'Error',
    message: 'private',
    startedAt: ago(900),
    finishedAt: ago(0),
  };
  expect(describeExit(view, pod, 'main', { ...killed, ...exit })).toBe(words);
});
