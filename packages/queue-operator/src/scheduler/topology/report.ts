// What `headway nodes` shows of each Node, counted just as the scheduler counts it.
import type { Node, View } from '@headway-k8s/core';
import { titleOf } from '../../model/workload/title.js';
import { whyUnavailable } from './node-filter.js';
import { allocatableOf, hostnameOf, nodeTableOf } from './node-table.js';
import { Room } from './room.js';
import { amountsIn } from './units.js';

export function nodeUsageOf(view: View) {
  const table = nodeTableOf(view);
  const room = Room.free(table);
  return table.nodes.map((node: Node, index) => {
    const allocatable = allocatableOf(node);
    const used = new Map(
      [...allocatable].map(([name, all]) => [name, all - (room.of(name)[index] ?? 0)]),
    );
    const assigned = table.assigned.byNode.get(hostnameOf(node))?.values() ?? [];
    return {
      node,
      allocatable: amountsIn(allocatable),
      used: amountsIn(used),
      unavailable: whyUnavailable(node),
      jobs: [...new Set([...assigned].map(({ workload }) => titleOf(workload)))].sort(),
    };
  });
}
