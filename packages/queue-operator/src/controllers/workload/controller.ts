// This folder has the Workload's controller, which is `WorkloadReconciler` in Kueue's
// pkg/controller/core. It acts on the Workload's own spec, its queues, and the loss of its job.
import { ClusterQueue, LocalQueue, QueueLabel, Workload } from '@headway-k8s/api';
import {
  defineController,
  elapsed,
  findCondition,
  isDeleting,
  patch,
  remove,
  settled,
  withMeter,
  type Controller,
  type View,
  type Write,
} from '@headway-k8s/core';
import { finishOf, forcedDeactivationOf, heldAdmission, resultOf } from '@headway-k8s/jobs';
import { gpuMeter } from '../../accounting/meter.js';
import { ConfigurationFile } from '../../config/file.js';
import type { QueueSettings } from '../../config/settings.js';
import { gatedUses, isOfJob, jobOfWorkload } from '../../integrations/gated/owner.js';
import { groupOf } from '../../integrations/pod-group.js';
import { POD_USES } from '../../integrations/pods.js';
import { prebuiltNameOf } from '../../integrations/prebuilt.js';
import { PRIORITY_USES, syncPriorityValue } from '../../integrations/priority.js';
import { jobUses, roleOf, type GenericJob, type Scope } from '../../integrations/scope.js';
import { IN_USE } from '../../model/metadata.js';
import { checksFor } from '../../model/queues/spec.js';
import { endBackoff, markPending, syncChecks } from '../../model/workload/transitions.js';
import { conditionReasonOf, WAIT_USES, whyNoQuota } from '../../scheduler/pending/status.js';
import { ALL_WORKLOADS } from '../../scheduler/quota/usage.js';
import { enforceDeactivationAndChecks, honourActivationRequest } from './deactivation.js';
import { elaborateWorkload } from './elaborate.js';
import { decideWithDeletedJob, decideWithEndedJob } from './leftovers.js';
import { deleteStaleRequests, PROVISIONING_USES } from '../provisioning/requests.js';
import { decideWithQuota, outcomeWithJob, proceed, type WorkloadDecision } from './reserved.js';
import { topologyUses } from '../../scheduler/topology/node-table.js';

/** A Workload that is admitted this soon is never marked as pending, which saves a write. */
const QUIET_START_SECONDS = 2;

/**
 * Labels a Workload with its job's UID. Otherwise the job's controller would never find, stop or
 * finish it.
 */
function labelFor({ job }: GenericJob, workload: Workload): Write {
  return patch(Workload, workload, ({ metadata }) => {
    (metadata.labels ??= {})[QueueLabel.jobUid] = job.metadata.uid;
  });
}

function syncChecksOfQueue(workload: Workload, view: View): Write[] {
  const { namespace } = workload.metadata;
  const name = workload.spec?.queueName;
  const target = name && view.spec(LocalQueue, { namespace, name })?.clusterQueue;
  const spec = target && view.spec(ClusterQueue, { name: target });
  return spec ? syncChecks(workload, checksFor(spec), view.now()) : [];
}

function decideWaiting(
  workload: Workload,
  owner: GenericJob | undefined,
  settings: QueueSettings,
  view: View,
): WorkloadDecision {
  if (elapsed(view, workload.status?.requeueState?.requeueAt, 0)) {
    return proceed(endBackoff(workload, view.now()));
  }
  const deactivatedAt = forcedDeactivationOf(workload)?.lastTransitionTime;
  if (
    owner &&
    !groupOf(owner.job) &&
    elapsed(view, deactivatedAt, settings.retention.afterDeactivatedSeconds)
  ) {
    const writes = [remove(owner.jobKind.kind, owner.job, { propagation: 'Background' })];
    // Confirm with live reads, as the Workload may have been reactivated just now.
    return { ...proceed(writes), confirm: true };
  }

  const pending = whyNoQuota(workload, view, settings);
  const { wait } = pending;
  // The wait is quiet if there is a job, which publishes the same one where its user looks.
  const outcome = { state: 'waiting', ...wait, quiet: !!owner || wait.quiet } as const;
  const isNew = wait.quiet && !findCondition(workload.status?.conditions, 'QuotaReserved');
  if (isNew && !elapsed(view, workload.metadata.creationTimestamp, QUIET_START_SECONDS))
    return { outcome };
  const pendingWrites = markPending(
    workload,
    { ...pending, reason: conditionReasonOf(pending, settings), message: wait.message },
    view.now(),
  ).map((write) => ({ ...write, onlyExplains: isNew }));
  return {
    outcome,
    writes: pendingWrites.length > 0 ? pendingWrites : syncChecksOfQueue(workload, view),
  };
}

