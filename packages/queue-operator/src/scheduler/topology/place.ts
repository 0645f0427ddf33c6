// Places all the pod sets of a Workload, each beside the domains that it has already.
import { podsIn, type DomainCount } from '../../model/topology/assignment.js';
import { UNCONSTRAINED } from '../../model/topology/request.js';
import { Choice, type Chosen } from './choice.js';
import { groupsOf, type Demand, type PodSetDemand } from './demand.js';
import type { NewlyPlaced, Room } from './room.js';
import { ancestorAt, type Domain, type DomainTree } from './tree.js';

type Rooms = readonly [Room, ...Room[]];
type Group = ReturnType<typeof groupsOf>[number];

/** One try at a whole demand. It takes room as it goes, and `end` gives all of that back. */
class Placing {
  private readonly added = new Map<PodSetDemand, Chosen['workers'][number][]>();

  constructor(private readonly rooms: Rooms) {}

  place(group: Group): boolean {
    const [workers, leader] = group;
    const members = leader ? [workers, leader] : [workers];
    const [anchor] = members.flatMap((one) => this.keptBy(one));
    if (anchor) return members.every((one) => this.extend(one, anchor.domain));
    if (workers.count === 0) return true;
    const chosen = new Choice(workers, leader?.count ? leader : undefined, this.rooms).within();
    if (chosen) this.add(workers, chosen.workers);
    if (leader && chosen?.leader) this.add(leader, [{ domain: chosen.leader, count: 1 }]);
    return chosen !== undefined;
  }

  result(demand: PodSetDemand): NewlyPlaced {
    const tree = this.treeOf(demand);
    const added = this.added.get(demand) ?? [];
    const totals = new Map<Domain, number>();
    for (const { domain, count } of [...this.keptBy(demand), ...added]) {
      const assigned = ancestorAt(domain, tree.levels.length);
      totals.set(assigned, (totals.get(assigned) ?? 0) + count);
    }
    const inOrder =
      demand.kept.length > 0 ? [...totals].sort(([a], [b]) => a.id - b.id) : [...totals];
    const domains: DomainCount[] = [
      // A Pod may still run on a Node that has lost its labels.
      ...demand.kept.filter(({ values }) => !tree.find(values)),
      ...inOrder.map(([domain, count]) => ({ values: tree.assignedValuesOf(domain), count })),
    ];
    const nodes = new Map<number, number>();
    for (const { domain, count } of added)
      nodes.set(domain.node, (nodes.get(domain.node) ?? 0) + count);
    const { name: podSet, requests } = demand;
    return { podSet, holder: '', requests, levels: tree.assignedLevels, domains, nodes };
  }

  end(): void {
    for (const [{ requests }, added] of this.added)
      for (const room of this.rooms)
        for (const { domain, count } of added) room.takeOn(domain.node, requests, -count);
  }

  private treeOf({ levels }: PodSetDemand): DomainTree {
    return this.rooms[0].table.treeOf(levels);
  }

  private keptBy(demand: PodSetDemand): Chosen['workers'] {
    return demand.kept.flatMap(({ values, count }) => {
      const domain = this.treeOf(demand).find(values);
      return domain ? [{ domain, count }] : [];
    });
  }

  private add(demand: PodSetDemand, leaves: Chosen['workers']): void {
    this.added.set(demand, [...(this.added.get(demand) ?? []), ...leaves]);
    for (const room of this.rooms)
      for (const { domain, count } of leaves) room.takeOn(domain.node, demand.requests, count);
  }

  private addWithin(demand: PodSetDemand, part: Partial<PodSetDemand>, scope: Domain): boolean {
    const chosen = new Choice({ ...demand, ...part }, undefined, this.rooms).within(scope);
    if (chosen) this.add(demand, chosen.workers);
    return chosen !== undefined;
  }

  /** Makes whole the slices that have lost Pods. Returns how many are left to place, or undefined if it cannot. */
  private completeSlices(demand: PodSetDemand): number | undefined {
    const { layers } = demand.request;
    let left = demand.count;
    for (const [index, { topology, size }] of [...layers.entries()].reverse()) {
      const totals = new Map<Domain, number>();
      for (const { domain, count } of [...this.keptBy(demand), ...(this.added.get(demand) ?? [])]) {
        const holding = ancestorAt(domain, this.treeOf(demand).depthOf(topology));
        totals.set(holding, (totals.get(holding) ?? 0) + count);
      }
      // A pod set that is no multiple of its slices has one that is short for good.
      const remainder = (podsIn(demand.kept) + demand.count) % size;
      const short = [...totals].findLast(([, total]) => total % size === remainder)?.[0];
      for (const [domain, total] of totals) {
        const count = domain === short ? 0 : Math.min(left, (size - (total % size)) % size);
        const request = { ...UNCONSTRAINED, layers: layers.slice(index + 1) };
        if (count > 0 && !this.addWithin(demand, { count, request }, domain)) return undefined;
        left -= count;
      }
    }
    return left;
  }

  /** Adds Pods to a pod set that has some, as near to `anchor` as its request asks. */
  private extend(demand: PodSetDemand, anchor: Domain): boolean {
    const count = this.completeSlices(demand);
    if (!count) return count === 0;
    const { mode, level } = demand.request;
    const asked = level ? this.treeOf(demand).depthOf(level) : 0;
    for (let depth = asked; depth >= (mode === 'required' ? asked : 0); depth--) {
      if (this.addWithin(demand, { count }, ancestorAt(anchor, depth))) return true;
    }
    return false;
  }
}

function inOrder(
  demand: Demand,
  groups: readonly Group[],
  rooms: Rooms,
): NewlyPlaced[] | undefined {
  const placing = new Placing(rooms);
  const fits = groups.every((group) => placing.place(group));
  placing.end();
  return fits ? demand.map((one) => placing.result(one)) : undefined;
}

/** Orders groups by how few places could take them: those that require a level, and then those of the largest Pods. */
function hardestFirst(groups: readonly Group[], [room]: Rooms): Group[] {
  const roomFor = ({ requests }: PodSetDemand) =>
    room.table.nodes.reduce((sum, _, node) => sum + room.podsOn(node, requests), 0);
  return groups
    .map((group) => ({
      group,
      isFree: group[0].request.mode !== 'required',
      room: roomFor(group[0]),
    }))
    .sort((a, b) => Number(a.isFree) - Number(b.isFree) || a.room - b.room)
    .map(({ group }) => group);
}

/** Undefined unless every Pod fits in all the `rooms`, which are left as they were. */
export function place(demand: Demand, rooms: Rooms): NewlyPlaced[] | undefined {
  const groups = groupsOf(demand);
  const placed = inOrder(demand, groups, rooms);
  if (placed ?? groups.length < 2) return placed;
  // A small pod set that goes first, such as a launcher, may have taken room that a larger one needs.
  const reordered = hardestFirst(groups, rooms);
  return reordered.every((group, index) => group === groups[index])
    ? undefined
    : inOrder(demand, reordered, rooms);
}
