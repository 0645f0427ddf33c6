// Chooses the Nodes for one pod set, or for a group of two. It makes the choices that Kueue makes: the
// tightest domain that holds all the Pods, and inside it as few domains as it can at each level.
import { DomainCounts } from './counts.js';
import type { PodSetDemand } from './demand.js';
import type { Room } from './room.js';
import { ancestorAt, type Domain } from './tree.js';

/** What a domain is given. */
interface Share {
  readonly domain: Domain;
  readonly count: number;
  /** Set if it also gets the extra: the leader, or the Pods that make no whole slice. */
  readonly hasExtra: boolean;
}

export interface Chosen {
  /** Leaves, in order of rank. */
  readonly workers: readonly Pick<Share, 'domain' | 'count'>[];
  readonly leader?: Domain;
}

const NO_ROOM = -1;

export class Choice {
  private readonly counts: DomainCounts;
  /** The Pods beyond the last whole slice, rounded up to whole slices of the next layer. */
  private readonly remainder: number;
  private readonly inSlices: number;
  /** By a domain's ID, the Pods that fit in whole slices beside the extra. */
  private readonly besideExtra?: Float64Array;

  constructor(
    private readonly demand: PodSetDemand,
    private readonly leader: PodSetDemand | undefined,
    private readonly rooms: readonly [Room, ...Room[]],
  ) {
    this.counts = new DomainCounts(demand, rooms);
    const left = demand.count % this.counts.sliceSize;
    const inner = demand.request.layers[1]?.size ?? 1;
    this.remainder = Math.ceil(left / inner) * inner;
    this.inSlices = demand.count - left;
    if (leader ?? left > 0) this.besideExtra = this.countBesideExtra();
  }

  /** Undefined if the Pods do not fit. */
  within(scope = this.counts.tree.root): Chosen | undefined {
    const { counts, demand, leader, remainder } = this;
    let shares = this.firstShares(scope);
    if (!shares) return undefined;
    const depthOf = (all: readonly Share[]) => all[0]?.domain.depth ?? Infinity;
    // Down to the slices' level, any of the chosen domains may take any slice.
    while (depthOf(shares) < counts.sliceDepth) {
      const below: Domain[] = shares.flatMap(({ domain }) => domain.children);
      shares = this.distribute(below, this.inSlices, !!this.besideExtra) ?? [];
    }
    const last = leader ? undefined : shares.find(({ hasExtra }) => hasExtra)?.domain;
    const leaves = shares
      .sort(
        (a, b) =>
          Number(a.domain === last) - Number(b.domain === last) || a.domain.id - b.domain.id,
      )
      .flatMap((share) =>
        this.descend(
          share.domain === last
            ? { ...share, count: share.count + remainder, hasExtra: false }
            : share,
        ),
      );
    let left = demand.count;
    const workers = leaves.flatMap(({ domain, count }) => {
      const kept = Math.min(left, count);
      left -= kept;
      return kept > 0 ? [{ domain, count: kept }] : [];
    });
    return { workers, leader: leaves.find(({ hasExtra }) => hasExtra)?.domain };
  }

  private firstShares(scope: Domain): Share[] | undefined {
    const { counts, inSlices: count } = this;
    const { mode, level, layers } = this.demand.request;
    const { tree } = counts;
    const hasExtra = !!this.besideExtra;
    const asked = level ? tree.depthOf(level) : layers.length > 0 ? 1 : tree.levels.length;
    for (let depth = Math.max(asked, scope.depth); depth >= scope.depth; depth--) {
      const all = tree.byDepth[depth] ?? [];
      const domains = scope.parent
        ? all.filter((one) => ancestorAt(one, scope.depth) === scope)
        : all;
      const domain = this.tightest(domains, count, hasExtra);
      if (domain) return [{ domain, count, hasExtra }];
      if (mode === 'unconstrained') return this.distribute(domains, count, hasExtra);
      if (mode === 'required') break;
    }
    return undefined;
  }

  private descend(share: Share): Share[] {
    const { domain, count, hasExtra } = share;
    if (domain.node >= 0) return [share];
    return (this.distribute(domain.children, count, hasExtra) ?? [])
      .sort((a, b) => a.domain.id - b.domain.id)
      .flatMap((below) => this.descend(below));
  }

