import type { Caches } from '../cache/caches.js';
import type { Answer, KindCache } from '../cache/kind-cache.js';
import { readId, type Read } from '../cache/live-reads.js';
import type { Wait } from '../decision/outcome.js';
import type { Reading, Source } from '../decision/outside.js';
import type { RateLimitedAction } from '../decision/plan.js';
import type { Index, ListQuery, NotInstalled, Refusal, View } from '../decision/view.js';
import { resourceOf, type Kind } from '../objects/kind.js';
import type { KubeObject, ObjectName, SpecOf } from '../objects/object.js';
import { randomText } from '../time/random.js';
import type { Environment } from '../transport/environment.js';
import type { Refusals } from '../writer/refusals.js';
import { Blocked, nameFor, queryFor, type Fetcher } from './fetcher.js';
import type { Poller } from './poller.js';
import type { RateLimiter } from './rate-limiter.js';

export interface ViewSources extends Environment {
  readonly caches: Caches;
  readonly poller: Poller;
  readonly refusals: Refusals;
  /** Only a leader has one, as only a leader writes. */
  readonly rateLimiter?: RateLimiter;
}

/** What a leader remembers of one object from its earlier passes. */
export interface ObjectHistory {
  readonly watchedSince: number;
  readonly failedWrite: Wait | undefined;
}

const UNAVAILABLE = {
  syncing: 'CacheNotSynced',
  failing: 'CacheNotSynced',
  forbidden: 'Forbidden',
} as const;

/**
 * How long decisions wait for a hint's first list. Otherwise each restart would briefly change the
 * reason of a wait that rests on a hint.
 */
const FIRST_HINTS_MS = 5000;

/** The view for one try at a decision. It records every read and time, to set the wake-ups from. */
export class TrackedView implements View {
  readonly topics = new Set<string>();
  /** The reads that a cache answered, in case they must be repeated against the API server. */
  readonly reads: Read[] = [];
  /** The kinds that were read through an index. Confirming one takes a list of the whole kind. */
  readonly indexed = new Set<Kind>();
  /** The earliest future time that the decision asked about. */
  wakeAt = Infinity;
  /**
   * How soon a read that could not be answered is worth repeating, although nothing has changed.
   */
  recheckInMs = Infinity;
  hasReadFailedWrite = false;
  private readonly time: number;

  constructor(
    private readonly sources: ViewSources,
    private readonly fetcher: Fetcher,
    private readonly history?: ObjectHistory,
  ) {
    this.time = sources.clock.now();
  }

  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): T | undefined {
    return this.lookUp(kind, nameFor(kind, name), 'object');
  }

  spec<T extends KubeObject>(kind: Kind<T>, name: ObjectName): SpecOf<T> | undefined {
    const object: (KubeObject & { spec?: SpecOf<T> }) | undefined = this.lookUp(
      kind,
      nameFor(kind, name),
      'spec',
    );
    // An object such as a ResourceFlavor may exist and have no spec.
    return object && (object.spec ?? ({} as SpecOf<T>));
  }

  list<T extends KubeObject>(kind: Kind<T>, asked?: ListQuery): readonly T[] {
    const query = queryFor(kind, asked);
    const cache = this.fetcher.cacheFor(kind, query.namespace);
    if (!cache) return this.fetcher.list(kind, query);
    if (!cache.isHint) this.reads.push({ kind, query });
    return this.fetcher.whole(cache, this.take(this.ready(cache).list(query)));
  }

  bucket<T extends KubeObject, Bucket>(index: Index<T, Bucket>, key: string): Readonly<Bucket> {
    this.indexed.add(index.kind);
    const cache = this.watched(index.kind);
    cache.keepAll();
    this.ready(cache);
    if (cache.placeholders > 0) {
      const message = `${resourceOf(index.kind)} are being listed again`;
      throw new Blocked({ reason: 'CacheNotSynced', message });
    }
    return this.take(cache.bucket(index, key));
  }

  notInstalled(kind: Kind): NotInstalled | undefined {
    const cache = this.watched(kind);
    const { availability } = cache;
    this.topics.add(cache.id);
    if (availability.state === 'notInstalled')
      return { reason: availability.reason, message: availability.message };
    this.ready(cache);
    return undefined;
  }

  now(): number {
    return this.time;
  }

  reached(time: number): boolean {
    if (Number.isNaN(time)) throw new Error('a decision asked about a time that is not a number');
    if (time > this.time) this.wakeAt = Math.min(this.wakeAt, time);
    return time <= this.time;
  }

  random(length: number): string {
    return randomText(this.sources.random, length);
  }

  refusal(kind: Kind, name: ObjectName): Refusal | undefined {
    return this.take(this.sources.refusals.read(kind, nameFor(kind, name)));
  }

  failedWrite(): Wait | undefined {
    this.hasReadFailedWrite = true;
    return this.history?.failedWrite;
  }

  watchedSince(): number | undefined {
    return this.history?.watchedSince;
  }

  rateLimitedUntil(action: RateLimitedAction): number | undefined {
    const answer = this.sources.rateLimiter?.read(action, this.time);
    const until = answer && this.take(answer);
    if (until !== undefined) this.reached(until);
    return until;
  }

  poll<Value>(
    source: Source<Value>,
    question: string,
    options: { askedAfter?: number } = {},
  ): Reading<Value> | undefined {
    return this.take(this.sources.poller.read(source, question, options.askedAfter));
  }

  /** Every read, for a plan that must be confirmed. */
  allReads(): Map<string, Read> {
    const wholeKinds = [...this.indexed].map((kind) => ({ kind, query: {} }));
    return new Map([...this.reads, ...wholeKinds].map((read) => [readId(read), read]));
  }

  private lookUp<T extends KubeObject>(
    kind: Kind<T>,
    name: ObjectName,
    part: 'object' | 'spec',
  ): T | undefined {
    const cache = this.fetcher.cacheFor(kind, name.namespace);
    if (!cache) return this.fetcher.get(kind, name);
    if (!cache.isHint) this.reads.push({ kind, name });
    const object = this.take(this.ready(cache).get(name, part));
    return object && this.fetcher.whole(cache, [object])[0];
  }

  private watched<T extends KubeObject>(kind: Kind<T>): KindCache<T> {
    const cache = this.sources.caches.of(kind);
    if (!cache) throw new Error(`${resourceOf(kind)} must be declared with "watch" for this read`);
    return cache;
  }

  private ready<T extends KubeObject>(cache: KindCache<T>): KindCache<T> {
    const { availability } = cache;
    this.topics.add(cache.id);
    if (availability.state === 'ready') return cache;
    this.sources.caches.demand(cache as unknown as KindCache);
    if (cache.isHint) {
      const leftMs = availability.state === 'syncing' ? FIRST_HINTS_MS - cache.ageMs : 0;
      if (leftMs <= 0) return cache;
      this.recheckInMs = leftMs;
    }
    const reason =
      availability.state === 'notInstalled' ? availability.reason : UNAVAILABLE[availability.state];
    throw new Blocked({ reason, message: availability.message });
  }

  private take<Value>({ value, topic }: Answer<Value>): Value {
    this.topics.add(topic);
    return value;
  }
}
