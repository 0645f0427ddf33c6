import type { Use } from '../decision/controller.js';
import type { Index, ListQuery } from '../decision/view.js';
import { kindId, resourceOf, type Kind } from '../objects/kind.js';
import { keyOf, type KubeObject, type ObjectName } from '../objects/object.js';
import {
  checkFieldsAreKept,
  projector,
  sameButForVersion,
  type Projection,
} from '../objects/projection.js';
import { isSelected, type Selection } from '../objects/selectors.js';
import type { Priority } from '../queue/work-queue.js';
import { sharedAbort } from '../time/clock.js';
import type { Environment } from '../transport/environment.js';
import { Buckets, narrowing } from './buckets.js';
import type { ByteBudget } from './byte-budget.js';
import { LargeObjects } from './large-objects.js';
import { listLive, type Read } from './live-reads.js';
import { isPlaceholder } from './placeholder.js';
import { RecentObjects } from './recent-objects.js';
import { Reflector, type Availability } from './reflector.js';
import { Store, type Change } from './store.js';
import type { Topics } from './topics.js';

/** An answer, and the topic on which a change to it is published. */
export interface Answer<Value> {
  readonly value: Value;
  readonly topic: string;
}

function sameSpec(before: KubeObject | undefined, after: KubeObject | undefined): boolean {
  const was = before?.metadata;
  const is = after?.metadata;
  return was?.generation !== undefined && was.generation === is?.generation && was.uid === is.uid;
}

/** One watched kind: its objects and indexes, and the topics that their changes wake. */
export class KindCache<T extends KubeObject = KubeObject> {
  readonly store: Store<T>;
  /** The kind's ID, which is also the topic for changes in its availability. */
  readonly id: string;
  /** Whether decisions go on when this kind cannot be listed. */
  readonly isHint: boolean;
  /** Set if only some fields of each object are kept. */
  readonly projection: Projection | undefined;
  /** Set by the controller of this kind, to hear of every object. */
  onChange?: (change: Change<T>, priority: Priority) => void;
  private readonly topics: Topics;
  private readonly reflector: Reflector<T>;
  private readonly large: LargeObjects<T>;
  private readonly indexes = new Map<Index<T, unknown>, Buckets<T, unknown>>();
  private readonly queryIndexes = new Map<string, Index<T, T[]>>();
  private indexesMade = 0;
  private aborter = sharedAbort();
  private running = Promise.resolve();

  constructor(
    readonly kind: Kind<T>,
    readonly selection: Selection,
    { hint, project, keeps }: Pick<Use, 'hint' | 'project' | 'keeps'>,
    { topics, budget }: { readonly topics: Topics; readonly budget: ByteBudget },
    private readonly environment: Environment,
  ) {
    this.id = kindId(kind);
    this.topics = topics;
    this.isHint = hint !== undefined;
    this.projection = hint ? undefined : project;
    this.large = new LargeObjects(budget);
    this.store = new Store(kind, selection, (change) => this.changed(change), {
      project: (hint as ((object: T) => T) | undefined) ?? (project && projector(project)),
      keeps,
      retention: hint ? new RecentObjects() : this.large,
    });
    this.reflector = new Reflector({
      ...environment,
      kind,
      selection,
      store: this.store,
      onAvailability: (availability) => {
        const level = ['forbidden', 'failing'].includes(availability.state) ? 'warn' : 'info';
        environment.logger[level](
          'message' in availability ? availability.message : `watching ${resourceOf(kind)}`,
        );
        topics.publish(this.id, { reason: 'dependency changed', priority: 'backlog' });
      },
    });
  }

  get availability(): Availability {
    return this.reflector.availability;
  }

  get placeholders(): number {
    return this.large.placeholders;
  }

  get ageMs(): number {
    return this.environment.clock.monotonic() - this.reflector.heardAt;
  }

  /** Lists afresh. Until that list is in, the kind is `syncing`. */
  async start(): Promise<void> {
    const stopped = this.stop();
    const { signal } = (this.aborter = sharedAbort());
    this.running = stopped.then(() => (signal.aborted ? undefined : this.reflector.run(signal)));
    await stopped;
  }

