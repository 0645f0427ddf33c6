// The pending Workloads of one ClusterQueue, as a cycle takes them in.
import { LocalQueue, Workload, type ClusterQueue } from '@headway-k8s/api';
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
import { requestsIn, type WorkloadRequest } from '../flavors/request.js';
import { isStopping } from '../preemption/candidates.js';
import { UNANSWERED, type ReferenceChecks } from '../preemption/references.js';
import type { CohortNode } from '../quota/cohort-node.js';
import { pendingQueues, type PendingQueue } from './queue.js';

/** An equivalence class, with the request that it makes of one active ClusterQueue. */
export interface PendingGroup {
  readonly node: CohortNode;
  readonly clusterQueue: ActiveClusterQueue;
  readonly request: WorkloadRequest;
  /** In the order of admission. */
  readonly workloads: readonly Workload[];
  /** The verdict that is stored on the Workloads now. */
  readonly verdict: SchedulerVerdict | undefined;
  /** Set if no flavors are found for the request even in an idle cohort tree. */
  readonly overMaxQuota: SchedulerVerdict | undefined;
  /** Set while an object that an earlier cycle found missing for their Pods still is. */
  readonly cannotStart: SchedulerVerdict | undefined;
  /** Whether an earlier cycle promised them quota, and has evicted any victims for it. */
  readonly isPromiseInForce: boolean;
}

const localQueues = indexBy(LocalQueue, ({ spec }) =>
  spec?.clusterQueue ? [spec.clusterQueue] : [],
);

/** The pending queue of each active LocalQueue that leads to a ClusterQueue, unless it is empty. */
export function pendingQueuesOf(
  clusterQueue: string,
  view: View,
  settings: QueueSettings,
): { readonly namespace: string; readonly pending: Readonly<PendingQueue> }[] {
  const index = pendingQueues(orderingFor(settings));
  return [...view.bucket(localQueues, clusterQueue)]
    .filter(({ metadata, spec }) => !whyLocalQueueInactive(metadata.name, spec))
    .map(({ metadata }) => ({
      namespace: metadata.namespace ?? '',
      pending: view.bucket(index, keyOf(metadata)),
    }))
    .filter(({ pending }) => pending.length > 0);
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
): PendingGroup[] {
  // A queue without its finalizer admits nothing, as it could vanish and take its usage from the
  // tree.
  const queues = IN_USE.isOn(queue) ? pendingQueuesOf(node.name, view, settings) : [];
  const clusterQueue =
    queues.length > 0 ? activeClusterQueue(node.name, queue.spec ?? {}, view) : undefined;
  if (!clusterQueue || isWait(clusterQueue)) return [];
  return queues.flatMap(({ namespace, pending }) => {
    const requestOf = requestsIn(namespace, clusterQueue, view, settings);
    return [...pending.classes.values()].flatMap(({ shape, workloads, verdict, missing }) => {
      const request = requestOf(shape);
      if (isWait(request)) return [];
      const overMaxQuota = whyExceedsMaxQuota(request, node, clusterQueue);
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
          overMaxQuota,
          cannotStart,
          isPromiseInForce,
        },
      ];
    });
  });
}
