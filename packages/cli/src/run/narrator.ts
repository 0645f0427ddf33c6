import { publishedWaits } from '@headway-k8s/core';
import { resultOfAny } from '@headway-k8s/inspect';
import type { Say } from '../terminal/screen.js';
import { factsOf, mishapsOf, POD_COUNTS, type Mishap } from './account.js';
import type { Sighting } from './observer.js';

const MAX_PER_SORT = 3;
const COUNTS_EVERY_MS = 1000;
/** A wait has an Event and an annotation, and either may be seen first. */
const ANNOTATION_LAG_MS = 2000;

/** Tells one job's story: each fact when it becomes true, and nothing twice. */
export class Narrator {
  private told = new Map<string, string>();
  private readonly mishaps = new Map<string, Set<string>>();
  private readonly waitReasons = new Set<string>();
  private readonly heldUntil = new Map<string, number>();
  private countsDueAt = 0;

  constructor(private readonly say: Say) {}

  tell(sighting: Sighting, now = Date.now()): void {
    for (const { reason } of publishedWaits(sighting.job)) this.waitReasons.add(reason);
    const isOver = sighting.isGone || !!resultOfAny(sighting.job);
    for (const { sort, text } of mishapsOf(sighting).filter((one) =>
      this.isDue(one, now, isOver),
    )) {
      const seen = this.mishaps.get(sort) ?? new Set();
      if (seen.has(text) || seen.size > MAX_PER_SORT) continue;
      this.mishaps.set(sort, seen.add(text));
      this.say(
        seen.size > MAX_PER_SORT ? `more of the same (${sort}) are not shown` : text,
        'waiting',
      );
    }

    const told = new Map<string, string>();
    for (const { topic, text, tone, isRepeat } of factsOf(sighting)) {
      const before = this.told.get(topic);
      const isDue = text !== before && (topic !== POD_COUNTS || now >= this.countsDueAt);
      if (isDue && !isRepeat) this.say(text, tone);
      if (isDue && topic === POD_COUNTS) this.countsDueAt = now + COUNTS_EVERY_MS;
      told.set(topic, isDue ? text : (before ?? ''));
    }
    this.told = told;
  }

  private isDue({ ownReason }: Mishap, now: number, isOver: boolean): boolean {
    if (ownReason === undefined) return true;
    if (this.waitReasons.has(ownReason)) return false;
    const dueAt = this.heldUntil.get(ownReason) ?? now + ANNOTATION_LAG_MS;
    this.heldUntil.set(ownReason, dueAt);
    return isOver || now >= dueAt;
  }
}
