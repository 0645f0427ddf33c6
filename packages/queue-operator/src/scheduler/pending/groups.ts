import { LocalQueue, Workload, type ClusterQueue } from '@headway-k8s/api';
import { indexBy, keyOf, type View } from '@headway-k8s/core';
import { heldAdmission, reservationTimeOf } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { isProtected } from '../../model/finalizer.js';
import { isObstacle, offerOf, whyClosed } from '../../model/queues/active-queue.js';
import { orderFor } from '../../model/workload/order.js';
import type { Verdict } from '../../model/workload/verdict.js';
import { whyNever } from '../flavors/max-quota.js';
import { claimsIn } from '../flavors/request.js';
import { isLeaving } from '../preemption/candidates.js';
import type { Member } from '../quota/cohort-node.js';
import type { Contenders } from './cursor.js';
import { linesIn, type Line } from './queue.js';

const localQueues = indexBy(LocalQueue, ({ spec }) =>
  spec?.clusterQueue ? [spec.clusterQueue] : [],
);

interface Feed {
  readonly namespace: string;
  readonly line: Readonly<Line>;
}

/** The open LocalQueues of a ClusterQueue in which something waits. */
export function feedsOf(clusterQueue: string, view: View, settings: QueueSettings): Feed[] {
  const lines = linesIn(orderFor(settings));
  return [...view.bucket(localQueues, clusterQueue)]
    .filter(({ metadata, spec }) => !whyClosed(metadata.name, spec))
    .map(({ metadata }) => ({
      namespace: metadata.namespace ?? '',
      line: view.bucket(lines, keyOf(metadata)),
    }))
    .filter(({ line }) => line.length > 0);
}

/** A promise is stored before its victims are evicted, and holds nothing until they are. */
function isRoomMade(verdict: Verdict | undefined, view: View): boolean {
  if (verdict?.reason !== 'WaitingForPreemptedWorkloads')
    return verdict?.reason === 'WaitingForPodsReady';
  return (verdict.promise?.awaited ?? []).every(({ reservedAt, ...name }) => {
    const awaited = view.get(Workload, name);
    return (
      !awaited ||
      !heldAdmission(awaited) ||
      isLeaving(awaited) ||
      reservationTimeOf(awaited) !== reservedAt
    );
  });
}

/** Empty if the queue is inactive. */
export function contendersIn(
  queue: ClusterQueue,
  member: Member,
  view: View,
  settings: QueueSettings,
): Contenders[] {
  // Without its finalizer it could vanish, and its usage from the tree with it.
  const feeds = isProtected(queue) ? feedsOf(member.name, view, settings) : [];
  const offer = feeds.length > 0 ? offerOf(member.name, queue.spec ?? {}, view) : undefined;
  if (!offer || isObstacle(offer)) return [];
  return feeds.flatMap(({ namespace, line }) => {
    const claimOf = claimsIn(namespace, offer, view, settings);
    return [...line.groups.values()].flatMap(({ shape, workloads, verdict }) => {
      const claim = claimOf(shape);
      if (isObstacle(claim)) return [];
      const never = whyNever(claim, member, offer);
      const hasRoomMade = isRoomMade(verdict, view);
      return [{ member, offer, claim, workloads, verdict, never, hasRoomMade }];
    });
  });
}
