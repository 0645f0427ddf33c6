// Why a Workload is not admitted. Its own controller and its job's both ask here, so they agree.
import {
  AdmissionCheck,
  ClusterQueue,
  LocalQueue,
  PROVISIONING_CONTROLLER,
  QueueAnnotation,
  type Workload,
} from '@headway-k8s/api';
import {
  describeAmounts,
  describeFieldErrors,
  progressing,
  timeOf,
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
  isOnHold,
  replacementWaitOf,
  type WorkloadStatus,
  heldAdmission,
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
import { isDelayed } from '../../model/topology/assignment.js';

/** Why a Workload holds no quota, as its status will say. */
export interface PendingStatus extends Pick<WorkloadStatus, 'resourceRequests'> {
  /** The wait is quiet only if the Workload is just waiting its turn. */
  readonly wait: Wait;
  /** The reason of the `QuotaReserved` condition. */
  readonly reason: 'Pending' | 'Inadmissible' | 'Waiting';
  /** Whether the Workload has reached an active ClusterQueue. */
  readonly isInQueue: boolean;
  /** Whether a `stopPolicy` keeps it out. */
  readonly isStopped?: boolean;
  /** The scheduler's verdict, in the form of its condition. */
  readonly verdict?: ReasonAndMessage;
}

export const ON_HOLD = { reason: 'OnHold', message: 'Its job is scaled to zero.' };

/** The waits that Kueue v0.20 has a reason for. Any other is a fault in a manifest. */
const PRECISE_REASONS: Partial<Record<string, string>> = {
  WaitingForQuota: 'WaitingForQuota',
  PreemptorCannotStart: 'WaitingForQuota',
  PreemptionCycle: 'WaitingForQuota',
  WaitingForPreemptedWorkloads: 'WaitingForPreemptedWorkloads',
  WaitingForPodsReady: 'WaitingForPodsReady',
  ExceedsMaxQuota: 'ExceedsMaxQuota',
  TooManyFlavorChoices: 'ExceedsMaxQuota',
  ExceedsTopology: 'TopologyPlacementFailed',
  TopologyPlacementFailed: 'TopologyPlacementFailed',
  NoMatchingFlavor: 'NoMatchingFlavor',
  ResourceNotCovered: 'NoMatchingFlavor',
  Deactivated: 'Deactivated',
  RequeueBackoff: 'PendingEvaluation',
  WaitingForReplacementPods: 'PendingEvaluation',
  AdmissionGated: 'AdmissionGated',
  OnHold: 'OnHold',
};

/** The reason of the `QuotaReserved` condition. */
export function conditionReasonOf(
  {
    reason,
    wait,
    isStopped,
  }: Pick<PendingStatus, 'wait' | 'isStopped'> & { readonly reason: string },
  { hasPreciseReasons }: QueueSettings,
): string {
  if (!hasPreciseReasons) return reason;
  return isStopped ? 'Suspended' : (PRECISE_REASONS[wait.reason] ?? 'Misconfigured');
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
  if (isWait(clusterQueue)) {
    const local = view.spec(LocalQueue, { namespace, name: workload.spec?.queueName ?? '-' });
    const cluster = local && view.spec(ClusterQueue, { name: local.clusterQueue ?? '-' });
    const isStopped = [local, cluster].some((spec) => (spec?.stopPolicy ?? 'None') !== 'None');
    return { ...outOfQueue('Inadmissible', clusterQueue), isStopped };
  }

  const request = requestsIn(namespace, clusterQueue, view, settings)(shape);
  if (isWait(request)) return { reason: 'Pending', wait: request, isInQueue: true };
  return statusInQueue(request, clusterQueue, storedVerdict(workload));
}

export function whyNoQuota(
  workload: Workload,
  view: View,
  settings: QueueSettings,
): Omit<PendingStatus, 'reason'> & { readonly reason: string } {
  const outOfQueue = (reason: string, wait: Wait) => ({ reason, wait, isInQueue: false });
  if (isOnHold(workload))
    return outOfQueue('OnHold', { reason: 'OnHold', message: ON_HOLD.message, quiet: true });
  if (replacementWaitOf(workload) && !isDeactivated(workload)) {
    const cause = evictionOf(workload)?.message ?? '';
    const message = `It is queued again once its group has all its Pods. ${cause}`.trim();
    return outOfQueue('Pending', { reason: 'WaitingForReplacementPods', message });
  }
  const gates = gatesOf(workload).join(', ');
  if (gates && !isDeactivated(workload)) {
    const reason = 'AdmissionGated';
    const message = `It is not queued until ${gates} is taken out of ${QueueAnnotation.gatedBy}.`;
    return outOfQueue(reason, { reason, message });
  }
  const pending = pendingStatusOf(workload, view, settings);
  const cause = forcedDeactivationOf(workload)?.message;
  if (!cause) return pending;
  return { ...pending, wait: { ...pending.wait, message: `${cause} ${pending.wait.message}` } };
}

/** The outcome for a Workload that holds quota and is not admitted yet. */
export function waitingForChecks(workload: Workload, view: View): Outcome {
  const pending = checksIn(workload, 'Pending');
  if (pending.length === 0) {
    if (!heldAdmission(workload)?.podSetAssignments.some(isDelayed)) return progressing;
    return waiting(
      'TopologyPending',
      'It holds quota, and waits for room on the Nodes that were provisioned for it.',
    );
  }
  const controllerOf = (name: string) => view.spec(AdmissionCheck, { name })?.controllerName;
  const provisioning = pending.find(
    ({ name, message }) => message && controllerOf(name) === PROVISIONING_CONTROLLER,
  );
  if (provisioning) {
    const { name, message, lastTransitionTime } = provisioning;
    const details = {
      blockers: [{ kind: AdmissionCheck.kind, name }],
      since: timeOf(lastTransitionTime),
    };
    return waiting('ProvisioningPending', `It holds quota, and ${message}`, details);
  }
  const accounts = pending.map(({ name, lastTransitionTime, message }) => {
    const controller = controllerOf(name) ?? 'its controller';
    const said = message && ` (${message})`;
    return `AdmissionCheck ${name}, which ${controller} has left Pending since ${lastTransitionTime}${said}`;
  });
  return waiting('AdmissionChecksPending', `It holds quota and waits for ${accounts.join('; ')}.`, {
    blockers: pending.map(({ name }) => ({ kind: AdmissionCheck.kind, name })),
  });
}
