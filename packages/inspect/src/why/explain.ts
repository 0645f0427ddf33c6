import { Workload } from '@headway-k8s/api';
import { controllerOf, hasEnded, isDeleting, isPodReady, timestamp } from '@headway-k8s/core';
import type { KubeObject, Pod } from '@headway-k8s/core';
import type { Connection } from '../cluster/connection.js';
import { resultOfAny } from '../objects/job-state.js';
import { plainMessage } from '../objects/plain-message.js';
import { podsOf } from '../objects/pods.js';
import { isExactly, refOf } from '../cluster/ref.js';
import { readTarget, type Target } from '../cluster/target.js';
import { Diagnosis } from './diagnosis.js';
import { summaryOf, withSilences } from './logs.js';
import { nextStep } from './next-steps.js';
import { type Cause, type Chain, type Report } from './report.js';
import { stallTimers, storedOn } from './stalls.js';
import { trace } from './trace.js';

/** For a Workload, its job is explained instead, since the job's waits include the Workload's. */
async function subjectOf(diagnosis: Diagnosis, object: KubeObject): Promise<KubeObject> {
  const owner = isExactly(object, Workload) && !isDeleting(object) && controllerOf(object);
  const job = owner && (await diagnosis.find({ ...owner, namespace: object.metadata.namespace }));
  return owner && job && job.metadata.uid === owner.uid ? job : object;
}

function causeOf(diagnosis: Diagnosis, chain: Chain): Cause {
  const fromRoot = chain.toReversed();
  const [root = chain[0], ...above] = fromRoot;
  const since = fromRoot.find((one) => one.since !== undefined)?.since;
  return {
    reason: root.reason,
    message: plainMessage(root.message),
    object: root.object,
    since: since === undefined ? undefined : timestamp(since),
    facts: [...new Set(fromRoot.flatMap(({ facts = [] }) => facts))],
    log: fromRoot.find(({ log }) => log)?.log ?? [],
    holdsUp: above.map(({ reason, message, object }) => ({
      reason,
      message: plainMessage(message),
      object,
    })),
    wakes: fromRoot.find(({ wakes }) => wakes)?.wakes,
    ...nextStep(diagnosis, root),
  };
}

export function stateFrom(
  diagnosis: Diagnosis,
  object: KubeObject,
  chains: readonly Chain[],
  pods: readonly Pod[],
): Report['state'] {
  const result = resultOfAny(object);
  if (result && !result.succeeded && !isDeleting(object)) return 'failed';
  if (chains.length > 0) return 'waiting';
  if (result) return result.succeeded ? 'succeeded' : 'failed';
  if (diagnosis.isPartial) return 'unknown';
  const live = pods.filter((pod) => !hasEnded(pod));
  // Without its operator's decision, only ready Pods show that a job runs.
  if (diagnosis.isConfined && !(live.length > 0 && live.every(isPodReady))) return 'unknown';
  return live.length > 0 ? 'running' : 'idle';
}

export async function explain(connection: Connection, target: Target): Promise<Report> {
  const diagnosis = new Diagnosis(connection);
  const object = await subjectOf(diagnosis, (await readTarget(connection, target)).object);
  const [{ chains, timers }, pods] = await Promise.all([
    trace(diagnosis, object),
    podsOf(diagnosis, object),
  ]);
  const summaries = chains.length > 0 ? pods.map(summaryOf) : await withSilences(diagnosis, pods);
  const state = stateFrom(diagnosis, object, chains, pods);
  const unseen = [...diagnosis.unseen].sort();
  const restricted = state === 'unknown' ? [] : unseen.filter(diagnosis.isBeyondNamespace);
  return {
    format: 1,
    time: timestamp(diagnosis.now),
    object: refOf(object),
    state,
    causes: chains.map((chain) => causeOf(diagnosis, chain)),
    timers: [...timers, ...stallTimers(object, diagnosis.now)].sort((a, b) =>
      a.at.localeCompare(b.at),
    ),
    pods: summaries,
    ...storedOn(object),
    warnings: [...diagnosis.warnings].sort(),
    unseen: unseen.filter((what) => !restricted.includes(what)),
    restricted,
  };
}
