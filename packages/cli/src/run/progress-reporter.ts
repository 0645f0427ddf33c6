import { publishedWaits } from '@headway-k8s/core';
import { resultOfAny } from '@headway-k8s/inspect';
import type { Say } from '../terminal/screen.js';
import { factsOf, occurrencesOf, POD_COUNTS, type Occurrence } from './facts.js';
import type { ObservedJob } from './observer.js';

const MAX_PER_SORT = 3;
const COUNTS_EVERY_MS = 1000;
/** A wait has an Event and an annotation, and either may be seen first. */
const ANNOTATION_LAG_MS = 2000;

/** Prints one job's progress: each fact when it becomes true, and nothing twice. */
export class ProgressReporter {
  private told = new Map<string, string>();
  private readonly occurrences = new Map<string, Set<string>>();
  private readonly waitReasons = new Set<string>();
  private readonly heldUntil = new Map<string, number>();
  private countsDueAt = 0;

  constructor(private readonly say: Say) {}

  tell(observed: ObservedJob, now = Date.now()): void {
    for (const { reason } of publishedWaits(observed.job)) this.waitReasons.add(reason);
    const isOver = observed.isGone || !!resultOfAny(observed.job);
    for (const { sort, text } of occurrencesOf(observed).filter((one) =>
      this.isDue(one, now, isOver),
    )) {
      const seen = this.occurrences.get(sort) ?? new Set();
      if (seen.has(text) || seen.size > MAX_PER_SORT) continue;
      this.occurrences.set(sort, seen.add(text));
      this.say(
        seen.size > MAX_PER_SORT ? `more of the same (${sort}) are not shown` : text,
        'waiting',
      );
    }

    const told = new Map<string, string>();
    for (const { topic, text, tone, isRepeat } of factsOf(observed)) {
      const before = this.told.get(topic);
      const isDue = text !== before && (topic !== POD_COUNTS || now >= this.countsDueAt);
      if (isDue && !isRepeat) this.say(text, tone);
      if (isDue && topic === POD_COUNTS) this.countsDueAt = now + COUNTS_EVERY_MS;
      told.set(topic, isDue ? text : (before ?? ''));
    }
    this.told = told;
  }

  private isDue({ ownReason }: Occurrence, now: number, isOver: boolean): boolean {
    if (ownReason === undefined) return true;
    if (this.waitReasons.has(ownReason)) return false;
    const dueAt = this.heldUntil.get(ownReason) ?? now + ANNOTATION_LAG_MS;
    this.heldUntil.set(ownReason, dueAt);
    return isOver || now >= dueAt;
  }
}
