// On a cluster with real Nodes, sends selected Pods to the simulated Nodes and keeps others off.
import type { NodeSpec } from '../cluster.js';

const KEY = 'simulate.headway.dev/node';

interface PodPlacement {
  readonly tolerations?: readonly { readonly key?: string }[];
  readonly topologySpreadConstraints?: readonly { readonly topologyKey?: string }[];
}

export function dedicatedNode(node: NodeSpec): NodeSpec {
  const labels = {
    [KEY]: 'true',
    // Losing a simulated Node must not count as a zone outage, and load balancers must not use it.
    'node.kubernetes.io/exclude-disruption': 'true',
    'node.kubernetes.io/exclude-from-external-load-balancers': 'true',
  };
  return {
    ...node,
    labels: { ...node.labels, ...labels },
    taints: [...(node.taints ?? []), { key: KEY, effect: 'NoSchedule' }],
  };
}

export function targetsSimulatedNodes(spec: object): boolean {
  const { topologySpreadConstraints = [] } = spec as PodPlacement;
  return topologySpreadConstraints.some(({ topologyKey }) => topologyKey === KEY);
}

/**
 * A JSON patch that confines a new Pod to the simulated Nodes. A topology spread constraint
 * excludes every Node without its label, and leaves the selector and affinity, which operators set
 * and tests read, untouched.
 */
export function placementPatch(spec: PodPlacement): object[] {
  if (targetsSimulatedNodes(spec)) return [];
  const append = (field: keyof PodPlacement, item: object) => ({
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
