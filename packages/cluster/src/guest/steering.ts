// How Pods get to the simulated Nodes of a cluster that has real ones, and how others keep off.
import type { NodeSpec } from '../cluster.js';

const KEY = 'simulate.headway.dev/node';

interface Steerable {
  readonly tolerations?: readonly { readonly key?: string }[];
  readonly topologySpreadConstraints?: readonly { readonly topologyKey?: string }[];
}

export function reservedNode(node: NodeSpec): NodeSpec {
  const labels = {
    [KEY]: 'true',
    // Its loss is no outage of a zone, and no load balancer may send traffic to it.
    'node.kubernetes.io/exclude-disruption': 'true',
    'node.kubernetes.io/exclude-from-external-load-balancers': 'true',
  };
  return {
    ...node,
    labels: { ...node.labels, ...labels },
    taints: [...(node.taints ?? []), { key: KEY, effect: 'NoSchedule' }],
  };
}

export function isSteered(spec: object): boolean {
  const { topologySpreadConstraints = [] } = spec as Steerable;
  return topologySpreadConstraints.some(({ topologyKey }) => topologyKey === KEY);
}

/**
 * A JSON patch for a new Pod. A spread constraint rules out every Node without its label, and
 * leaves alone the selector and the affinity, which operators set and tests read.
 */
export function steeringPatch(spec: Steerable): object[] {
  if (isSteered(spec)) return [];
  const append = (field: keyof Steerable, item: object) => ({
    op: 'add',
    path: `/spec/${field}`,
    value: [...(spec[field] ?? []), item],
  });
  return [
    append('tolerations', { key: KEY, operator: 'Exists', effect: 'NoSchedule' }),
    append('topologySpreadConstraints', {
      topologyKey: KEY,
      maxSkew: 1,
      whenUnsatisfiable: 'DoNotSchedule',
    }),
  ];
}
