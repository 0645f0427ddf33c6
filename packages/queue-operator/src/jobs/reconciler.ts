// The life of a queued job, of whatever kind.
import { Workload } from '@headway-k8s/api';
import {
  defineController,
  describeFieldErrors,
  isDeleting,
  patch,
  progressing,
  settled,
  waiting,
  type Controller,
  type Decision,
  type KubeObject,
  type View,
} from '@headway-k8s/core';
import { ALL_WORKLOADS } from '../quota/usage.js';
import { isObstacle } from '../scheduler/claim.js';
import { STANDING_USES } from '../scheduler/standing.js';
import { followLabel, PRIORITY_USES } from '../workload/priority.js';
import { evictionOf, finishOf, mayRun } from '../workload/state.js';
import { finish, reportPodsReady } from '../workload/transitions.js';
import type { Ending, JobAdapter } from './adapter.js';
import { decideChild } from './child.js';
import { livePods, POD_USES, waitingToRun } from './pods.js';
import { jobUses, queueNameOf, roleOf, type Scope } from './role.js';
import { discard, situationOf, type Situation } from './situation.js';
import { decideSuspended } from './suspended.js';
import { ADDED_ANNOTATION } from './templates.js';
import { workloadsOf } from './workloads.js';

type Plan = Decision<KubeObject>;

function finishAll(workloads: readonly Workload[], ending: Ending, view: View): Plan {
  const reason = ending.succeeded ? 'Succeeded' : 'Failed';
  const writes = workloads
    .filter((workload) => !finishOf(workload))
    .flatMap((workload) => finish(workload, { reason, message: ending.message }, view.now()));
  return { outcome: settled, writes };
}

function keepRunning(situation: Situation, workload: Workload, view: View): Plan {
  const { adapter, job, errors, workloads } = situation;
  const isReady = adapter.podsReady(job);
  const relabel = followLabel(job, workload, view);
  const writes = [
    ...reportPodsReady(workload, isReady, view.now()),
    ...workloads.filter((other) => other !== workload).flatMap(discard),
    ...(isObstacle(relabel) ? [] : relabel),
  ];
  // What went wrong after admission is said, but is no reason to throw the work away.
  if (errors.length > 0)
    return { outcome: waiting('InvalidJob', describeFieldErrors(errors)), writes };
  if (isObstacle(relabel)) return { outcome: { state: 'waiting', ...relabel }, writes };
  // Pods that succeeded count as ready, so later ones may still be stuck. Those of a job that Kueue
  // started lack the label that finds them.
  const isUnlabelled = job.metadata.annotations?.[ADDED_ANNOTATION] === undefined;
  if (adapter.explainsItsPods || (isReady && isUnlabelled)) return { outcome: progressing, writes };
  const { namespace, uid } = job.metadata;
  return { outcome: waitingToRun(livePods(namespace, uid, view), view), writes };
}

function whyStopped({ workloads, current }: Situation): string {
  if (current) return evictionOf(current)?.message ?? 'Its Workload is not admitted.';
  if (workloads.every(isDeleting)) return 'Its Workload is deleted or missing.';
  return 'It no longer matches its Workload.';
}

/** The patch holds nothing else, so that nothing else can get it refused. */
function stop(situation: Situation): Plan {
  const { adapter, job } = situation;
  const suspend = patch(adapter.kind, job, (draft) => adapter.setSuspended(draft, true), {
    announce: [{ type: 'Normal', reason: 'Stopped', message: whyStopped(situation) }],
    refusedAs: 'FailedToStop',
  });
  return { outcome: progressing, writes: [suspend] };
}

function decideExempt(adapter: JobAdapter, job: KubeObject): Plan {
  if (queueNameOf(job) === undefined || !adapter.isSuspended(job)) return { outcome: settled };
  const message = `Jobs in namespace ${job.metadata.namespace ?? ''} are not queued, so no queue will resume this one.`;
  return { outcome: waiting('NamespaceNotManaged', message) };
}

function decide(adapter: JobAdapter, job: KubeObject, scope: Scope, view: View): Plan {
  const role = roleOf(job, scope);
  // A job that is not queued must not wait on the queue's CRDs.
  if (role !== 'queued' && view.notInstalled(Workload)) return { outcome: settled };
  const workloads = workloadsOf(adapter.kind, job, view);
  if (workloads.length === 0) {
    if (role === 'child') return decideChild(adapter, job, scope, view);
    if (role === 'exempt') return decideExempt(adapter, job);
    if (role === 'free') return { outcome: settled };
  }

  const ending = adapter.ending(job);
  if (ending) return finishAll(workloads, ending, view);
  // Its Workloads see to themselves, as they must once it is gone.
  if (isDeleting(job)) return { outcome: settled };

  const situation = situationOf(adapter, job, role, workloads);
  if (adapter.isSuspended(job)) return decideSuspended(situation, view);
  const { current } = situation;
  return current && mayRun(current) ? keepRunning(situation, current, view) : stop(situation);
}

export function jobController(adapter: JobAdapter, scope: Scope): Controller {
  return defineController({
    kind: adapter.kind,
    uses: [
      { ...ALL_WORKLOADS, verbs: ['create', 'patch', 'patchStatus', 'delete'] },
      ...POD_USES,
      ...jobUses(scope),
      ...STANDING_USES,
      ...PRIORITY_USES,
    ],
    decide: (job, view) => decide(adapter, job, scope, view),
  });
}
