// The pending Workloads of one ClusterQueue, as a cycle takes them in.
import { ClusterQueue, LocalQueue, Workload } from '@headway-k8s/api';
import { indexBy, keyOf, type View } from '@headway-k8s/core';
import { heldAdmission, reservationTimeOf } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { IN_USE } from '../../model/metadata.js';
import {
  activeClusterQueue,
  isWait,
  whyLocalQueueInactive,
  type ActiveClusterQueue,
} from '../../model/queues/active-queue.js';
import { orderingFor } from '../../model/workload/order.js';
import type { SchedulerVerdict } from '../../model/workload/verdict.js';
import { whyExceedsMaxQuota } from '../flavors/max-quota.js';
import { requestsIn, type WorkloadRequest, isPlacedByTopology } from '../flavors/request.js';
import { isStopping } from '../preemption/candidates.js';
import { UNANSWERED, type ReferenceChecks } from '../preemption/references.js';
import type { CohortNode } from '../quota/cohort-node.js';
import { asReplacement, replacedSliceOf } from '../slices.js';
import { LocalUsage, usageSharingIn } from './local-usage.js';
import { pendingQueues, type PendingQueue } from './queue.js';
import { avoiding, whyExceedsTopology } from '../flavors/no-room.js';
import { avoidedNodesOf } from '../../model/topology/avoided-nodes.js';
import { type Room } from '../topology/room.js';

/** An equivalence class, with the request that it makes of one active ClusterQueue. */
export interface PendingGroup {
  readonly node: CohortNode;
  readonly clusterQueue: ActiveClusterQueue;
  readonly request: WorkloadRequest;
  /** In the order of admission. */
  readonly workloads: readonly Workload[];
  /** The verdict that is stored on the Workloads now. */
  readonly verdict: SchedulerVerdict | undefined;
  /** Those of them that have the verdict that they lack room, in place of that one. */
  readonly withoutRoom: ReadonlySet<Workload>;
  /** Set if the request would not fit even in an idle cohort tree, or on idle Nodes. */
  readonly overMaxQuota: SchedulerVerdict | undefined;
  /** Set while an object that an earlier cycle found missing for their Pods still is. */
  readonly cannotStart: SchedulerVerdict | undefined;
  /** Whether an earlier cycle promised them quota, and has evicted any victims for it. */
  readonly isPromiseInForce: boolean;
  /** Set under admission fair sharing. All the groups of a LocalQueue share it. */
  readonly localUsage?: LocalUsage;
}

const localQueues = indexBy(LocalQueue, ({ spec }) =>
  spec?.clusterQueue ? [spec.clusterQueue] : [],
);

const sharingIn = (name: string, view: View, settings: QueueSettings) =>
  settings.admissionFairSharing && usageSharingIn(view.spec(ClusterQueue, { name }), settings);

/** The pending queue of each active LocalQueue that leads to a ClusterQueue, unless it is empty. */
export function pendingQueuesOf(
  clusterQueue: string,
  view: View,
  settings: QueueSettings,
): {
  readonly namespace: string;
  readonly pending: Readonly<PendingQueue>;
  readonly localUsage?: LocalUsage;
}[] {
  const index = pendingQueues(orderingFor(settings));
  const sharing = sharingIn(clusterQueue, view, settings);
  return [...view.bucket(localQueues, clusterQueue)].flatMap((queue) => {
    const { metadata, spec } = queue;
    const pending =
      !whyLocalQueueInactive(metadata.name, spec) && view.bucket(index, keyOf(metadata));
    if (!pending || pending.length === 0) return [];
    return [
      {
        namespace: metadata.namespace ?? '',
        pending,
        localUsage: sharing && new LocalUsage(queue, sharing, view),
      },
    ];
  });
}

/** Under admission fair sharing, the weighted usage of each LocalQueue that leads to a ClusterQueue. */
export function localUsagesOf(
  clusterQueue: string,
  view: View,
  settings: QueueSettings,
): Map<string, number> | undefined {
  const sharing = sharingIn(clusterQueue, view, settings);
  if (!sharing) return undefined;
  return new Map(
    [...view.bucket(localQueues, clusterQueue)].map((queue) => [
      keyOf(queue.metadata),
      new LocalUsage(queue, sharing, view).value,
    ]),
  );
}

/** A promise is stored before its victims are evicted, and sets no quota aside until they are. */
function isInForce(verdict: SchedulerVerdict | undefined, view: View): boolean {
  if (verdict?.reason !== 'WaitingForPreemptedWorkloads')
    return verdict?.reason === 'WaitingForPodsReady';
  return (verdict.promise?.awaited ?? []).every(({ reservedAt, ...name }) => {
    const awaited = view.get(Workload, name);
    return (
      !awaited ||
      !heldAdmission(awaited) ||
      isStopping(awaited) ||
      reservationTimeOf(awaited) !== reservedAt
    );
  });
}

/** An inactive queue has no groups. */
export function pendingGroupsOf(
  queue: ClusterQueue,
  node: CohortNode,
  view: View,
  settings: QueueSettings,
  references: ReferenceChecks,
  idleRoom?: () => Room,
): PendingGroup[] {
  // A queue without its finalizer admits nothing, as it could vanish and take its usage from the
  // tree.
  const queues = IN_USE.isOn(queue) ? pendingQueuesOf(node.name, view, settings) : [];
  const clusterQueue =
    queues.length > 0 ? activeClusterQueue(node.name, queue.spec ?? {}, view) : undefined;
  if (!clusterQueue || isWait(clusterQueue)) return [];
  return queues.flatMap(({ namespace, pending, localUsage }) => {
    const requestOf = requestsIn(namespace, clusterQueue, view, settings);
    return [...pending.classes.values()].flatMap(
      ({ shape, workloads, verdict, missing, withoutRoom }) => {
        const whole = requestOf(shape);
        if (isWait(whole)) return [];
        const replaced = workloads[0] && replacedSliceOf(workloads[0], view);
        const own = replaced ? asReplacement(whole, replaced) : whole;
        const idle = isPlacedByTopology(own) ? idleRoom?.() : undefined;
        const request =
          idle && workloads[0] ? avoiding(own, avoidedNodesOf(workloads[0]), node, idle) : own;
        const overMaxQuota =
          whyExceedsMaxQuota(request, node, clusterQueue) ??
          (idle && whyExceedsTopology(request, node, idle));
        const isPromiseInForce = isInForce(verdict, view);
        const checked = missing && references.check(namespace, [missing]);
        const cannotStart = checked === UNANSWERED ? verdict : checked;
        return [
          {
            node,
            clusterQueue,
            request,
            workloads,
            verdict,
            withoutRoom,
            overMaxQuota,
            cannotStart,
            isPromiseInForce,
            localUsage,
          },
        ];
      },
    );
  });
}
