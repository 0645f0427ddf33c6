// The status that upstream's contract promises while a job runs, and once it has succeeded.
import assert from 'node:assert/strict';
import { same } from '../compare.js';
import { P, replicasOf } from './replicas.js';

const UPSTREAM_TYPES = ['Created', 'Running', 'Restarting', 'Suspended', 'Succeeded', 'Failed'];
const SCALABLE = ['PyTorchJob', 'PaddleJob', 'JAXJob'];

function checkConditions({ kind }, { conditions = [] }, expected: Record<string, string>) {
  same(
    'the conditions',
    conditions
      .filter(({ type }) => UPSTREAM_TYPES.includes(type))
      .map(({ type, status, reason }) => `${type}=${status} ${reason}`),
    Object.entries(expected).map(([type, status]) => `${type}=${status} ${kind}${type}`),
  );
  // kubectl's State column and the SDK read the last one.
  same('the last condition', conditions.at(-1).type, Object.keys(expected).at(-1));
}

function checkCounts(job, { replicaStatuses = {} }, hasSucceeded: (name: string) => boolean) {
  const expected = {};
  for (const { key, name } of replicasOf(job)) {
    const count = hasSucceeded(name) ? 'succeeded' : 'active';
    expected[key] = { ...expected[key], [count]: (expected[key]?.[count] ?? 0) + 1 };
  }
  const counts = Object.entries(replicaStatuses).map(([key, { active, succeeded, failed }]) => [
    key,
    { active, succeeded, failed },
  ]);
  same('replicaStatuses', Object.fromEntries(counts), expected);
}

function checkSelectors({ kind, metadata }, { replicaStatuses }) {
  for (const [key, { selector }] of Object.entries(replicaStatuses)) {
    same(`the selector of ${key}`, selector?.split(',').sort(), [
      `${P}job-name=${metadata.name}`,
      `${P}operator-name=${kind.toLowerCase()}-controller`,
      `${P}replica-type=${key.toLowerCase()}`,
    ]);
  }
}

/** `exited` names the Pods that have succeeded. All others run. */
export function checkRunning(job, status, exited: string[]) {
  checkConditions(job, status, { Created: 'True', Running: 'True' });
  checkCounts(job, status, (name) => exited.includes(name));
  if (SCALABLE.includes(job.kind)) checkSelectors(job, status);
  assert(status.startTime, 'it has no startTime');
  assert(!status.completionTime, 'it has a completionTime while it runs');
}

export function checkSucceeded(job, status) {
  checkConditions(job, status, { Created: 'True', Running: 'False', Succeeded: 'True' });
  // Replicas that are still active count as succeeded.
  checkCounts(job, status, () => true);
  assert(status.completionTime, 'it has no completionTime');
}
