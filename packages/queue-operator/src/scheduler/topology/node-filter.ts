// Which Nodes a pod set's Pods may run on, whatever room those have.
import { trueCondition, type Node, type Toleration } from '@headway-k8s/core';
import type { FlavorSpec } from '../../model/queues/spec.js';
import { satisfies, untoleratedIn } from '../../model/requests/node-matching.js';
import { NODE_NAME, type PodShape } from '../../model/requests/pod-shape.js';

/** Plain data, so that its JSON can be a key. */
export interface NodeFilter {
  readonly labels: readonly (readonly [key: string, value: string])[];
  readonly affinity: PodShape['affinity'];
  readonly tolerations: readonly Toleration[];
  /** By name. */
  readonly avoided: readonly string[];
}

type Placing = Pick<PodShape, 'nodeSelector' | 'affinity' | 'tolerations'>;

/** `added` is what admission adds to the Pods: their flavors, and the answers of their checks. */
export function nodeFilterOf(
  { nodeSelector, affinity, tolerations }: Placing,
  added: readonly Pick<FlavorSpec, 'nodeLabels' | 'tolerations'>[],
  avoided: readonly string[] = [],
): NodeFilter {
  const all = [...tolerations, ...added.flatMap((one) => one.tolerations ?? [])];
  return {
    labels: [
      ...nodeSelector,
      ...added.flatMap(({ nodeLabels = {} }) => Object.entries(nodeLabels)),
    ],
    affinity,
    // A Pod that tolerates a taint only for a while would be evicted.
    tolerations: all.filter(({ tolerationSeconds }) => tolerationSeconds === undefined),
    avoided,
  };
}

/** Kubernetes sets these taints for a condition of the Node, and lifts them when it ends. */
const OF_CONDITION = /^node\.(cloudprovider\.)?kubernetes\.io\//;

/** Why the Pods could never run on a Node, as words that follow its name or a number of Nodes. */
export function whyUnsuited({ metadata, spec }: Node, filter: NodeFilter): string | undefined {
  const { name, labels = {} } = metadata;
  const lacking = filter.labels.find(([key, value]) => labels[key] !== value);
  if (lacking) return `without the label ${lacking.join('=')}`;
  const isSelected = filter.affinity.some((term) =>
    term.every((one) => satisfies(one, one.key === NODE_NAME ? name : labels[one.key])),
  );
  if (filter.affinity.length > 0 && !isSelected) return 'outside the required node affinity';
  if (filter.avoided.includes(name)) return 'avoided after a stall';
  const lasting = spec?.taints?.filter(({ key }) => !OF_CONDITION.test(key));
  const taint = untoleratedIn(lasting, filter.tolerations);
  return taint && `with the taint ${taint.key}`;
}

/** Why a Node takes no new Pod at present. */
export function whyUnavailable({ spec, status }: Node, tolerations: readonly Toleration[] = []) {
  if (!trueCondition(status?.conditions, 'Ready')) return 'not ready';
  if (spec?.unschedulable) return 'cordoned';
  const passing = spec?.taints?.filter(({ key }) => OF_CONDITION.test(key));
  const taint = untoleratedIn(passing, tolerations);
  return taint && `with the taint ${taint.key}`;
}

export const whyExcluded = (node: Node, filter: NodeFilter): string | undefined =>
  whyUnsuited(node, filter) ?? whyUnavailable(node, filter.tolerations);
