// What each Node has free in one cycle, which adds and removes Pods without touching the table.
import { isByHost } from '../../model/topology/assignment.js';
import type { NodeFilter } from './node-filter.js';
import type { NodeCounts, NodeTable } from './node-table.js';
import { leavesOf } from './tree.js';
import type { Units } from './units.js';
import type { PlacedPods } from './usage.js';

/** Pods that this cycle has placed, which know their Nodes even under a Topology that names none. */
export interface NewlyPlaced extends PlacedPods {
  readonly nodes: NodeCounts;
}

export class Room {
  /** Called with each Node whose room has changed. */
  onChange?: (node: number) => void;
  /** Grows with each change. */
  version = 0;
  private readonly columns = new Map<string, Float64Array>();

  private constructor(
    readonly table: NodeTable,
    private readonly source: { of(resource: string): Float64Array },
    readonly isIdle: boolean,
    /** The Nodes of the pod sets whose assignments name only wider domains. */
    private readonly assumed = new Map<PlacedPods, NodeCounts>(),
  ) {}

  static free(table: NodeTable): Room {
    const room = new Room(table, table.free, false);
    for (const placed of table.assigned.wide) room.assume(placed);
    return room;
  }

  /** The room of Nodes that are all up, and run no job. */
  static idle(table: NodeTable): Room {
    return new Room(table, table.idle, true);
  }

  /** A copy. This room must not change while the copy is in use. */
  fork(): Room {
    return new Room(this.table, this, this.isIdle, this.assumed);
  }

  /** What is free in both this room and another. */
  leastWith(other: Room = this): Room {
    const of = (resource: string) => {
      const theirs = other.of(resource);
      return this.of(resource).map((own, node) => Math.min(own, theirs[node] ?? 0));
    };
    return new Room(this.table, { of }, this.isIdle, this.assumed);
  }

  /** A resource's free amount on each Node. */
  of(resource: string): Float64Array {
    const column = this.columns.get(resource) ?? this.source.of(resource).slice();
    this.columns.set(resource, column);
    return column;
  }

  maskOf(filter: NodeFilter): Uint8Array {
    return this.table.maskOf(filter, this.isIdle);
  }

  /** How many more Pods with these requests fit on a Node. */
  podsOn(node: number, requests: Units): number {
    let most = Infinity;
    for (const [resource, amount] of requests)
      most = Math.min(most, Math.floor((this.of(resource)[node] ?? 0) / amount));
    return Math.max(0, most);
  }

  nodesOf(placed: PlacedPods | NewlyPlaced): NodeCounts {
    if ('nodes' in placed) return placed.nodes;
    return this.assumed.get(placed) ?? this.table.nodesNamedBy(placed);
  }

  /** Takes the room of these Pods, or with a `sign` of -1 gives it back. */
  take(all: readonly PlacedPods[], sign: 1 | -1 = 1): void {
    for (const placed of all) {
      for (const [node, count] of this.nodesOf(placed))
        this.takeOn(node, placed.requests, sign * count);
    }
  }

  /**
   * Takes the room of a pod set that the table has not counted. In a domain that is wider than a Node,
   * the Pods that have no Node yet are taken to go on the first with room.
   */
  assume(placed: PlacedPods): void {
    if (isByHost(placed)) {
      this.take([placed]);
      return;
    }
    const { table } = this;
    const nodes = new Map<number, number>();
    for (const { values, count } of placed.domains) {
      const domain = table.treeOf(placed.levels).find(values);
      const inDomain = domain ? leavesOf(domain).map(({ node }) => node) : [];
      const boundOn = (node: number) =>
        table.pods.byNode
          .get(table.nodes[node]?.metadata.name ?? '')
          ?.get(placed.holder)
          ?.get('pods') ?? 0;
      let left = inDomain.reduce((unbound, node) => unbound - boundOn(node), count);
      for (const node of inDomain) {
        const more = Math.max(0, Math.min(left, this.podsOn(node, placed.requests)));
        left -= more;
        this.takeOn(node, placed.requests, more);
        if (boundOn(node) + more > 0) nodes.set(node, boundOn(node) + more);
      }
    }
    this.assumed.set(placed, nodes);
  }

  takeOn(node: number, requests: Units, pods: number): void {
    for (const [resource, amount] of requests) {
      const column = this.of(resource);
      column[node] = (column[node] ?? 0) - amount * pods;
    }
    this.version++;
    this.onChange?.(node);
  }
}