  private roomIn({ id }: Domain, hasExtra: boolean): number {
    return (hasExtra ? this.besideExtra : this.counts.whole)?.[id] ?? NO_ROOM;
  }

  /** The domain with the least room that holds them all. */
  private tightest(
    domains: readonly Domain[],
    count: number,
    hasExtra: boolean,
  ): Domain | undefined {
    const spare = hasExtra ? () => 0 : this.counts.looseIn;
    let best: Domain | undefined;
    for (const domain of domains) {
      const room = this.roomIn(domain, hasExtra);
      if (room < count) continue;
      if (
        !best ||
        (room - this.roomIn(best, hasExtra) || spare(domain) - spare(best) || domain.id - best.id) <
          0
      )
        best = domain;
    }
    return best;
  }

  /** Shares Pods out among domains of one depth. Undefined if they do not hold them all. */
  private distribute(
    domains: readonly Domain[],
    count: number,
    hasExtra: boolean,
  ): Share[] | undefined {
    const { wholeIn, looseIn, sliceDepth } = this.counts;
    const total = domains.reduce((sum, domain) => sum + wholeIn(domain), 0);
    if (total < count) return undefined;
    // Inside a slice's domain nearness is assured, so gaps are filled there too.
    const fillsGaps = this.demand.fillsGaps || (domains[0]?.depth ?? 0) > sliceDepth;
    const sign = fillsGaps ? 1 : -1;
    const sorted = domains
      .filter((domain) => wholeIn(domain) > 0 || (hasExtra && this.roomIn(domain, true) >= 0))
      .sort((a, b) => sign * (wholeIn(a) - wholeIn(b)) || looseIn(a) - looseIn(b) || a.id - b.id);

    const shares: Share[] = [];
    let left = count;
    const give = (next: Domain, from: number, withExtra: boolean) => {
      const isLast = !fillsGaps && this.roomIn(next, withExtra) >= left;
      const domain = (isLast && this.tightest(sorted.slice(from), left, withExtra)) || next;
      const given = Math.min(left, this.roomIn(domain, withExtra));
      shares.push({ domain, count: given, hasExtra: withExtra });
      left -= given;
    };
    if (hasExtra) {
      const first = sorted.find(
        (one) =>
          this.roomIn(one, true) >= 0 && total - wholeIn(one) + this.roomIn(one, true) >= count,
      );
      if (!first) return undefined;
      give(first, 0, true);
      sorted.splice(sorted.indexOf(shares[0]?.domain ?? first), 1);
    }
    for (let index = 0; left > 0; index++) give(sorted[index] as Domain, index, false);
    return shares;
  }

  private countBesideExtra(): Float64Array {
    const { counts, leader, remainder } = this;
    const { tree, sliceDepth, sliceSize, wholeIn, looseIn } = counts;
    const beside = new Float64Array(tree.domains.length).fill(NO_ROOM);
    const ofLeader = leader && new DomainCounts(leader, this.rooms);
    for (const domain of tree.domains.toReversed()) {
      const { id, node, depth, parent } = domain;
      if (ofLeader && node >= 0 && ofLeader.looseIn(domain) > 0)
        beside[id] = this.podsBeside(leader, domain);
      const left = looseIn(domain) - remainder;
      if (!leader && depth === sliceDepth && left >= 0) beside[id] = left - (left % sliceSize);
      // A parent gives up only what the extra costs the child in which it costs least.
      const own = beside[id] ?? NO_ROOM;
      if (parent && own >= 0)
        beside[parent.id] = Math.max(
          beside[parent.id] ?? NO_ROOM,
          wholeIn(parent) - wholeIn(domain) + own,
        );
    }
    return beside;
  }

  private podsBeside(leader: PodSetDemand, leaf: Domain): number {
    let most = this.counts.looseIn(leaf);
    for (const room of this.rooms) {
      for (const [resource, amount] of this.demand.requests) {
        const left = (room.of(resource)[leaf.node] ?? 0) - (leader.requests.get(resource) ?? 0);
        most = Math.min(most, Math.floor(left / amount));
      }
    }
    return Math.max(0, most);
  }
}
