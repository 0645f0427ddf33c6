import type { NodeRoom, Room } from '../../protocol.js';

export interface Rack {
  /** The value of its Nodes' narrowest level. It is empty for those in no Topology. */
  readonly name: string;
  readonly nodes: readonly NodeRoom[];
}

export interface Block {
  /** The levels above its racks, such as `Block b1`. */
  readonly name: string;
  readonly racks: readonly Rack[];
}

const inOrder = new Intl.Collator('en', { numeric: true }).compare;

function groupsOf(nodes: readonly NodeRoom[], nameOf: (node: NodeRoom) => string) {
  const groups = new Map<string, NodeRoom[]>();
  for (const node of nodes) {
    if (!groups.get(nameOf(node))?.push(node)) groups.set(nameOf(node), [node]);
  }
  return [...groups].sort(([a], [b]) => inOrder(a, b));
}

/** `cloud.provider.com/topology-rack` with `r1` is "Rack r1". */
const titlesOf = ({ domains }: NodeRoom) =>
  domains.map(({ level, value }) => {
    const noun = level.split(/[-./]/).at(-1) ?? '';
    return `${noun.charAt(0).toUpperCase()}${noun.slice(1)} ${value}`;
  });

export function blocksOf(nodes: readonly NodeRoom[]): Block[] {
  const byName = nodes.toSorted((a, b) => inOrder(a.name, b.name));
  return groupsOf(byName, (node) => titlesOf(node).slice(0, -1).join(', ')).map(
    ([name, members]) => ({
      name,
      racks: groupsOf(members, (node) => titlesOf(node).at(-1) ?? '').map(([rack, own]) => ({
        name: rack,
        nodes: own,
      })),
    }),
  );
}

/** GPUs, or CPUs where there are none. */
export function roomOf(nodes: readonly NodeRoom[]): Room & { readonly unit: 'GPU' | 'CPU' } {
  const hasGpus = nodes.some(({ gpus }) => gpus.allocatable > 0);
  const total = (part: keyof Room) =>
    nodes.reduce((sum, node) => sum + node[hasGpus ? 'gpus' : 'cpus'][part], 0);
  return {
    unit: hasGpus ? 'GPU' : 'CPU',
    allocatable: total('allocatable'),
    used: total('used'),
    free: total('free'),
  };
}
