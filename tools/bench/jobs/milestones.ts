/**
 * - `started`: all its Pods exist; for a JobSet its Jobs; a queued Job is no longer suspended.
 * - `ended`: the last of those is seen to have ended.
 * - `finished`: the operator has said so.
 */
export type Milestone = 'started' | 'ended' | 'finished';

/** When a watch first showed each job at each milestone. */
export class Milestones {
  private readonly times = new Map<string, number>();
  private readonly waiting = new Map<string, (time: number) => void>();

  /** Gives whether this is news. */
  reach(job: string, milestone: Milestone) {
    const key = `${milestone} ${job}`;
    if (this.times.has(key)) return false;
    this.times.set(key, performance.now());
    this.waiting.get(key)?.(this.times.get(key));
    this.waiting.delete(key);
    return true;
  }

  async of(job: string, milestone: Milestone) {
    const key = `${milestone} ${job}`;
    return this.times.get(key) ?? new Promise<number>((resolve) => this.waiting.set(key, resolve));
  }

  async lastOf(jobs: readonly string[], milestone: Milestone) {
    let last = 0;
    for (const job of jobs) last = Math.max(last, await this.of(job, milestone));
    return last;
  }
}
