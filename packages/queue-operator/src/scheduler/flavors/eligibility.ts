// Whether Pods can run on a flavor's Nodes, by taints, node selector, required affinity and topology.
import type { ActiveClusterQueue, Flavor } from '../../model/queues/active-queue.js';
import type { FlavorSpec } from '../../model/queues/spec.js';
import type { NodeRequirement, PodShape } from '../../model/requests/pod-shape.js';
import { satisfies, untoleratedIn } from '../../model/requests/node-matching.js';
import { whyLevelsUnsuited, type TopologyRequest } from '../../model/topology/request.js';

function meetsAffinity(terms: PodShape['affinity'], labels: ReadonlyMap<string, string>): boolean {
  const allows = (requirement: NodeRequirement) => {
    const value = labels.get(requirement.key);
    return value === undefined || satisfies(requirement, value);
  };
  return terms.length === 0 || terms.some((term) => term.every(allows));
}

/** Why these Pods cannot run on a flavor's Nodes. Only labels that the flavor defines count. */
export function whyIneligible(pod: PodShape, flavor: FlavorSpec): string | undefined {
  const tolerations = [...pod.tolerations, ...(flavor.tolerations ?? [])];
  const untolerated = untoleratedIn(flavor.nodeTaints, tolerations);
  if (untolerated) return `has the taint ${untolerated.key}, which is not tolerated`;

  const labels = new Map(Object.entries(flavor.nodeLabels ?? {}));
  for (const [key, wanted] of pod.nodeSelector) {
    const value = labels.get(key) ?? wanted;
    if (value !== wanted) return `has ${key}=${value}, and the nodeSelector wants ${wanted}`;
  }

  return meetsAffinity(pod.affinity, labels)
    ? undefined
    : 'does not match the required node affinity';
}

/** Whether a Node could be of all these flavors, and also meet the Pods' required affinity. */
export function canShareNodes(
  affinity: PodShape['affinity'],
  flavor: Flavor,
  others: readonly Flavor[],
): boolean {
  if (others.length === 0) return true;
  const all = [flavor, ...others].flatMap(({ spec }) => Object.entries(spec.nodeLabels ?? {}));
  const labels = new Map(all);
  return all.every(([key, value]) => labels.get(key) === value) && meetsAffinity(affinity, labels);
}

type ResourceGroup = ActiveClusterQueue['groups'][number];

const hasTopology = ({ flavors }: ResourceGroup) => flavors.some(({ levels }) => levels);

/**
 * Why a flavor does not suit a request, as the end of a sentence. `groups` are all that the pod set
 * takes from, of which one with a topology is enough.
 */
export function whyUnsuitedTo(
  request: TopologyRequest | undefined,
  flavor: Flavor,
  group: ResourceGroup,
  groups: readonly ResourceGroup[],
): string | undefined {
  if (flavor.levels) {
    if (request) return whyLevelsUnsuited(request, flavor.levels);
    return group.flavors.every(({ levels }) => levels)
      ? undefined
      : 'is only for pod sets that ask for topology';
  }
  if (!request) return undefined;
  // A mere preference goes unmet where no flavor could meet it.
  const isBinding = request.mode === 'required' || request.layers.length > 0;
  return hasTopology(group) || (isBinding && !groups.some(hasTopology))
    ? 'has no topologyName'
    : undefined;
}
