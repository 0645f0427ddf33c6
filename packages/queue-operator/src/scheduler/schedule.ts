// This folder decides which Workloads get quota, as Kueue's pkg/scheduler does. A whole cohort tree
// is decided at once. A cohort may have no object, so the tree's first ClusterQueue runs the cycle.
import { Workload } from '@headway-k8s/api';
import { byName, indexBy, trueCondition, type View, type Write } from '@headway-k8s/core';
import { isAdmitted } from '@headway-k8s/jobs';
import type { QueueSettings } from '../config/settings.js';
import { orderingFor } from '../model/workload/order.js';
import { runCycle } from './cycle.js';
import { inFlightReservations, type InFlightQuery, type InFlightReservation } from './in-flight.js';
import { localUsagesOf, pendingGroupsOf } from './pending/groups.js';
import { reservingByQueue } from './preemption/candidates.js';
import { ReferenceChecks } from './preemption/references.js';
import { mayPreempt } from './preemption/search.js';
import type { WorkloadUsage } from './quota/capacity.js';
import type { CohortNode } from './quota/cohort-node.js';
import type { CohortTrees } from './quota/cohort-trees.js';
import { reservedQuantities, reservedUsage } from './quota/usage.js';
import { replacedSliceOf, reservingSlices } from './slices.js';
import { writesOf } from './writes.js';
import { awaitingSecondPass, secondPass } from './second-pass.js';
import { nodeTableOf, type NodeTable } from './topology/node-table.js';
import { Room } from './topology/room.js';
import { placedBy } from './topology/usage.js';

/**
 * Bounds how long one cycle takes. Throughput is not limited, as a cycle's writes start the next.
 */
const MAX_ADMISSIONS = 100;
/** A placement looks at every Node, so on a large cluster a cycle makes fewer, and no webhook waits for it. */
const MAX_NODE_VISITS = 50_000;

const notReady = indexBy(Workload, (workload) =>
  isAdmitted(workload) && !trueCondition(workload.status?.conditions, 'PodsReady') ? [''] : [],
);

/**
 * Only a client error counts. An overloaded or failing server says nothing about the Workload,
 * which keeps its place.
 */
function isRefused({ metadata }: Workload, view: View): boolean {
  const code = view.refusal(Workload, metadata)?.code ?? 0;
  return code >= 400 && code < 500 && code !== 429;
}

/** The quota of the slices whose replacements hold it too, until they are finished. */
function replacedUsage(
  node: CohortNode,
  inFlight: readonly InFlightReservation[],
  view: View,
): WorkloadUsage[] {
  const sent = inFlight
    .filter(({ admission }) => admission.clusterQueue === node.name)
    .map(({ workload }) => workload);
  const replaced = [...view.bucket(reservingSlices, node.name), ...sent].flatMap(
    (slice) => replacedSliceOf(slice, view) ?? [],
  );
  return [...new Set(replaced)].map((workload) => ({
    node,
    quantities: reservedQuantities(workload),
  }));
}

export function* schedule(
  trees: CohortTrees,
  view: View,
  inFlightWrites: InFlightQuery,
  settings: QueueSettings,
): Generator<Write> {
  const nodes = new Map<string, CohortNode>();
  const references = new ReferenceChecks(view, settings);
  let table: NodeTable | undefined;
  let idle: Room | undefined;
  const readTable = () => (table ??= nodeTableOf(view));
  const idleRoom = () => (idle ??= Room.idle(readTable()));
  const pending = [...trees.queues()].sort(byName).map((queue) => {
    const node = trees.nodeFor(queue);
    nodes.set(node.name, node);
    return pendingGroupsOf(queue, node, view, settings, references, idleRoom);
  });
  const groups = pending.flat();
  const due = settings.topology
    ? [...nodes.keys()].flatMap((name) => [...view.bucket(awaitingSecondPass, name)])
    : [];
  if (groups.length + due.length === 0) return;

  const inFlight = inFlightReservations((name) => nodes.has(name), view, inFlightWrites);
  const isInFlight = ({ metadata }: Workload) => inFlight.has(metadata.uid);
  const all = [...nodes.values()];
  const usage = all.map((node) => reservedUsage(node, view));
  const sent = [...inFlight.values()].map(({ workload, admission }) => ({
    node: nodes.get(admission.clusterQueue) as CohortNode,
    quantities: reservedQuantities(workload, admission),
  }));
  const sharing = groups.filter(({ localUsage }) => localUsage);
  for (const { workload, admission } of inFlight.values()) {
    const group = sharing.find(({ workloads }) => workloads.includes(workload));
    group?.localUsage?.addPenalty(reservedQuantities(workload, admission));
  }

  // Send each in-flight reservation again: it is then either stored or found stale, and no longer
  // in doubt.
  const active = new Set(groups.map(({ node }) => node.name));
  for (const { admission, write } of inFlight.values()) {
    if (active.has(admission.clusterQueue)) yield { ...write };
  }

  const room = (idle ?? due[0]) ? Room.free(readTable()) : undefined;
  if (room) {
    for (const { workload, admission } of inFlight.values())
      for (const placed of placedBy(workload, admission)) room.assume(placed);
    yield* secondPass(
      due.sort(orderingFor(settings).compare),
      room,
      inFlightWrites,
      view,
      settings,
    );
  }

  const anyPreempts = groups.some(({ clusterQueue }) => mayPreempt(clusterQueue.spec.preemption));
  const oneAtATime = settings.waitForPodsReady?.blockAdmission;
  const unready = oneAtATime ? [...view.bucket(notReady, '')] : [];
  const maxAdmissions = Math.min(
    MAX_ADMISSIONS,
    Math.ceil(MAX_NODE_VISITS / (table?.nodes.length ?? 0)),
  );
  const cycle = runCycle({
    pending,
    room,
    usage: [...usage, ...sent],
    countedTwice: all.flatMap((node) => replacedUsage(node, [...inFlight.values()], view)),
    reserving: new Map(
      anyPreempts ? all.map((node) => [node, view.bucket(reservingByQueue, node.name)]) : [],
    ),
    localUsages: new Map(
      anyPreempts ? all.map((node) => [node, localUsagesOf(node.name, view, settings)]) : [],
    ),
    ordering: orderingFor(settings),
    strategies: settings.fairSharing?.preemptionStrategies,
    maxAdmissions: oneAtATime ? Number(unready.length + inFlight.size === 0) : maxAdmissions,
    references,
    reached: (time) => view.reached(time),
    isInFlight,
    isRefused: (workload) => isRefused(workload, view),
  });
  yield* writesOf(cycle, { groups, isInFlight, unready }, view, settings);
}
