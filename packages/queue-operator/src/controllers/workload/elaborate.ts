// The live numbers behind a Workload's wait, worked out on request. Its controller reads no usage,
// so that it is not woken by each admission.
import { ClusterQueue, Workload } from '@headway-k8s/api';
import { readableQuantity, type Elaboration, type View } from '@headway-k8s/core';
import {
  evictionOf,
  heldAdmission,
  isAdmissible,
  reservationTimeOf,
  checksIn,
} from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import {
  isWait,
  resolveQueueName,
  type ActiveClusterQueue,
} from '../../model/queues/active-queue.js';
import { parseWorkload } from '../../model/workload/validation.js';
import { assignLargest, inFreeQuota, inRoom } from '../../scheduler/flavors/assigner.js';
import { whyExceedsMaxQuota } from '../../scheduler/flavors/max-quota.js';
import {
  amountsOf,
  requestsIn,
  type WorkloadRequest,
  isPlacedByTopology,
} from '../../scheduler/flavors/request.js';
import { lineOf } from '../../scheduler/pending/line.js';
import { asReplacement, replacedSliceOf } from '../../scheduler/slices.js';
import { reservingByQueue } from '../../scheduler/preemption/candidates.js';
import { Capacity } from '../../scheduler/quota/capacity.js';
import type { CohortNode } from '../../scheduler/quota/cohort-node.js';
import { CohortTrees } from '../../scheduler/quota/cohort-trees.js';
import {
  addAmount,
  amountAt,
  excess,
  flavorIn,
  flavorResourceOf,
  resourceIn,
  type FlavorResource,
  type FlavorResourceQuantities,
  type MutableQuantities,
} from '../../scheduler/quota/flavor-resource.js';
import { reservedQuantities, reservedUsage } from '../../scheduler/quota/usage.js';
import { preemptorUidIn } from '../../scheduler/writes.js';
import { titleOf } from '../../model/workload/title.js';
import { isDelayed } from '../../model/topology/assignment.js';
import { whyExceedsTopology, whyNoRoomFor } from '../../scheduler/flavors/no-room.js';
import { placedPodSets, whyUnplaced } from '../../scheduler/second-pass.js';
import { nodeTableOf } from '../../scheduler/topology/node-table.js';
import { Room } from '../../scheduler/topology/room.js';

const MAX_NAMED = 5;

const bare = (fr: FlavorResource, amount: bigint) => readableQuantity(resourceIn(fr), amount);
const described = (fr: FlavorResource, amount: bigint) => `${bare(fr, amount)} ${resourceIn(fr)}`;

function firstFew(all: readonly string[]): string {
  const more = all.length > MAX_NAMED ? ` and ${all.length - MAX_NAMED} more` : '';
  return all.slice(0, MAX_NAMED).join(', ') + more;
}

function describePreemptor(workload: Workload, view: View): string[] {
  const eviction = evictionOf(workload);
  const uid = eviction && preemptorUidIn(eviction);
  if (!uid) return [];
  const other = view.list(Workload).find(({ metadata }) => metadata.uid === uid);
  const whom = other
    ? `${titleOf(other)}, of priority ${other.spec?.priority ?? 0} to its ${workload.spec?.priority ?? 0}`
    : 'a job that is now gone';
  return [`It was preempted at ${eviction.lastTransitionTime} by ${whom}.`];
}

function describeReservation(workload: Workload): string[] {
  const queue = heldAdmission(workload)?.clusterQueue;
  if (!queue) return [];
  const held = [...reservedQuantities(workload)].map(
    ([fr, amount]) => `${described(fr, amount)} of flavor ${flavorIn(fr)}`,
  );
  const what = held.join(', ') || 'its place';
  return [`It has held ${what} in ClusterQueue ${queue} since ${reservationTimeOf(workload)}.`];
}

function describeDelay(workload: Workload, view: View, settings: QueueSettings): string[] {
  if (
    !settings.topology ||
    !heldAdmission(workload)?.podSetAssignments.some(isDelayed) ||
    checksIn(workload, 'Pending').length > 0
  )
    return [];
  return [
    `At present, ${whyUnplaced(placedPodSets(workload, view, settings), Room.free(nodeTableOf(view)))}.`,
  ];
}

/** What a request would take of each eligible flavor, if that flavor served all its Pods. */
function demandOf(request: WorkloadRequest): FlavorResourceQuantities {
  const demand: MutableQuantities = new Map();
  for (const podSet of request) {
    for (const group of podSet.groups) {
      for (const [resource, amount] of amountsOf(group, podSet)) {
        for (const { name } of group.flavors)
          addAmount(demand, flavorResourceOf(name, resource), amount);
      }
    }
  }
  return demand;
}

