// What happens to a Workload because of its own spec, its queues, or the loss of its job.
import { ClusterQueue, LocalQueue, QueueLabel, Workload } from '@headway-k8s/api';
import {
  controllerOf,
  defineController,
  elapsed,
  findCondition,
  isDeleting,
  patch,
  remove,
  settled,
  type Controller,
  type View,
  type Write,
} from '@headway-k8s/core';
import {
  finishOf,
  forcedDeactivationOf,
  heldAdmission,
  jobKindOf,
  resultOf,
} from '@headway-k8s/jobs';
import { ConfigurationFile } from '../../config/file.js';
import type { QueueSettings } from '../../config/settings.js';
import type { DescribedJob } from '../../integrations/described-job.js';
import { livePods, POD_USES, waitingToStop } from '../../integrations/pods.js';
import { followClass, PRIORITY_USES } from '../../integrations/priority.js';
import { jobUses, owningJob, roleOf, type Scope } from '../../integrations/scope.js';
import { unprotect } from '../../model/finalizer.js';
import { checksFor } from '../../model/queues/checks.js';
import { endPause, explain, finish, syncChecks } from '../../model/workload/transitions.js';
import { WAIT_USES, whyNoQuota } from '../../scheduler/pending/waits.js';
import { ALL_WORKLOADS } from '../../scheduler/quota/usage.js';
import { followVerdicts } from './deactivation.js';
import { elaborateWorkload } from './elaborate.js';
import { decideHolding, outcomeWithJob, proceed, type Plan } from './reserved.js';

/** One that is admitted this soon never needs to be told that it waits. */
const QUIET_START_SECONDS = 2;

/** Whether it was made for a job. Others belong to whoever created them. */
function isOfJob(workload: Workload, { jobKinds }: Scope): boolean {
  const { ownerReferences = [], labels } = workload.metadata;
  if (ownerReferences.length === 0) return labels?.[QueueLabel.jobUid] !== undefined;
  return jobKindOf(controllerOf(workload), jobKinds) !== undefined;
}

/** Without this label its job's reconciler would not find it, and so never stop or finish it. */
function labelFor({ job }: DescribedJob, workload: Workload): Write {
  return patch(Workload, workload, ({ metadata }) => {
    (metadata.labels ??= {})[QueueLabel.jobUid] = job.metadata.uid;
  });
}

function abandon(workload: Workload, view: View): Plan {
  const { namespace, labels } = workload.metadata;
  const jobUid = controllerOf(workload)?.uid ?? labels?.[QueueLabel.jobUid];
  const pods = jobUid && heldAdmission(workload) ? livePods(namespace, jobUid, view) : [];
  if (pods.length > 0) return { outcome: waitingToStop(pods, view) };
  const gone = { reason: 'OwnerNotFound', message: 'Its job is deleted.' };
  const writes = isDeleting(workload)
    ? unprotect(Workload, workload)
    : finish(workload, gone, view.now());
  return { outcome: settled, writes, confirm: true };
}

function followQueueChecks(workload: Workload, view: View): Write[] {
  const { namespace } = workload.metadata;
  const name = workload.spec?.queueName;
  const target = name && view.spec(LocalQueue, { namespace, name })?.clusterQueue;
  const spec = target && view.spec(ClusterQueue, { name: target });
  return spec ? syncChecks(workload, checksFor(spec), view.now()) : [];
}

function decideWaiting(
  workload: Workload,
  owner: DescribedJob | undefined,
  settings: QueueSettings,
  view: View,
): Plan {
  if (elapsed(view, workload.status?.requeueState?.requeueAt, 0)) {
    return proceed(endPause(workload, view.now()));
  }
  const deactivatedAt = forcedDeactivationOf(workload)?.lastTransitionTime;
  if (owner && elapsed(view, deactivatedAt, settings.retention.afterDeactivatedSeconds)) {
    const writes = [remove(owner.jobKind.kind, owner.job, { propagation: 'Background' })];
    // It may have been reactivated just now.
    return { ...proceed(writes), confirm: true };
  }

  const { wait, ...standing } = whyNoQuota(workload, view, settings);
  // A job publishes the same wait, where its user looks.
  const outcome = { state: 'waiting', ...wait, quiet: !!owner || wait.quiet } as const;
  const isNew = wait.quiet && !findCondition(workload.status?.conditions, 'QuotaReserved');
  if (isNew && !elapsed(view, workload.metadata.creationTimestamp, QUIET_START_SECONDS))
    return { outcome };
  const saying = explain(workload, { ...standing, message: wait.message }, view.now()).map(
    (write) => ({ ...write, onlyExplains: isNew }),
  );
  return { outcome, writes: saying.length > 0 ? saying : followQueueChecks(workload, view) };
}

function decide(workload: Workload, scope: Scope, view: View): Plan {
  const { settings } = scope;
  const finishedAt = finishOf(workload)?.lastTransitionTime;
  if (finishedAt) {
    const isExpired = elapsed(view, finishedAt, settings.retention.afterFinishedSeconds);
    const expiry = isExpired ? [remove(Workload, workload)] : [];
    return { outcome: settled, writes: [...unprotect(Workload, workload), ...expiry] };
  }

  const owner = owningJob(workload, scope, view);
  const isLabelled = workload.metadata.labels?.[QueueLabel.jobUid] === owner?.job.metadata.uid;
  const hasEnded = !!owner && resultOf(owner.jobKind, owner.job) !== undefined;
  // A job that is not queued would be stopped for having a Workload, so it is left to end first.
  if (owner && !isLabelled && (hasEnded || roleOf(owner, scope, view) === 'queued')) {
    return proceed([labelFor(owner, workload)]);
  }
  // The job's reconciler finishes it, but a deletion need not wait for that.
  if (hasEnded) return proceed(isDeleting(workload) ? unprotect(Workload, workload) : []);
  if (owner ? isDeleting(owner.job) : isOfJob(workload, scope)) return abandon(workload, view);
  const keeper = isLabelled ? owner : undefined;
  if (isDeleting(workload)) {
    return keeper ? { outcome: outcomeWithJob(workload, keeper, view) } : abandon(workload, view);
  }

  const verdict = followVerdicts(workload, view.now());
  if (verdict.length > 0) return proceed(verdict);
  const admission = heldAdmission(workload);
  const plan = admission
    ? decideHolding(workload, admission, keeper, settings, view)
    : decideWaiting(workload, keeper, settings, view);
  return { ...plan, writes: [...(plan.writes ?? []), ...followClass(workload, view)] };
}

export function workloadController(scope: Scope): Controller {
  const deletesJobs = scope.settings.retention.afterDeactivatedSeconds !== undefined;
  return defineController({
    kind: Workload,
    uses: [
      { ...ALL_WORKLOADS, verbs: ['delete'] },
      ...(deletesJobs ? scope.jobKinds : []).map(({ kind }) => ({
        kind,
        verbs: ['delete'] as const,
      })),
      ...POD_USES,
      ...jobUses(scope),
      ...WAIT_USES,
      ...PRIORITY_USES,
    ],
    decide: (workload, view) => decide(workload, scope, view),
    elaborate: (workload, view) => elaborateWorkload(workload, view, scope.settings),
    publishes: Object.keys(ConfigurationFile.properties),
  });
}
