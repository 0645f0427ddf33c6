// What a queue could have if nothing else ran, which Kueue calls `potentialAvailable`.
import { describeAmounts, filterAmounts, sumAmounts, type Amounts } from '@headway-k8s/core';
import type { ActiveClusterQueue, Flavor } from '../../model/queues/active-queue.js';
import { verdictThat, type SchedulerVerdict } from '../../model/workload/verdict.js';
import { Capacity, type WorkloadUsage } from '../quota/capacity.js';
import type { CohortNode } from '../quota/cohort-node.js';
import { amountAt, flavorResourceOf } from '../quota/flavor-resource.js';
import { atMinCount, inFreeQuota, MAX_TRIES } from './assigner.js';
import { FlavorSearch, type FlavorAssignment } from './flavor-search.js';
import { amountsOf, totalOf, type PodSetRequest, type WorkloadRequest } from './request.js';

const namesOf = (all: readonly { readonly name: string }[], joiner = ', ') =>
  all.map(({ name }) => name).join(joiner);

const mostOf = (node: CohortNode, { name }: Flavor, resource: string) =>
  new Capacity().quota.available(node, flavorResourceOf(name, resource));

function describeMost(node: CohortNode, flavor: Flavor, wanted: Amounts): string {
  const most = [...wanted.keys()].map((name) => [name, mostOf(node, flavor, name)] as const);
  return `flavor ${flavor.name} has ${describeAmounts(new Map(most))}`;
}

function whyTooLarge(podSet: PodSetRequest, node: CohortNode): string | undefined {
  for (const group of podSet.groups) {
    const amounts = amountsOf(group, podSet);
    const faults = group.flavors.flatMap((flavor) => {
      const wanted = filterAmounts(amounts, (r) => amountAt(amounts, r) > mostOf(node, flavor, r));
      if (wanted.size === 0) return [];
      return [`needs ${describeAmounts(wanted)} where ${describeMost(node, flavor, wanted)}`];
    });
    if (faults.length === group.flavors.length) {
      return `pod set ${podSet.name} ${faults.join(', and ')}`;
    }
  }
  return undefined;
}

function whyNoFlavorsAgree(podSet: PodSetRequest, node: CohortNode): string | undefined {
  const search = new FlavorSearch([podSet], node, inFreeQuota(new Capacity()));
  if (search.run() ?? search.gaveUp) return undefined;
  const choices = podSet.groups.map(({ flavors }) => `flavor ${namesOf(flavors, ' or ')}`);
  return `pod set ${podSet.name} needs ${choices.join(', and ')}, and those with room for it share no Node that it can use`;
}

/** Set if the pod sets need more of a resource than all the flavors that suit them have. */
function whyTooLargeTogether(request: WorkloadRequest, node: CohortNode): string | undefined {
  for (const [resource, total] of sumAmounts(request.map(totalOf))) {
    const groupsOf = ({ groups }: PodSetRequest) => groups.filter((g) => g.perPod.get(resource));
    const askers = request.filter((podSet) => groupsOf(podSet).length > 0);
    const flavors = [...new Set(askers.flatMap(groupsOf).flatMap((group) => group.flavors))];
    if (total <= flavors.reduce((sum, one) => sum + mostOf(node, one, resource), 0n)) continue;
    const wanted = new Map([[resource, total]]);
    const most = flavors.map((flavor) => describeMost(node, flavor, wanted)).join(' and ');
    return `pod sets ${namesOf(askers)} together need ${describeAmounts(wanted)} where ${most}`;
  }
  return undefined;
}

/** A proof that a request cannot fit, from one part of it. It holds however the search ended. */
function plainCause(request: WorkloadRequest, node: CohortNode): string | undefined {
  for (const podSet of request) {
    const why = whyTooLarge(podSet, node) ?? whyNoFlavorsAgree(podSet, node);
    if (why) return why;
  }
  return whyTooLargeTogether(request, node);
}

/** Set if no flavors are found for a request even in an idle tree, so that waiting cannot help. */
export function whyExceedsMaxQuota(
  request: WorkloadRequest,
  node: CohortNode,
  { spec }: ActiveClusterQueue,
): SchedulerVerdict | undefined {
  const smallest = atMinCount(request);
  const search = new FlavorSearch(
    smallest,
    node,
    inFreeQuota(new Capacity()),
    spec.flavorFungibility,
  );
  if (search.run()) return undefined;
  const where = `in ClusterQueue ${node.name}${node.parent ? ', with all it may borrow' : ''}`;
  const cause = plainCause(smallest, node);
  if (!cause && search.gaveUp) {
    const why = `${where}, ${MAX_TRIES} tries found none, and the search went no further`;
    return verdictThat('TooManyFlavorChoices', why);
  }
  const together = `each of pod sets ${namesOf(smallest)} fits alone, but no choice of flavors holds them all`;
  return verdictThat('ExceedsMaxQuota', `${where}, ${cause ?? together}`);
}

/** The smallest assignment of a request, if its queue's nominal quota alone could hold that. */
export function assignWithinNominal(
  request: WorkloadRequest,
  node: CohortNode,
): FlavorAssignment | undefined {
  const checkFit = ({ quantities }: WorkloadUsage) =>
    [...quantities].every(([fr, amount]) => amount <= amountAt(node.subtreeQuota, fr))
      ? ({ mode: 'fit', borrowingLevel: 0, victims: [] } as const)
      : undefined;
  return new FlavorSearch(atMinCount(request), node, { checkFit, maxTries: MAX_TRIES }).run();
}
