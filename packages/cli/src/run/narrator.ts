import type { Say } from '../terminal/screen.js';
import { factsOf, mishapsOf, POD_COUNTS } from './account.js';
import type { Sighting } from './observer.js';

const MOST_OF_A_SORT = 3;
const COUNTS_EVERY_MS = 1000;

/** Tells one job's story: each fact when it becomes true, and nothing twice. */
export class Narrator {
  private told = new Map<string, string>();
  private readonly mishaps = new Map<string, Set<string>>();
  private countsDueAt = 0;

  constructor(private readonly say: Say) {}

  tell(sighting: Sighting, now = Date.now()): void {
    for (const { sort, text } of mishapsOf(sighting)) {
      const seen = this.mishaps.get(sort) ?? new Set();
      if (seen.has(text) || seen.size > MOST_OF_A_SORT) continue;
      this.mishaps.set(sort, seen.add(text));
      this.say(
        seen.size > MOST_OF_A_SORT ? `more of the same (${sort}) are not shown` : text,
        'waiting',
      );
    }

    const told = new Map<string, string>();
    for (const { topic, text, tone } of factsOf(sighting)) {
      const before = this.told.get(topic);
      const isDue = text !== before && (topic !== POD_COUNTS || now >= this.countsDueAt);
      if (isDue) this.say(text, tone);
      if (isDue && topic === POD_COUNTS) this.countsDueAt = now + COUNTS_EVERY_MS;
      told.set(topic, isDue ? text : (before ?? ''));
    }
    this.told = told;
  }
}
