import { ONE, type Amounts } from '@headway-k8s/core';
import { Capacity } from './capacity.js';
import type { CohortNode } from './cohort-node.js';
import { addAmount, amountAt, excess, resourceIn } from './flavor-resource.js';

/** A dominant resource share (Kueue's `DRS`): the fraction `borrowed / of`, divided by `weight`. */
export interface Share {
  readonly borrowed: bigint;
  readonly of: bigint;
  readonly weight: bigint;
}

const NO_SHARE: Share = { borrowed: 0n, of: 1n, weight: ONE };

const potentials = new WeakMap<CohortNode, Amounts>();

/** The most that a cohort could ever have of each resource, over all flavors. */
function potentialAvailable(cohort: CohortNode): Amounts {
  const known = potentials.get(cohort);
  if (known) return known;
  const potential = new Map<string, bigint>();
  const idle = new Capacity().quota;
  for (const fr of new Set(cohort.path.flatMap(({ subtreeQuota }) => [...subtreeQuota.keys()]))) {
    addAmount(potential, resourceIn(fr), idle.available(cohort, fr));
  }
  potentials.set(cohort, potential);
  return potential;
}

/** The largest part of any one resource that a node borrows from its cohort. */
export function shareOf(node: CohortNode, { quota }: Capacity): Share {
  if (!node.parent) return NO_SHARE;
  const byResource = new Map<string, bigint>();
  for (const [fr, used] of quota.used(node)) {
    addAmount(byResource, resourceIn(fr), excess(used, amountAt(node.subtreeQuota, fr)));
  }
  let share = NO_SHARE;
  for (const [resource, borrowed] of byResource) {
    const of = potentialAvailable(node.parent).get(resource);
    if (of && borrowed * share.of > share.borrowed * of) {
      share = { borrowed, of, weight: node.quotas.weight };
    }
  }
  return share;
}

/**
 * A borrower with a weight of 0 is above every other share. Two of those compare by what they
 * borrow.
 */
export function compareShares(a: Share, b: Share): number {
  const areWeightless = a.weight + b.weight === 0n;
  const weightA = areWeightless ? 1n : a.weight;
  const weightB = areWeightless ? 1n : b.weight;
  if (weightA === 0n || weightB === 0n) return weightA === 0n ? 1 : -1;
  return Math.sign(Number(a.borrowed * b.of * weightB - b.borrowed * a.of * weightA));
}

/** A share as the status shows it: in thousandths, rounded up. */
export function weightedShare({ borrowed, of, weight }: Share): number {
  if (weight === 0n) return Number.MAX_SAFE_INTEGER;
  const divisor = of * weight;
  const share = (1000n * ONE * borrowed + divisor - 1n) / divisor;
  return Math.min(Number(share), Number.MAX_SAFE_INTEGER);
}

/**
 * Picks one entry, from the queues up to the root. In each cohort, the winner of each child's
 * subtree is scored for that subtree, and the one that `compare` puts first goes on.
 */
export function tournament<Entry extends { readonly node: CohortNode }, Score>(
  entries: readonly Entry[],
  score: (entry: Entry, subtree: CohortNode) => Score,
  compare: (a: Score, b: Score) => number,
  depth = 0,
): Entry | undefined {
  if (entries.length < 2) return entries[0];
  const subtrees = new Map<CohortNode, Entry[]>();
  for (const entry of entries) {
    const subtree = entry.node.path[depth] ?? entry.node;
    if (!subtrees.get(subtree)?.push(entry)) subtrees.set(subtree, [entry]);
  }
  let best: { entry: Entry; score: Score } | undefined;
  for (const [subtree, below] of subtrees) {
    const entry = tournament(below, score, compare, depth + 1);
    if (!entry || subtrees.size === 1) return entry;
    const scored = { entry, score: score(entry, subtree) };
    if (!best || compare(scored.score, best.score) < 0) best = scored;
  }
  return best?.entry;
}
