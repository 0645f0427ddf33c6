// Why a Workload is not admitted. Its own controller and its job's both ask here, so they agree.
import { AdmissionCheck, LocalQueue, QueueAnnotation, type Workload } from '@headway-k8s/api';
import {
  describeAmounts,
  describeFieldErrors,
  progressing,
  waiting,
  writeAmounts,
  type Outcome,
  type Use,
  type View,
  type Wait,
} from '@headway-k8s/core';
import {
  checksIn,
  evictionOf,
  forcedDeactivationOf,
  gatesOf,
  isDeactivated,
  type WorkloadStatus,
} from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import {
  ACTIVE_QUEUE_USES,
  isWait,
  resolveQueueName,
  type ActiveClusterQueue,
} from '../../model/queues/active-queue.js';
import type { ReasonAndMessage } from '../../model/workload/status-writes.js';
import { parseWorkload } from '../../model/workload/validation.js';
import { asCondition, storedVerdict, type SchedulerVerdict } from '../../model/workload/verdict.js';
import {
  amountsOf,
  REQUEST_USES,
  requestsIn,
  totalOf,
  type WorkloadRequest,
} from '../flavors/request.js';

/** Why a Workload holds no quota, as its status will say. */
export interface PendingStatus extends Pick<WorkloadStatus, 'resourceRequests'> {
  /** The wait is quiet only if the Workload is just waiting its turn. */
  readonly wait: Wait;
  /** The reason of the `QuotaReserved` condition. */
  readonly reason: 'Pending' | 'Inadmissible' | 'Waiting';
  /** Whether the Workload has reached an active ClusterQueue. */
  readonly isInQueue: boolean;
  /** The scheduler's verdict, in the form of its condition. */
  readonly verdict?: ReasonAndMessage;
}

export const WAIT_USES: readonly Use[] = [
  { kind: LocalQueue, watch: true },
  ...ACTIVE_QUEUE_USES,
  ...REQUEST_USES,
];

function waitForTurn(request: WorkloadRequest, { name }: ActiveClusterQueue): Wait {
  const wants = request.flatMap((podSet) =>
    podSet.groups.map((group) => {
      const from = group.flavors.map((flavor) => flavor.name).join(' or ');
      return `pod set ${podSet.name} needs ${describeAmounts(amountsOf(group, podSet))} of flavor ${from}`;
    }),
  );
  const message = `Waiting its turn for quota in ClusterQueue ${name}: ${wants.join('; ') || 'it needs none'}.`;
  return { reason: 'WaitingForQuota', message, quiet: true };
}

export function statusInQueue(
  request: WorkloadRequest,
  clusterQueue: ActiveClusterQueue,
  verdict: SchedulerVerdict | undefined,
): PendingStatus {
  const blockers = verdict?.promise?.awaited.map(({ namespace, name }) => ({
    kind: 'Workload',
    namespace,
    name,
  })) ?? [{ kind: 'ClusterQueue', name: clusterQueue.name }];
  const said = verdict
    ? { reason: verdict.reason, message: verdict.message }
    : waitForTurn(request, clusterQueue);
  return {
    reason: verdict?.reason === 'WaitingForPodsReady' ? 'Waiting' : 'Pending',
    wait: { blockers, ...said },
    isInQueue: true,
    verdict: verdict && asCondition(verdict),
    resourceRequests: request.map((podSet) => ({
      name: podSet.name,
      resources: writeAmounts(totalOf(podSet)),
    })),
  };
}

/**
 * Reads no usage, so that a pending Workload is neither woken nor rewritten each time quota changes
 * hands.
 */
export function pendingStatusOf(
  workload: Workload,
  view: View,
  settings: QueueSettings,
): PendingStatus {
  const { name, namespace = '' } = workload.metadata;
  const outOfQueue = (reason: PendingStatus['reason'], wait: Wait) => ({
    reason,
    wait,
    isInQueue: false,
  });

  if (isDeactivated(workload)) {
    const message = `Workload ${name} is deactivated. Set its spec.active to true to queue it again.`;
    return outOfQueue('Pending', { reason: 'Deactivated', message });
  }
  const { requeueAt, count = 1 } = workload.status?.requeueState ?? {};
  if (requeueAt !== undefined) {
    const cause = evictionOf(workload)?.message ?? '';
    const message = `After attempt ${count}, it rejoins the queue at ${requeueAt}. ${cause}`.trim();
    return outOfQueue('Pending', { reason: 'RequeueBackoff', message });
  }
  const { shape, errors } = parseWorkload(workload);
  if (errors.length > 0) {
    const message = describeFieldErrors(errors);
    return outOfQueue('Inadmissible', { reason: 'InvalidWorkload', message });
  }
  const clusterQueue = resolveQueueName(namespace, workload.spec?.queueName, view);
  if (isWait(clusterQueue)) return outOfQueue('Inadmissible', clusterQueue);

  const request = requestsIn(namespace, clusterQueue, view, settings)(shape);
  if (isWait(request)) return { reason: 'Pending', wait: request, isInQueue: true };
  return statusInQueue(request, clusterQueue, storedVerdict(workload));
}

export function whyNoQuota(
  workload: Workload,
  view: View,
  settings: QueueSettings,
): Omit<PendingStatus, 'reason'> & { readonly reason: string } {
  const gates = gatesOf(workload).join(', ');
  if (gates && !isDeactivated(workload)) {
    const reason = 'AdmissionGated';
    const message = `It is not queued until ${gates} is taken out of ${QueueAnnotation.gatedBy}.`;
    return { reason, isInQueue: false, wait: { reason, message } };
  }
  const pending = pendingStatusOf(workload, view, settings);
  const cause = forcedDeactivationOf(workload)?.message;
  if (!cause) return pending;
  return { ...pending, wait: { ...pending.wait, message: `${cause} ${pending.wait.message}` } };
}

/** The outcome for a Workload that holds quota and is not admitted yet. */
export function waitingForChecks(workload: Workload, view: View): Outcome {
  const pending = checksIn(workload, 'Pending');
  if (pending.length === 0) return progressing;
  const accounts = pending.map(({ name, lastTransitionTime, message }) => {
    const controller = view.spec(AdmissionCheck, { name })?.controllerName ?? 'its controller';
    const said = message && ` (${message})`;
    return `AdmissionCheck ${name}, which ${controller} has left Pending since ${lastTransitionTime}${said}`;
  });
  return waiting('AdmissionChecksPending', `It holds quota and waits for ${accounts.join('; ')}.`, {
    blockers: pending.map(({ name }) => ({ kind: AdmissionCheck.kind, name })),
  });
}