function decide(workload: Workload, scope: Scope, view: View): WorkloadDecision {
  const { settings } = scope;
  const finishedAt = finishOf(workload)?.lastTransitionTime;
  if (finishedAt) {
    const isExpired = elapsed(view, finishedAt, settings.retention.afterFinishedSeconds);
    const expiry = isExpired ? [remove(Workload, workload)] : [];
    return { outcome: settled, writes: [...IN_USE.remove(Workload, workload), ...expiry] };
  }

  const owner = jobOfWorkload(workload, scope, view);
  const isLabelled =
    !!(owner && groupOf(owner.job)) ||
    workload.metadata.labels?.[QueueLabel.jobUid] === owner?.job.metadata.uid;
  const hasEnded = !!owner && resultOf(owner.jobKind, owner.job) !== undefined;
  // Labelling the Workload of an unqueued job would get that job stopped, so it waits until the job
  // has ended.
  if (owner && !isLabelled && (hasEnded || roleOf(owner, scope, view) === 'queued')) {
    return proceed([labelFor(owner, workload)]);
  }
  if (hasEnded) return decideWithEndedJob(workload, owner, scope, view);
  if (owner ? isDeleting(owner.job) : isOfJob(workload, scope)) {
    return decideWithDeletedJob(workload, owner, scope, view);
  }
  const labelledOwner = isLabelled ? owner : undefined;
  if (isDeleting(workload)) {
    return labelledOwner
      ? { outcome: outcomeWithJob(workload, labelledOwner, view) }
      : decideWithDeletedJob(workload, undefined, scope, view);
  }

  const enforcing = enforceDeactivationAndChecks(workload, view.now());
  if (enforcing.length > 0) return proceed(enforcing);
  const toggling = labelledOwner ? honourActivationRequest(workload, labelledOwner.job) : [];
  if (toggling.length > 0) return proceed(toggling);
  const admission = heldAdmission(workload);
  const plan = admission
    ? decideWithQuota(workload, admission, labelledOwner, scope, view)
    : decideWaiting(workload, labelledOwner, settings, view);
  const isMadeByQueue =
    !!labelledOwner &&
    !prebuiltNameOf(labelledOwner.job) &&
    !groupOf(labelledOwner.job)?.isPrebuilt;
  const syncing = syncPriorityValue(workload, isMadeByQueue, view);
  return { ...plan, writes: [...(plan.writes ?? []), ...syncing] };
}

export function workloadController(scope: Scope): Controller {
  const deletesJobs = scope.settings.retention.afterDeactivatedSeconds !== undefined;
  const controller = defineController({
    kind: Workload,
    uses: [
      { ...ALL_WORKLOADS, verbs: ['delete'] },
      ...(deletesJobs ? scope.jobKinds : []).map(({ kind }) => ({
        kind,
        verbs: ['delete'] as const,
      })),
      ...POD_USES,
      ...jobUses(scope),
      ...gatedUses(scope),
      ...PROVISIONING_USES,
      ...topologyUses(scope.settings),
      ...WAIT_USES,
      ...PRIORITY_USES,
    ],
    decide(workload, view) {
      const plan = decide(workload, scope, view);
      const deleting = deleteStaleRequests(workload, view);
      return deleting.length > 0
        ? { ...plan, writes: [...(plan.writes ?? []), ...deleting] }
        : plan;
    },
    elaborate: (workload, view) => elaborateWorkload(workload, view, scope.settings),
    publishes: Object.keys(ConfigurationFile.properties),
  });
  return withMeter(controller, gpuMeter(scope));
}
