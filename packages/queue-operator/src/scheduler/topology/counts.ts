// How many Pods of one pod set each domain could take.
import type { PodSetDemand } from './demand.js';
import type { Room } from './room.js';
import type { Domain, DomainTree } from './tree.js';

/** More than any Node takes, and little enough for exact sums. */
const MANY = 1_000_000;

export class DomainCounts {
  readonly tree: DomainTree;
  /** The depth of the widest slices. Without slices, that of the Topology's lowest level. */
  readonly sliceDepth: number;
  /** By depth, the size of the slices that each lie in one domain there. */
  readonly sizes: number[];
  /** By a domain's ID: the Pods that fit, were there no slices at its own depth or above. */
  readonly loose: Float64Array;
  /** The Pods that fit in whole slices. */
  readonly whole: Float64Array;
  private readonly mask: Uint8Array;

  /** A Pod must fit in all the `rooms`. */
  constructor(
    private readonly demand: PodSetDemand,
    private readonly rooms: readonly [Room, ...Room[]],
  ) {
    const { layers } = demand.request;
    const tree = (this.tree = rooms[0].table.treeOf(demand.levels));
    this.mask = rooms[0].maskOf(demand.filter);
    this.sliceDepth = layers[0] ? tree.depthOf(layers[0].topology) : tree.levels.length;
    this.sizes = Array<number>(tree.levels.length + 2).fill(1);
    for (const { topology, size } of layers) this.sizes[tree.depthOf(topology)] = size;
    this.loose = new Float64Array(tree.domains.length);
    this.whole = new Float64Array(tree.domains.length);

    const onNodes = this.podsOnNodes();
    // A child's ID is higher than its parent's, so each sum is complete when its turn comes.
    for (let id = tree.domains.length - 1; id >= 0; id--) {
      const node = tree.nodeById[id] as number;
      if (node >= 0) this.loose[id] = onNodes[node] as number;
      // Most Nodes of a busy cluster take no Pod, and so add nothing.
      if (node >= 0 && onNodes[node] === 0) continue;
      const domain = tree.domains[id] as Domain;
      this.round(domain);
      this.addToParent(domain, 1);
    }
  }

  get sliceSize(): number {
    return this.sizes[this.sliceDepth] ?? 1;
  }

  looseIn = ({ id }: Domain): number => this.loose[id] ?? 0;
  wholeIn = ({ id }: Domain): number => this.whole[id] ?? 0;

  /** How many Pods fit on a Node as its room is now. */
  podsOn(node: number): number {
    if (!this.mask[node]) return 0;
    return this.rooms.reduce(
      (most, room) => Math.min(most, room.podsOn(node, this.demand.requests)),
      MANY,
    );
  }

  /** Takes in a change to one Node's room. */
  recount(leaf: Domain): void {
    const pods = this.podsOn(leaf.node);
    if (pods === this.loose[leaf.id]) return;
    const path: Domain[] = [];
    for (let at: Domain | undefined = leaf; at; at = at.parent) path.push(at);
    for (const domain of path.toReversed()) this.addToParent(domain, -1);
    this.loose[leaf.id] = pods;
    for (const domain of path) {
      this.round(domain);
      this.addToParent(domain, 1);
    }
  }

  private podsOnNodes(): Float64Array {
    const { mask } = this;
    const pods = new Float64Array(mask.length);
    for (let node = 0; node < mask.length; node++) if (mask[node]) pods[node] = MANY;
    for (const room of this.rooms) {
      for (const [resource, amount] of this.demand.requests) {
        const free = room.of(resource);
        for (let node = 0; node < mask.length; node++) {
          const most = Math.floor((free[node] as number) / amount);
          if (most < (pods[node] as number)) pods[node] = most > 0 ? most : 0;
        }
      }
    }
    return pods;
  }

  private round({ id, depth }: Domain): void {
    if (depth < this.sliceDepth) return;
    const pods = this.loose[id] as number;
    const size = this.sizes[depth] as number;
    this.whole[id] = size === 1 ? pods : pods - (pods % size);
  }

  private addToParent({ id, depth, parent }: Domain, sign: 1 | -1): void {
    if (!parent) return;
    const { loose, whole, sliceDepth } = this;
    loose[parent.id] =
      (loose[parent.id] as number) + sign * ((depth > sliceDepth ? whole : loose)[id] as number);
    if (depth <= sliceDepth)
      whole[parent.id] = (whole[parent.id] as number) + sign * (whole[id] as number);
  }
}
