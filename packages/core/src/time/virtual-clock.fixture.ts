const settle = () => new Promise((resolve) => setImmediate(resolve));

/** Time that moves only when a test says so. */
export class VirtualClock {
  elapsed = 0;
  wallOffset = Date.parse('2030-01-01T00:00:00Z');
  timers = new Set<{ due: number; callback: () => void }>();

  now = () => this.wallOffset + this.elapsed;
  monotonic = () => this.elapsed;

  after = (ms: number, callback: () => void) => {
    const timer = { due: this.elapsed + Math.max(ms, 0), callback };
    this.timers.add(timer);
    return () => void this.timers.delete(timer);
  };

  /** Runs each timer at its own time, and all the promises that it sets off. */
  async advance(ms = 0) {
    const end = this.elapsed + ms;
    for (let fired = 0; ; fired++) {
      if (fired > 100_000) throw new Error('timers are spinning');
      await settle();
      const [next] = [...this.timers].filter(({ due }) => due <= end).sort((a, b) => a.due - b.due);
      if (!next) break;
      this.timers.delete(next);
      this.elapsed = Math.max(this.elapsed, next.due);
      next.callback();
    }
    this.elapsed = end;
  }
}
