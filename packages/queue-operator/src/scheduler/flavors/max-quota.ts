// What a queue could have if nothing else ran, which Kueue calls `potentialAvailable`.
import { describeAmounts, filterAmounts } from '@headway-k8s/core';
import type { ActiveClusterQueue, Flavor } from '../../model/queues/active-queue.js';
import { exceedsMaxQuota, type SchedulerVerdict } from '../../model/workload/verdict.js';
import { Capacity, type WorkloadUsage } from '../quota/capacity.js';
import type { CohortNode } from '../quota/cohort-node.js';
import { amountAt, excess, flavorResourceOf } from '../quota/flavor-resource.js';
import {
  assign,
  assignLargest,
  atMinCount,
  conflictingFlavor,
  freeFit,
  tryAssign,
  type FlavorAssigner,
  type FlavorAssignment,
  type IncompleteAssignment,
} from './assigner.js';
import { amountsOf, type WorkloadRequest } from './request.js';

function describe(
  { podSet, group, flavors, quantities }: IncompleteAssignment,
  node: CohortNode,
): string {
  const idle = new Capacity();
  const amounts = amountsOf(group, podSet);
  const why = (flavor: Flavor) => {
    const other = conflictingFlavor(flavor, flavors);
    if (other) {
      return `cannot have both flavor ${other.name} and ${flavor.name}, whose node labels differ`;
    }
    const left = (resource: string) => {
      const fr = flavorResourceOf(flavor.name, resource);
      return excess(idle.quota.available(node, fr), amountAt(quantities, fr));
    };
    const wanted = filterAmounts(
      amounts,
      (resource) => (amounts.get(resource) ?? 0n) > left(resource),
    );
    const most = new Map([...wanted.keys()].map((resource) => [resource, left(resource)]));
    return `needs ${describeAmounts(wanted)} where flavor ${flavor.name} has ${describeAmounts(most)}`;
  };
  return `pod set ${podSet.name} ${group.flavors.map(why).join(', and ')}`;
}

/** Set if a request would not fit even an idle cohort tree, so that waiting cannot help. */
export function whyExceedsMaxQuota(
  request: WorkloadRequest,
  node: CohortNode,
  { spec }: ActiveClusterQueue,
): SchedulerVerdict | undefined {
  const idle = new Capacity();
  const assigner: FlavorAssigner = {
    node,
    fungibility: spec.flavorFungibility,
    checkFit: (usage) => (idle.fits(usage) ? freeFit(idle.borrowingLevelWith(usage)) : undefined),
  };
  if (assignLargest(request, assigner)) return undefined;
  const incomplete = tryAssign(atMinCount(request), assigner) as IncompleteAssignment;
  const where = `in ClusterQueue ${node.name}${node.parent ? ', with all it may borrow' : ''}`;
  return exceedsMaxQuota(`${where}, ${describe(incomplete, node)}`);
}

/** The smallest assignment of a request, if its queue's nominal quota alone could hold that. */
export function assignWithinNominal(
  request: WorkloadRequest,
  node: CohortNode,
): FlavorAssignment | undefined {
  const checkFit = ({ quantities }: WorkloadUsage) =>
    [...quantities].every(([fr, amount]) => amount <= amountAt(node.subtreeQuota, fr))
      ? freeFit()
      : undefined;
  return assign(atMinCount(request), { node, checkFit });
}
