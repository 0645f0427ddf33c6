/** The time is empty if the line has none. */
export function splitStamp(line: string) {
  const [stamp = '', time = ''] = /^(\d{4}-\d\d-\d\dT\S+) /.exec(line) ?? [];
  return { time, text: line.slice(stamp.length) };
}

/** A place in a container's timestamped log, so that reading it again repeats no line. */
export class LogCursor {
  private time = '';
  /** How many lines of that very time have been passed. */
  private ties = 0;

  /** A cursor past every line with this timestamp, given as the log writes it. */
  static after(time: string): LogCursor {
    return Object.assign(new LogCursor(), { time, ties: Infinity });
  }

  /** A cursor at the start of this second, or by default at the start of the log. */
  static from(second = ''): LogCursor {
    return Object.assign(new LogCursor(), { time: second.replace('Z', '.000000000Z') });
  }

  /** For `sinceTime`, which counts whole seconds. */
  get since(): string | undefined {
    return this.time ? this.time.replace(/\.\d+/, '') : undefined;
  }

  /** The lines of one response that are new. */
  async *unseen(
    lines: AsyncIterable<string> | Iterable<string>,
  ): AsyncGenerator<{ time: string; text: string }> {
    const start = { time: this.time, ties: this.ties };
    let isCaughtUp = false;
    for await (const line of lines) {
      const { time, text } = splitStamp(line);
      if (!isCaughtUp && time) {
        if (time < start.time || (time === start.time && start.ties-- > 0)) continue;
        // From here on nothing is dropped, though two streams' times may be out of order.
        isCaughtUp = true;
      }
      if (time === this.time) this.ties++;
      else if (time > this.time) {
        this.time = time;
        this.ties = 1;
      }
      yield { time, text };
    }
  }
}
