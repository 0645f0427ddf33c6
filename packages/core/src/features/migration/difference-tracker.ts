import type { Difference } from './differences.js';

interface Entry {
  readonly state: string;
  readonly since: number;
  /** It has lasted, and has not ended since. */
  readonly stands: boolean;
}

const MAX_REMEMBERED = 50_000;

/** Gives true the first time that it meets a topic. Objects come and go, so it forgets the oldest. */
export function firstTimes(): (topic: string) => boolean {
  const met = new Set<string>();
  return (topic) => {
    if (met.has(topic)) return false;
    const [oldest = topic] = met;
    if (met.add(topic).size > MAX_REMEMBERED) met.delete(oldest);
    return true;
  };
}

/** One object's differences from pass to pass. It tells lag from difference. */
export class DifferenceTracker {
  private open = new Map<string, Entry>();

  constructor(private readonly graceMs: number) {}

  /** How many differences have lasted, and are still there. */
  get standing(): number {
    return [...this.open.values()].filter(({ stands }) => stands).length;
  }

  /** When the next one will have lasted. */
  get dueAt(): number {
    const young = [...this.open.values()].filter(({ stands }) => !stands);
    return young.reduce((due, { since }) => Math.min(due, since + this.graceMs), Infinity);
  }

  /** Takes all that differs now, and gives those that have just come to stand. */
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
