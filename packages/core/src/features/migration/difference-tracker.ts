import type { Difference } from './differences.js';

interface Entry {
  readonly state: string;
  readonly since: number;
  /** Set once the difference has outlasted the grace period, until it ends. */
  readonly stands: boolean;
}

const MAX_REMEMBERED = 50_000;

/**
 * Makes a function that returns true the first time that it sees a topic. It forgets the oldest, to
 * bound its memory.
 */
export function firstTimes(): (topic: string) => boolean {
  const met = new Set<string>();
  return (topic) => {
    if (met.has(topic)) return false;
    const [oldest = topic] = met;
    if (met.add(topic).size > MAX_REMEMBERED) met.delete(oldest);
    return true;
  };
}

/**
 * Tracks one object's differences between passes, to tell a real one from upstream being a little
 * behind.
 */
export class DifferenceTracker {
  private open = new Map<string, Entry>();

  constructor(private readonly graceMs: number) {}

  /** How many current differences have outlasted the grace period. */
  get standing(): number {
    return [...this.open.values()].filter(({ stands }) => stands).length;
  }

  /** When the next difference will outlast the grace period. */
  get dueAt(): number {
    const young = [...this.open.values()].filter(({ stands }) => !stands);
    return young.reduce((due, { since }) => Math.min(due, since + this.graceMs), Infinity);
  }

  /** Takes all current differences, and returns those that have just outlasted the grace period. */
  enter(differences: readonly Difference[], now: number): Difference[] {
    const before = this.open;
    this.open = new Map(
      differences.map(({ topic, state }) => {
        const known = before.get(topic);
        const since = known?.state === state ? known.since : now;
        const stands = known?.stands === true || now - since >= this.graceMs;
        return [topic, { state, since, stands }];
      }),
    );
    return differences.filter(
      ({ topic }) => this.open.get(topic)?.stands && !before.get(topic)?.stands,
    );
  }
}
