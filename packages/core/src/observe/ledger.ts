import type { Difference } from './differences.js';

interface Entry {
  readonly state: string;
  readonly since: number;
  /** It has lasted, and has not ended since. */
  readonly stands: boolean;
}

/** One ClusterQueue outlives any number of Workloads, so the oldest topics are forgotten. */
const MOST_TOLD = 2000;

/** One object's differences from pass to pass. It tells lag from difference, and tells each once. */
export class Ledger {
  private open = new Map<string, Entry>();
  private readonly told = new Set<string>();

  constructor(private readonly patienceMs: number) {}

  /** How many differences have lasted, and are still there. */
  get standing(): number {
    return [...this.open.values()].filter(({ stands }) => stands).length;
  }

  /** When the next one will have lasted. */
  get dueAt(): number {
    const young = [...this.open.values()].filter(({ stands }) => !stands);
    return young.reduce((due, { since }) => Math.min(due, since + this.patienceMs), Infinity);
  }

  /** Takes all that differs now, and gives what is to be told. */
  enter(differences: readonly Difference[], now: number): Difference[] {
    this.open = new Map(
      differences.map(({ topic, state }) => {
        const known = this.open.get(topic);
        const since = known?.state === state ? known.since : now;
        const stands = known?.stands === true || now - since >= this.patienceMs;
        return [topic, { state, since, stands }];
      }),
    );
    const news = differences.filter(
      ({ topic }) => this.open.get(topic)?.stands && !this.told.has(topic),
    );
    for (const { topic } of news) this.told.add(topic);
    for (const topic of this.told) {
      if (this.told.size <= MOST_TOLD) break;
      if (!this.open.has(topic)) this.told.delete(topic);
    }
    return news;
  }
}
