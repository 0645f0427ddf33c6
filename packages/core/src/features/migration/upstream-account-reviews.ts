import { messageOf } from '../../input/user-error.js';
import { sleep } from '../../time/clock.js';
import type { Environment } from '../../transport/environment.js';
import { hasUpstreamRights, type Review } from './upstream-rights.js';

/**
 * Shorter than upstream's operator takes to start, or to notice that it has been given its rights.
 */
const REVIEW_MS = 2000;

interface Entry {
  readonly review: Review;
  /** Whether the account counts as upstream's until the first review is answered. */
  readonly isPresumed: boolean;
  /** `unknown` if no review has been answered so far. */
  verdict?: 'upstream' | 'impostor' | 'unknown';
}

const keyOf = (review: Review) => JSON.stringify(review);
const holds = ({ verdict }: Entry) => verdict === 'upstream' || verdict === 'unknown';

/**
 * Keeps asking the API server whether each ServiceAccount has upstream's rights, which may change.
 */
export class UpstreamAccountReviews {
  private entries = new Map<string, Entry>();

  constructor(
    private readonly environment: Environment,
    private readonly signal: AbortSignal,
    private readonly onChange: () => void,
  ) {}

  counts(review: Review): boolean {
    const entry = this.entries.get(keyOf(review));
    return entry !== undefined && (entry.verdict ? holds(entry) : entry.isPresumed);
  }

  /**
   * Sets the reviews to keep, and resolves once the new ones are answered. Until its answer, a new
   * account counts only if we already stand by. Otherwise a stream of impostors could stop the
   * operator.
   */
  async follow(
    reviews: readonly Review[],
    { isFirstList }: { isFirstList: boolean },
  ): Promise<void> {
    const before = this.entries;
    const isPresumed = isFirstList || [...before.values()].some(holds);
    this.entries = new Map(
      reviews.map((review) => [keyOf(review), before.get(keyOf(review)) ?? { review, isPresumed }]),
    );
    const added = [...this.entries].filter(([key]) => !before.has(key));
    await Promise.all(added.map(([, entry]) => this.ask(entry)));
  }

  /** Repeats the reviews one at a time, so that many accounts cause no burst of requests. */
  async keepAsking(): Promise<void> {
    const { signal } = this;
    while (!signal.aborted) {
      await sleep(this.environment.clock, REVIEW_MS, signal);
      for (const entry of this.entries.values()) if (entry.verdict) await this.ask(entry);
    }
  }

  private async ask(entry: Entry): Promise<void> {
    if (this.signal.aborted) return;
    const { signal } = this;
    const { client, logger } = this.environment;
    const { review, verdict: was } = entry;
    const { namespace, name } = review.account;
    const who = `ServiceAccount ${namespace}/${name}`;
    try {
      const prompt = client.with({ timeoutMs: REVIEW_MS, rateLimit: undefined });
      entry.verdict = (await hasUpstreamRights(prompt, review)) ? 'upstream' : 'impostor';
      if (entry.verdict === 'impostor' && was !== 'impostor')
        logger.info(`ignoring the Pods of ${who}: they have upstream's labels, but not its rights`);
    } catch (error) {
      if (was || signal.aborted) return;
      entry.verdict = 'unknown';
      logger.warn(
        `taking ${who} for upstream's, as its rights cannot be read: ${messageOf(error)}`,
      );
    }
    if (entry.verdict !== was && !signal.aborted) this.onChange();
  }
}
