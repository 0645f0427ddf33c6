import { Buckets } from '../cache/buckets.js';
import { readId, type Read } from '../cache/live-reads.js';
import type { Use } from '../decision/controller.js';
import type { Wait } from '../decision/outcome.js';
import type { Reading, Source } from '../decision/outside.js';
import type { Index, ListQuery, NotInstalled, Refusal, View } from '../decision/view.js';
import { Event, Node } from '../objects/built-in-kinds.js';
import { kindId, resourceOf, type Kind } from '../objects/kind.js';
import type { KubeObject, ObjectName, SpecOf } from '../objects/object.js';
import { checkFieldsAreKept, projector } from '../objects/projection.js';
import { isSelected, type Selection } from '../objects/selectors.js';
import { Blocked, nameFor, queryFor } from '../runtime/fetcher.js';
import { randomText, systemRandom } from '../time/random.js';
import type { ReadCache } from './snapshot.js';

/** Ends a decision that needs something which the user may not read. */
export class Unreadable extends Error {}

/**
 * Past this many queries, a namespace's Events are listed once, since the server scans them all for
 * each query.
 */
const MAX_EVENT_QUERIES = 8;

const isEvent = (kind: Kind) => resourceOf(kind) === resourceOf(Event);

export interface OfflineContext {
  readonly snapshot: ReadCache;
  /** The operator's uses, so that the view hides what its selectors and projections would. */
  readonly uses: readonly Use[];
  readonly now: number;
}

/**
 * Answers to the reads that the API server cannot answer, as only a running operator knows them.
 */
export interface RuntimeAnswers extends Partial<Pick<View, 'refusal' | 'random'>> {
  readonly failedWrite?: Wait;
  readonly watchedSince?: number;
  readonly rateLimitedUntil?: number;
  poll(source: Source<unknown>, question: string): Reading<unknown> | undefined;
}

/**
 * The view for one try at a decision, with no watch behind it. A read that the snapshot lacks
 * returns nothing and is recorded in `missed`. The caller fetches those together, and tries again.
 */
export class OfflineView implements View {
  readonly missed = new Map<string, Read>();
  readonly reads: Read[] = [];
  readonly unseen = new Set<string>();
  /** The times asked about that have not come yet. */
  readonly timers = new Set<number>();
  /** The questions asked of outside systems, in order. */
  readonly questions: string[] = [];
  private readonly indexes = new Map<unknown, Buckets<KubeObject, unknown>>();
  private readonly eventQueries = new Set<string>();

  constructor(
    private readonly context: Omit<OfflineContext, 'snapshot'> & {
      readonly snapshot: Pick<ReadCache, 'peek' | 'notInstalled'>;
    },
    private readonly runtime: RuntimeAnswers,
  ) {}

  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): T | undefined {
    return this.read({ kind, name: nameFor(kind, name) })[0] as T | undefined;
  }

  spec<T extends KubeObject>(kind: Kind<T>, name: ObjectName): SpecOf<T> | undefined {
    const object: (KubeObject & { spec?: SpecOf<T> }) | undefined = this.get(kind, name);
    return object && (object.spec ?? ({} as SpecOf<T>));
  }

  list<T extends KubeObject>(kind: Kind<T>, asked?: ListQuery): readonly T[] {
    const query = queryFor(kind, asked);
    const isWidened =
      isEvent(kind) && this.eventQueries.add(JSON.stringify(query)).size > MAX_EVENT_QUERIES;
    if (!isWidened) return this.read({ kind, query }) as T[];
    const all = this.read({ kind, query: { ...query, fields: this.selectionOf(kind).fields } });
    return all.filter((event) => isSelected({ fields: query.fields }, event)) as T[];
  }

  bucket<T extends KubeObject, Bucket>(index: Index<T, Bucket>, key: string): Readonly<Bucket> {
    const buckets =
      this.indexes.get(index) ?? new Buckets<KubeObject, unknown>(0, index, this.list(index.kind));
    this.indexes.set(index, buckets);
    return buckets.get(key) as Bucket;
  }

  notInstalled(kind: Kind): NotInstalled | undefined {
    return this.context.snapshot.notInstalled(kind);
  }

  now(): number {
    return this.context.now;
  }

  reached(time: number): boolean {
    if (time > this.context.now && Number.isFinite(time)) this.timers.add(time);
    return time <= this.context.now;
  }

  random(length: number): string {
    return this.runtime.random?.(length) ?? randomText(systemRandom, length);
  }

  refusal(kind: Kind, name: ObjectName): Refusal | undefined {
    return this.runtime.refusal?.(kind, nameFor(kind, name));
  }

  failedWrite(): Wait | undefined {
    return this.runtime.failedWrite;
  }

  watchedSince(): number | undefined {
    return this.runtime.watchedSince;
  }

  rateLimitedUntil(): number | undefined {
    const { rateLimitedUntil: until } = this.runtime;
    return until === undefined || this.reached(until) ? undefined : until;
  }

  poll<Answer>(source: Source<Answer>, question: string): Reading<Answer> | undefined {
    this.questions.push(question);
    return this.runtime.poll(source, question) as Reading<Answer> | undefined;
  }

  private useOf(kind: Kind): Partial<Use> {
    return this.context.uses.find((use) => kindId(use.kind) === kindId(kind)) ?? {};
  }

  private selectionOf(kind: Kind): Selection {
    const { watch, fields } = this.useOf(kind);
    return { labels: watch === true ? undefined : watch, fields };
  }

  private read(read: Read): readonly KubeObject[] {
    const { kind } = read;
    const absent = this.notInstalled(kind);
    if (absent) throw new Blocked(absent);
    this.reads.push(read);
    const result = this.context.snapshot.peek(read);
    if (!result) this.missed.set(readId(read), read);
    if (result?.unseen === undefined) {
      const selection = this.selectionOf(kind);
      const found = result?.found.filter((object) => isSelected(selection, object)) ?? [];
      const { watch, project } = this.useOf(kind);
      if (!watch || !project) return found;
      if ('query' in read) checkFieldsAreKept(project, read.query.fields);
      return found.map(projector(project));
    }

    this.unseen.add(result.unseen);
    // Go on without Events and Nodes. They only add detail, and a user of one namespace often
    // cannot read them.
    if (isEvent(kind)) return [];
    if (kindId(kind) === kindId(Node) && 'name' in read) {
      return [{ kind: Node.kind, metadata: read.name } as KubeObject];
    }
    throw new Unreadable(result.unseen);
  }
}
