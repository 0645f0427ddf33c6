// What a choice of flavors needs of Nodes, for the flavors that have a topology.
import type { Flavor } from '../../model/queues/active-queue.js';
import { topologyAssignmentOf } from '../../model/topology/assignment.js';
import { UNCONSTRAINED } from '../../model/topology/request.js';
import type { Demand, PodSetDemand } from '../topology/demand.js';
import { nodeFilterOf } from '../topology/node-filter.js';
import type { PodSetRequest } from './request.js';

export interface ChosenFlavors {
  readonly podSet: PodSetRequest;
  /** A flavor for each of the pod set's resource groups. */
  readonly flavors: readonly Flavor[];
}

const groupOf = ({ podSet }: ChosenFlavors) => podSet.placing?.request?.group;

/** The flavors that say where a pod set runs. A leader that needs none with a topology follows its workers. */
function placingFlavors(own: ChosenFlavors, all: readonly ChosenFlavors[]): readonly Flavor[] {
  if (own.flavors.some(({ levels }) => levels) || groupOf(own) === undefined) return own.flavors;
  const peer = all.find((other) => other !== own && groupOf(other) === groupOf(own));
  return [
    ...own.flavors,
    ...(peer?.flavors ?? []).map((one) => ({ ...one, spec: { nodeLabels: one.spec.nodeLabels } })),
  ];
}

/** Whether a pod set's Nodes are yet to be provisioned, so that it can be placed only later. */
export function isPlacedLater(own: ChosenFlavors, all: readonly ChosenFlavors[]): boolean {
  const flavors = own.podSet.placing ? placingFlavors(own, all) : [];
  return flavors.some(({ levels }) => levels) && flavors.some(({ isProvisioned }) => isProvisioned);
}

function demandOfPodSet(own: ChosenFlavors, all: readonly ChosenFlavors[]): PodSetDemand[] {
  const { name, count, held, placing } = own.podSet;
  if (!placing || isPlacedLater(own, all)) return [];
  const flavors = placingFlavors(own, all);
  const levels = flavors.find((flavor) => flavor.levels)?.levels;
  if (!levels) return [];
  const { pod, requests, request = UNCONSTRAINED, avoided, fillsGaps } = placing;
  const kept = topologyAssignmentOf(held?.assignment)?.domains ?? [];
  const filter = nodeFilterOf(
    pod,
    flavors.map(({ spec }) => spec),
    avoided,
  );
  const lacking = Math.max(
    0,
    kept.reduce((left, domain) => left - domain.count, count),
  );
  return [{ name, count: lacking, requests, filter, levels, request, kept, fillsGaps }];
}

/** Empty if nothing is to be placed now. Undefined if a group's flavors have different topologies. */
export function demandOf(chosen: readonly ChosenFlavors[]): Demand | undefined {
  const demand = chosen.flatMap((own) => demandOfPodSet(own, chosen));
  const isSplit = demand.some(({ request: { group }, levels }) =>
    demand.some(
      (other) =>
        group !== undefined &&
        other.request.group === group &&
        other.levels.join() !== levels.join(),
    ),
  );
  return isSplit ? undefined : demand;
}