  /** Stops making placeholders for this kind, and lists it again if any were made. */
  keepAll(): void {
    if (this.large.keepAll()) void this.start();
  }

  stop(): Promise<void> {
    this.aborter.abort();
    return this.running;
  }

  covers(namespace: string | undefined): boolean {
    return [undefined, this.selection.namespace ?? namespace].includes(namespace);
  }

  get(name: ObjectName, part: 'object' | 'spec' = 'object'): Answer<T | undefined> {
    const key = keyOf(name);
    return { value: this.store.objects.get(key), topic: `${this.id} ${part} ${key}` };
  }

  list(query: ListQuery): Answer<T[]> {
    if (this.projection) checkFieldsAreKept(this.projection, query.fields);
    const narrowed = narrowing(this.kind, query);
    const index = this.queryIndexes.get(narrowed.name) ?? narrowed.define();
    this.queryIndexes.set(narrowed.name, index);
    const { value, topic } = this.bucket(index, narrowed.key);
    if (narrowed.isExact) return { value: [...value], topic };
    const selection = { ...query, labels: { matchLabels: query.labels } };
    return { value: value.filter((object) => isSelected(selection, object)), topic };
  }

  /** An index is built on its first use, and kept up to date from then on. */
  bucket<Bucket>(index: Index<T, Bucket>, key: string): Answer<Bucket> {
    const buckets =
      this.indexes.get(index) ??
      new Buckets(++this.indexesMade, index, this.store.objects.values());
    this.indexes.set(index, buckets);
    return { value: buckets.get(key) as Bucket, topic: `${this.id} ${buckets.id} ${key}` };
  }

  /** Repeats a read against the API server and stores the result, without waiting for the watch. */
  async refresh(read: Read, signal: AbortSignal): Promise<void> {
    const { client } = this.environment;
    if ('name' in read) {
      const cached = this.get(read.name).value;
      const live = await client.get(this.kind, read.name, { signal });
      if (live) this.store.learn(live);
      else if (cached) this.store.learnGone(cached);
      return;
    }
    const cached = this.list(read.query).value;
    const live = await listLive(client, this.kind, read.query, this.selection, { signal });
    for (const object of live) this.store.learn(object);
    // An object missing from the list may have been relabelled, not deleted, so get it by name.
    const listed = new Set(live.map(({ metadata }) => keyOf(metadata)));
    const missing = cached.filter(({ metadata }) => !listed.has(keyOf(metadata)));
    await Promise.all(
      missing.map(({ metadata }) => this.refresh({ kind: this.kind, name: metadata }, signal)),
    );
  }

  private isEqualProjection({ before, after }: Change<T>): boolean {
    if (!this.projection || !before || !after) return false;
    return !isPlaceholder(before) && !isPlaceholder(after) && sameButForVersion(before, after);
  }

  private changed(change: Change<T>): void {
    const { key, before, after } = change;
    const priority = this.availability.state === 'ready' ? 'fresh' : 'backlog';
    const wakeUp = { reason: 'dependency changed', priority, changed: after ?? before } as const;
    // An equal projection still replaces the old one in each index, as it has the newer version.
    const isEqual = this.isEqualProjection(change);
    const publish = (topic: string): void => {
      if (!isEqual) this.topics.publish(`${this.id} ${topic}`, wakeUp);
    };

    publish(`object ${key}`);
    if (!sameSpec(before, after)) publish(`spec ${key}`);
    for (const [index, buckets] of this.indexes) {
      try {
        for (const bucketKey of buckets.move(before, after)) publish(`${buckets.id} ${bucketKey}`);
      } catch {
        // Drop an index that throws. Its readers will rebuild it, and then show the error as a
        // wait.
        this.indexes.delete(index);
        this.topics.publish(this.id, wakeUp);
      }
    }
    this.onChange?.(change, priority);
  }
}
