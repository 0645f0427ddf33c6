/** The body of a response that comes in parts. */
export class Stream implements AsyncIterable<string> {
  private text = '';
  private ending: { readonly error?: Error } | undefined;
  private wake: (() => void) | undefined;

  static of(text: string): Stream {
    const stream = new Stream();
    stream.push(text);
    stream.end();
    return stream;
  }

  push(text: string): void {
    if (!this.ending) this.text += text;
    this.wake?.();
  }

  end(error?: Error): void {
    this.ending ??= { error };
    this.wake?.();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<string> {
    for (;;) {
      const { text, ending } = this;
      this.text = '';
      if (text) yield text;
      else if (ending?.error) throw ending.error;
      else if (ending) return;
      else await new Promise<void>((resolve) => (this.wake = resolve));
    }
  }
}
