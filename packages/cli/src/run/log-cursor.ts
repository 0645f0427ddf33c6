/** A place in a container's timestamped log, so that reading it again repeats no line. */
export class LogCursor {
  private time = '';
  /** How many lines of that very time have been passed. */
  private ties = 0;

  /** For `sinceTime`, which counts whole seconds. */
  get since(): string | undefined {
    return this.time ? this.time.replace(/\.\d+/, '') : undefined;
  }

  /** The lines of one response that are new, without their times. */
  async *unseen(lines: AsyncIterable<string> | Iterable<string>): AsyncGenerator<string> {
    const start = { time: this.time, ties: this.ties };
    let isCaughtUp = false;
    for await (const line of lines) {
      const [stamp = '', time = ''] = /^(\d{4}-\d\d-\d\dT\S+) /.exec(line) ?? [];
      if (!isCaughtUp && time) {
        if (time < start.time || (time === start.time && start.ties-- > 0)) continue;
        // From here on nothing is dropped, though two streams' times may be out of order.
        isCaughtUp = true;
      }
      if (time === this.time) this.ties++;
      else if (time > this.time) [this.time, this.ties] = [time, 1];
      yield line.slice(stamp.length);
    }
  }
}
