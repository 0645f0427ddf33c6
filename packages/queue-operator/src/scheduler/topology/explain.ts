// Says why Pods do not fit, and what comes nearest.
import { isGpu, type Node } from '@headway-k8s/core';
import { HOSTNAME } from '../../model/topology/assignment.js';
import { titleOf } from '../../model/workload/title.js';
import { DomainCounts } from './counts.js';
import { groupsOf, type Demand, type PodSetDemand } from './demand.js';
import { whyExcluded, whyUnsuited } from './node-filter.js';
import { hostnameOf, type NodeTable } from './node-table.js';
import { place } from './place.js';
import type { Room } from './room.js';
import { ancestorAt, leavesOf, type Domain } from './tree.js';
import { formatUnits } from './units.js';

const MAX_NAMED = 3;

const counted = (count: number, noun: string) => `${count} ${noun}${count === 1 ? '' : 's'}`;

/** What people call a level: `rack`, for `example.com/topology-rack`. */
const levelName = (label: string) =>
  label === HOSTNAME ? 'Node' : label.replace(/^.*(\/|topology-)/, '');

/** The resource that lets the fewest Pods onto these Nodes. Of several, a GPU. */
function scarcestOf({ requests }: PodSetDemand, nodes: readonly number[], room: Room): string {
  const podsBy = ([resource, amount]: [string, number]) =>
    nodes.reduce((sum, node) => sum + room.podsOn(node, new Map([[resource, amount]])), 0);
  const [scarcest] = [...requests]
    .map((entry) => ({ resource: entry[0], pods: podsBy(entry) }))
    .sort((a, b) => a.pods - b.pods || Number(isGpu(b.resource)) - Number(isGpu(a.resource)));
  return scarcest?.resource ?? 'pods';
}

/** The most that each job holds of a resource on these Nodes, and what all other Pods do. */
function holdersOf(table: NodeTable, nodes: readonly number[], resource: string): string[] {
  const totals = new Map<string, number>();
  for (const node of nodes.map((index) => table.nodes[index] as Node)) {
    const assigned = [...(table.assigned.byNode.get(hostnameOf(node)) ?? [])];
    for (const [holder, units] of table.holdersOn(node)) {
      const workload = assigned.find(([placed]) => placed.holder === holder)?.[1].workload;
      const title = workload ? titleOf(workload) : 'other Pods';
      totals.set(title, (totals.get(title) ?? 0) + (units.get(resource) ?? 0));
    }
  }
  const all = [...totals]
    .filter(([, amount]) => amount > 0)
    .sort(([a, first], [b, second]) => second - first || (a < b ? -1 : 1))
    .map(([title, amount]) => `${title} (${formatUnits(resource, amount)})`);
  return all.length > MAX_NAMED
    ? [...all.slice(0, MAX_NAMED), `${all.length - MAX_NAMED} more`]
    : all;
}

/** The Nodes of a domain that the Pods may not use, counted by why. */
function exclusionsIn(domain: Domain, { filter }: PodSetDemand, room: Room): string[] {
  const why = room.isIdle ? whyUnsuited : whyExcluded;
  const totals = new Map<string, number>();
  for (const { node } of leavesOf(domain)) {
    const reason = why(room.table.nodes[node] as Node, filter);
    if (reason) totals.set(reason, (totals.get(reason) ?? 0) + 1);
  }
  return [...totals].map(([reason, count]) => `${counted(count, 'Node')} ${reason}`).sort();
}

/** The domain that a pod set must stay in, or else the one that takes most of its Pods. */
function bestDomain(
  demand: PodSetDemand,
  counts: DomainCounts,
  usable: (domain: Domain) => number[],
): Domain {
  const { tree, wholeIn, looseIn } = counts;
  const { mode, level = '' } = demand.request;
  const depth = mode === 'required' ? tree.depthOf(level) : 0;
  const [anchor] = demand.kept.flatMap(({ values }) => tree.find(values) ?? []);
  if (anchor) return ancestorAt(anchor, depth);
  return (
    (tree.byDepth[depth] ?? [])
      .filter((domain) => usable(domain).length > 0)
      .reduce<Domain | undefined>(
        (a, b) => (a && (wholeIn(a) - wholeIn(b) || looseIn(a) - looseIn(b)) >= 0 ? a : b),
        undefined,
      ) ?? tree.root
  );
}

function describeWant({ name, count, requests, request }: PodSetDemand, resource: string): string {
  const total = `${formatUnits(resource, count * (requests.get(resource) ?? 0))} ${resource}`;
  const together = request.mode === 'required' ? ` in one ${levelName(request.level ?? '')}` : '';
  const slices = request.layers.map(
    ({ topology, size }) => `, each ${size} in one ${levelName(topology)}`,
  );
  return `pod set ${name} needs ${total} for ${counted(count, 'Pod')}${together}${slices.join('')}`;
}

function describeShortage(demand: PodSetDemand, room: Room): string {
  const counts = new DomainCounts(demand, [room]);
  const mask = room.maskOf(demand.filter);
  const usable = (domain: Domain) =>
    leavesOf(domain).flatMap(({ node }) => (mask[node] ? [node] : []));
  const best = bestDomain(demand, counts, usable);
  const nodes = usable(best);
  const excluded = exclusionsIn(best, demand, room);
  const leftOut = excluded.length > 0 ? `. Left out: ${excluded.join(', ')}` : '';
  if (counts.tree.root.children.length === 0)
    return `no Node has all the labels of its Topology, which are ${demand.levels.join(', ')}`;
  if (nodes.length === 0 && !best.parent) return `no Node suits pod set ${demand.name}${leftOut}`;

  const resource = scarcestOf(demand, nodes, room);
  const free = nodes.reduce((sum, node) => sum + Math.max(0, room.of(resource)[node] ?? 0), 0);
  const own = demand.kept.length > 0 ? 'its own' : 'the best';
  const subject = best.parent ? `${own}, ${best.values.at(-1) ?? ''}, has` : 'its Nodes have';
  const fitting = Math.min(demand.count, counts.wholeIn(best));
  const holders = room.isIdle ? [] : holdersOf(room.table, nodes, resource);
  const rest = holders.length > 0 ? `, and the rest is held by ${holders.join(', ')}` : '';
  const has = `${formatUnits(resource, free)}${room.isIdle ? '' : ' free'}, which is room for ${counted(fitting, 'Pod')}`;
  return `${describeWant(demand, resource)}; ${subject} ${has}${rest}${leftOut}`;
}

/** Why a demand cannot be placed, as a clause. It is about the first pod set that does not fit. */
export function whyNoRoom(demand: Demand, room: Room): string {
  const left = room.fork();
  const earlier: string[] = [];
  for (const [workers, leader] of groupsOf(demand)) {
    const members = leader ? [workers, leader] : [workers];
    const placed = place(members, [left]);
    if (placed) {
      left.take(placed);
      earlier.push(...members.map(({ name }) => name));
      continue;
    }
    const isLeaderShort = leader && place([workers], [left]);
    if (isLeaderShort) left.take(isLeaderShort);
    const [short, beside] = isLeaderShort
      ? [leader, [...earlier, workers.name]]
      : [workers, earlier];
    return `${beside.length > 0 ? `beside pod set ${beside.join(' and ')}, ` : ''}${describeShortage(short, left)}`;
  }
  return 'its pod sets do not fit together';
}
