import type { Answer } from '../cache/kind-cache.js';
import type { Topics } from '../cache/topics.js';
import type { OutsideCall, Reading, Source } from '../decision/outside.js';
import { messageOf } from '../input/user-error.js';
import { sameJson } from '../objects/merge-patch.js';
import { sleep } from '../time/clock.js';
import { withDeadline } from '../time/deadline.js';
import type { Environment } from '../transport/environment.js';
import { outsideCall } from '../transport/outside.js';

interface Poll {
  reading?: Reading<unknown>;
  /** A decision waits for an answer asked for at or after this time. */
  wanted?: number;
  /** Aborted when the time of the next question may have changed. */
  pause: AbortController;
}

/**
 * Polls outside systems for decisions. Each question has its own loop, so a slow one delays no
 * other.
 */
export class Poller {
  private readonly polls = new Map<string, Poll>();

  constructor(
    private readonly environment: Environment,
    private readonly topics: Topics,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => this.polls.forEach(({ pause }) => pause.abort()));
  }

  /** Runs one call to a source, within its timeout. */
  call<T>({ timeoutMs }: Source<unknown>, work: (call: OutsideCall) => Promise<T>): Promise<T> {
    const { clock, dial, client: apiServer } = this.environment;
    return withDeadline(clock, timeoutMs, this.signal, (signal) =>
      work(outsideCall({ dial, apiServer }, signal)),
    );
  }

  read<Value>(
    source: Source<Value>,
    question: string,
    askedAfter?: number,
  ): Answer<Reading<Value> | undefined> {
    const topic = `source ${source.name} ${question}`;
    let poll = this.polls.get(topic);
    if (!poll) {
      poll = { pause: new AbortController() };
      this.polls.set(topic, poll);
      void this.keepAsking(topic, poll, source, question);
    }
    if (askedAfter !== undefined && askedAfter > (poll.reading?.askedAt ?? -Infinity)) {
      poll.wanted = Math.min(poll.wanted ?? Infinity, askedAfter);
      poll.pause.abort();
    }
    return { value: poll.reading as Reading<Value> | undefined, topic };
  }

  private async keepAsking(
    topic: string,
    poll: Poll,
    source: Source<unknown>,
    question: string,
  ): Promise<void> {
    const { clock } = this.environment;
    const signal = this.signal;
    do {
      const askedAt = clock.now();
      const previous = poll.reading?.ok ? poll.reading.answer : undefined;
      const reading = await this.call(source, (call) => source.ask(question, call, previous)).then(
        (answer): Reading<unknown> => ({ askedAt, ok: true, answer }),
        (error: unknown): Reading<unknown> => ({ askedAt, ok: false, error: messageOf(error) }),
      );
      const awaited = askedAt >= (poll.wanted ?? Infinity);
      const { sameSince, ...last } = poll.reading ?? {};
      const changed = !sameJson({ ...last, askedAt }, reading);
      // A decision compares `askedAt` with its own times, so it must hear if the clock went back.
      const isEarlier = askedAt < (poll.reading?.askedAt ?? -Infinity);
      poll.reading = { ...reading, sameSince: changed ? clock.now() : sameSince };
      if (awaited) poll.wanted = undefined;
      if (awaited || changed || isEarlier) this.topics.publish(topic, { reason: 'outside answer' });

      await this.rest(poll, source.intervalMs);
    } while (!signal.aborted && this.topics.isRead(topic));
    this.polls.delete(topic);
  }

  /**
   * Sleeps until the next poll is due, or until the time that a decision asked for if that is
   * sooner.
   */
  private async rest(poll: Poll, intervalMs: number): Promise<void> {
    const { clock } = this.environment;
    const signal = this.signal;
    const dueAt = clock.monotonic() + intervalMs;
    while (!signal.aborted) {
      const left = Math.min(dueAt - clock.monotonic(), (poll.wanted ?? Infinity) - clock.now());
      if (left <= 0) return;
      poll.pause = new AbortController();
      await sleep(clock, left, poll.pause.signal);
    }
  }
}
