import type { NodeSpec } from '@headway-k8s/cluster';

/** How many blocks there are, racks in each block, and Nodes in each rack. */
export type RackLayout = readonly [blocks: number, racks: number, nodes: number];

/** The labels are those of Kueue's samples, so that they run here unchanged. */
export function nodesInRacks([blocks, racks, nodes]: RackLayout): NodeSpec[] {
  return Array.from({ length: blocks * racks * nodes }, (_, index) => ({
    name: `node-${index + 1}`,
    labels: {
      'cloud.provider.com/node-group': 'tas-group',
      'cloud.provider.com/topology-block': `b${Math.floor(index / nodes / racks) + 1}`,
      'cloud.provider.com/topology-rack': `r${Math.floor(index / nodes) + 1}`,
    },
  }));
}
