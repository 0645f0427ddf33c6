import { ONE, type Amounts } from '@headway-k8s/core';
import type { Member } from './cohort-node.js';
import { amountAt, enter, excess, resourceIn } from './flavor-resource.js';
import { Books } from './usage-tree.js';

/** The fraction `borrowed / of`, over `weight`. */
export interface Share {
  readonly borrowed: bigint;
  readonly of: bigint;
  readonly weight: bigint;
}

const NOTHING: Share = { borrowed: 0n, of: 1n, weight: ONE };

const capacities = new WeakMap<Member, Amounts>();

/** The most that a cohort could ever have of each resource, over all flavors. */
function capacityOf(cohort: Member): Amounts {
  const known = capacities.get(cohort);
  if (known) return known;
  const capacity = new Map<string, bigint>();
  const idle = new Books();
  for (const cell of new Set(cohort.path.flatMap(({ quota }) => [...quota.keys()]))) {
    enter(capacity, resourceIn(cell), idle.available(cohort, cell));
  }
  capacities.set(cohort, capacity);
  return capacity;
}

/** The largest part of any one resource that a member borrows from its cohort. */
export function shareOf(member: Member, books: Books): Share {
  if (!member.parent) return NOTHING;
  const byResource = new Map<string, bigint>();
  for (const [cell, used] of books.usage(member)) {
    enter(byResource, resourceIn(cell), excess(used, amountAt(member.quota, cell)));
  }
  let share = NOTHING;
  for (const [resource, borrowed] of byResource) {
    const of = capacityOf(member.parent).get(resource);
    if (of && borrowed * share.of > share.borrowed * of) {
      share = { borrowed, of, weight: member.limits.weight };
    }
  }
  return share;
}

/** Borrowing with no weight is above every other share. Two such go by what they borrow. */
export function compareShares(a: Share, b: Share): number {
  const [weightA, weightB] = a.weight + b.weight === 0n ? [1n, 1n] : [a.weight, b.weight];
  if (weightA === 0n || weightB === 0n) return weightA === 0n ? 1 : -1;
  return Math.sign(Number(a.borrowed * b.of * weightB - b.borrowed * a.of * weightA));
}

/** In thousandths, rounded up. */
export function weightedShare({ borrowed, of, weight }: Share): number {
  if (weight === 0n) return Number.MAX_SAFE_INTEGER;
  const divisor = of * weight;
  const share = (1000n * ONE * borrowed + divisor - 1n) / divisor;
  return Math.min(Number(share), Number.MAX_SAFE_INTEGER);
}

/**
 * Plays entries off from the queues up. In each cohort, the winner of each member is scored for
 * that member, and the one that `compare` puts first goes on.
 */
export function tournament<Entry extends { readonly member: Member }, Score>(
  entries: readonly Entry[],
  score: (entry: Entry, side: Member) => Score,
  compare: (a: Score, b: Score) => number,
  depth = 0,
): Entry | undefined {
  if (entries.length < 2) return entries[0];
  const sides = new Map<Member, Entry[]>();
  for (const entry of entries) {
    const side = entry.member.path[depth] ?? entry.member;
    if (!sides.get(side)?.push(entry)) sides.set(side, [entry]);
  }
  let best: { entry: Entry; score: Score } | undefined;
  for (const [side, below] of sides) {
    const entry = tournament(below, score, compare, depth + 1);
    if (!entry || sides.size === 1) return entry;
    const scored = { entry, score: score(entry, side) };
    if (!best || compare(scored.score, best.score) < 0) best = scored;
  }
  return best?.entry;
}
