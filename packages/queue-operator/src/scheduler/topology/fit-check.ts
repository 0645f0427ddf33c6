// Tells a search for victims whether its preemptor fits yet. The search asks after each victim, so an
// answer must cost what that victim changed, and not a whole placement.
import { DomainCounts } from './counts.js';
import type { Demand, PodSetDemand } from './demand.js';
import { place } from './place.js';
import type { NewlyPlaced, Room } from './room.js';
import { ancestorAt, type Domain } from './tree.js';

/** Whether one pod set's whole slices would fit, were it alone. */
class PodSetCheck {
  private readonly counts: DomainCounts;
  private readonly depth: number;
  private readonly needed: number;
  private readonly roomy: Set<Domain>;

  constructor(demand: PodSetDemand, room: Room) {
    const { mode, level = '' } = demand.request;
    const { tree, sliceSize } = (this.counts = new DomainCounts(demand, [room]));
    this.depth = mode === 'required' ? tree.depthOf(level) : 0;
    // Pods that complete the slices which it has need no whole one.
    this.needed =
      demand.kept.length > 0 && sliceSize > 1 ? 0 : demand.count - (demand.count % sliceSize);
    this.roomy = new Set(tree.byDepth[this.depth]?.filter((domain) => this.holds(domain)));
  }

  get passes(): boolean {
    return this.needed === 0 || this.roomy.size > 0;
  }

  recount(node: number): void {
    const leaf = this.counts.tree.leafOf[node];
    if (!leaf) return;
    this.counts.recount(leaf);
    const domain = ancestorAt(leaf, this.depth);
    if (this.holds(domain)) this.roomy.add(domain);
    else this.roomy.delete(domain);
  }

  private holds(domain: Domain): boolean {
    return this.counts.wholeIn(domain) >= this.needed;
  }
}

/** What a placement needs of each Node, so that it can be checked without being made again. */
function needsOf(placed: readonly NewlyPlaced[]): Map<string, Map<number, number>> {
  const needs = new Map<string, Map<number, number>>();
  for (const { requests, nodes } of placed) {
    for (const [resource, amount] of requests) {
      const byNode = needs.get(resource) ?? new Map<number, number>();
      for (const [node, count] of nodes) byNode.set(node, (byNode.get(node) ?? 0) + amount * count);
      needs.set(resource, byNode);
    }
  }
  return needs;
}

/** It follows its room until `end`. */
export class FitCheck {
  /** The last placement that was found. */
  private placed?: readonly NewlyPlaced[];
  private readonly checks: readonly PodSetCheck[];
  /** Set if passing those checks is enough. */
  private readonly isPlain: boolean;
  private readonly changed = new Set<number>();
  private needs = needsOf([]);

  constructor(
    private readonly demand: Demand,
    private readonly room: Room,
  ) {
    this.checks = demand.map((one) => new PodSetCheck(one, room));
    this.isPlain =
      demand.length === 1 &&
      demand.every(
        ({ count, kept, request }) =>
          kept.length === 0 && count % (request.layers[0]?.size ?? 1) === 0,
      );
    room.onChange = (node) => this.changed.add(node);
  }

  fits(): boolean {
    const { changed, checks } = this;
    for (const node of changed) for (const check of checks) check.recount(node);
    const passes = checks.every((check) => check.passes);
    if (this.placed && [...changed].some((node) => this.lacksRoomOn(node))) this.placed = undefined;
    if (passes && !this.isPlain && !this.placed) {
      this.placed = place(this.demand, [this.room]);
      this.needs = needsOf(this.placed ?? []);
    }
    changed.clear();
    return passes && (this.isPlain || this.placed !== undefined);
  }

  end(): void {
    this.room.onChange = undefined;
  }

  /** A placement in the room as it is now. The last one found may hold where a new try would fail. */
  placement(): readonly NewlyPlaced[] | undefined {
    const isKept = this.placed?.every(({ nodes }) =>
      [...nodes.keys()].every((node) => !this.lacksRoomOn(node)),
    );
    return place(this.demand, [this.room]) ?? (isKept ? this.placed : undefined);
  }

  private lacksRoomOn(node: number): boolean {
    return [...this.needs].some(
      ([resource, byNode]) => (byNode.get(node) ?? -Infinity) > (this.room.of(resource)[node] ?? 0),
    );
  }
}

/** Whether a demand could be placed. For most, counting is enough to tell. */
export function wouldFit(demand: Demand, room: Room): boolean {
  const check = new FitCheck(demand, room);
  check.end();
  return check.fits();
}

/** False only if a demand could be placed in no part of this room. */
export const mightFit = (demand: Demand, room: Room): boolean =>
  demand.every((one) => new PodSetCheck(one, room).passes);