function describeShortage(
  fr: FlavorResource,
  wanted: bigint,
  node: CohortNode,
  { quota }: Capacity,
): string {
  const free = bare(fr, excess(quota.available(node, fr), 0n));
  const used = bare(fr, amountAt(quota.used(node), fr));
  const nominal = bare(fr, amountAt(node.subtreeQuota, fr));
  const borrowing = node.parent ? `, counting what cohort ${node.parent.name} can lend` : '';
  return `It needs ${described(fr, wanted)} of flavor ${flavorIn(fr)}, with ${free} free${borrowing}: ClusterQueue ${node.name} uses ${used} of its ${nominal}.`;
}

function describeUsers(fr: FlavorResource, nodes: readonly CohortNode[], view: View): string[] {
  const users = nodes
    .map(({ name }) => view.bucket(reservingByQueue, name))
    .flatMap(({ running, stopping }) => [...running, ...stopping])
    .map(({ workload, quantities }) => ({
      title: titleOf(workload),
      held: amountAt(quantities, fr),
    }))
    .filter(({ held }) => held > 0n)
    .sort((a, b) => Number(b.held - a.held) || (a.title < b.title ? -1 : 1))
    .map(({ title, held }) => `${title} (${bare(fr, held)})`);
  return users.length > 0 ? [`That ${resourceIn(fr)} is held by ${firstFew(users)}.`] : [];
}

function describePosition(
  workload: Workload,
  clusterQueue: ActiveClusterQueue,
  view: View,
  settings: QueueSettings,
) {
  const line = [...lineOf(clusterQueue.name, view, settings)];
  const ahead = line.slice(
    0,
    Math.max(
      0,
      line.findIndex(({ metadata }) => metadata.uid === workload.metadata.uid),
    ),
  );
  const place = `It is number ${ahead.length + 1} of ${Math.max(1, line.length)} in line`;
  if (ahead.length === 0) return `${place}.`;
  const passing = clusterQueue.spec.queueingStrategy === 'StrictFIFO' ? 'may not' : 'may';
  return `${place}, and ${passing} pass those ahead: ${firstFew(ahead.map(titleOf))}.`;
}

function elaboratePending(workload: Workload, view: View, settings: QueueSettings): Elaboration {
  const { namespace = '' } = workload.metadata;
  const { shape, errors } = parseWorkload(workload);
  const clusterQueue = resolveQueueName(namespace, workload.spec?.queueName, view);
  if (errors.length > 0 || isWait(clusterQueue)) return { facts: [] };
  const whole = requestsIn(namespace, clusterQueue, view, settings)(shape);
  const queue = view.get(ClusterQueue, clusterQueue);
  if (isWait(whole) || !queue) return { facts: [] };
  const replaced = replacedSliceOf(workload, view);
  const request = replaced ? asReplacement(whole, replaced) : whole;

  const trees = new CohortTrees(view).addTreeOf(queue);
  const node = trees.nodeFor(queue);
  const table = isPlacedByTopology(request) ? nodeTableOf(view) : undefined;
  const verdict =
    whyExceedsMaxQuota(request, node, clusterQueue) ??
    (table && whyExceedsTopology(request, node, Room.idle(table)));
  if (verdict) {
    const blockers = [{ kind: ClusterQueue.kind, name: clusterQueue.name }];
    return { facts: [], wait: { reason: verdict.reason, message: verdict.message, blockers } };
  }

  const nodes = [...trees.queues()].map((one) =>
    one.metadata.name === node.name ? node : trees.nodeFor(one),
  );
  const capacity = new Capacity(nodes.map((one) => reservedUsage(one, view)));
  const fits = assignLargest(request, { node, free: inFreeQuota(capacity) });
  const demand = demandOf(request);
  const free = table && Room.free(table);
  const isPlaced = assignLargest(request, { node, free: inRoom(inFreeQuota(capacity), free) });
  const why = free && !isPlaced && whyNoRoomFor(request, node, inFreeQuota(capacity), free);
  const room = fits
    ? [why ? `Enough quota is free for it now, but ${why}.` : 'Enough quota is free for it now.']
    : capacity
        .lacking({ node, quantities: demand })
        .flatMap((fr) => [
          describeShortage(fr, amountAt(demand, fr), node, capacity),
          ...describeUsers(fr, nodes, view),
        ]);
  return { facts: [...room, describePosition(workload, clusterQueue, view, settings)] };
}

export function elaborateWorkload(
  workload: Workload,
  view: View,
  settings: QueueSettings,
): Elaboration {
  const { facts, wait } = isAdmissible(workload)
    ? elaboratePending(workload, view, settings)
    : {
        facts: [...describeReservation(workload), ...describeDelay(workload, view, settings)],
        wait: undefined,
      };
  return { facts: [...describePreemptor(workload, view), ...facts], wait };
}
