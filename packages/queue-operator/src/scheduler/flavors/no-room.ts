// Why a request that quota allows does not fit on Nodes.
import { verdictThat, type SchedulerVerdict } from '../../model/workload/verdict.js';
import { Capacity, type WorkloadUsage } from '../quota/capacity.js';
import type { CohortNode } from '../quota/cohort-node.js';
import { whyNoRoom } from '../topology/explain.js';
import { wouldFit } from '../topology/fit-check.js';
import type { Room } from '../topology/room.js';
import { atMinCount, inFreeQuota } from './assigner.js';
import { FlavorSearch, type FitTest } from './flavor-search.js';
import type { WorkloadRequest } from './request.js';
import { demandOf } from './topology.js';

/** A clause about the first flavors that pass a test of quota. Undefined if there are none. */
export function whyNoRoomFor(
  request: WorkloadRequest,
  node: CohortNode,
  ofQuota: FitTest,
  room: Room,
): string | undefined {
  const { podSets = [] } = new FlavorSearch(atMinCount(request), node, ofQuota).run() ?? {};
  const demand = demandOf(podSets) ?? [];
  return demand.length > 0 ? whyNoRoom(demand, room) : undefined;
}

/** Set if a request's Pods could not be placed even on idle Nodes, so that waiting for jobs cannot help. */
export function whyExceedsTopology(
  request: WorkloadRequest,
  node: CohortNode,
  idle: Room,
): SchedulerVerdict | undefined {
  const ofQuota = inFreeQuota(new Capacity());
  const checkFit = (usage: WorkloadUsage) =>
    !usage.demand || wouldFit(usage.demand, idle) ? ofQuota.checkFit(usage) : undefined;
  const search = new FlavorSearch(atMinCount(request), node, { ...ofQuota, checkFit });
  const why = !search.run() && !search.gaveUp && whyNoRoomFor(request, node, ofQuota, idle);
  return why ? verdictThat('ExceedsTopology', why) : undefined;
}

/** The request without these Nodes, unless it could never be placed without them. */
export function avoiding(
  request: WorkloadRequest,
  avoided: readonly string[],
  node: CohortNode,
  idle: Room,
): WorkloadRequest {
  if (avoided.length === 0) return request;
  const narrowed = request.map((podSet) => ({
    ...podSet,
    placing: podSet.placing && { ...podSet.placing, avoided },
  }));
  return whyExceedsTopology(narrowed, node, idle) ? request : narrowed;
}
