import type { Caches } from '../cache/caches.js';
import type { KindCache } from '../cache/kind-cache.js';
import { listLive, readId, type Read } from '../cache/live-reads.js';
import { isPlaceholder } from '../cache/placeholder.js';
import type { Wait } from '../decision/outcome.js';
import type { ListQuery } from '../decision/view.js';
import { messageOf } from '../input/user-error.js';
import { resourceOf, type Kind } from '../objects/kind.js';
import type { KubeObject, ObjectName } from '../objects/object.js';
import { hasCode } from '../transport/api-error.js';
import type { Environment } from '../transport/environment.js';

/** Ends a pass that cannot go on until something changes. */
export class Blocked extends Error {
  constructor(readonly wait: Wait) {
    super(wait.message);
  }
}

/** Ends one try at a decision, which is repeated once the answer has been fetched. */
export class NeedsFetch extends Error {
  constructor(readonly fetch: (signal: AbortSignal) => Promise<void>) {
    super('a read was caught before the runtime could answer it');
  }
}

/** Stops a decision whose reads differ on every try, which would otherwise never end. */
const MAX_FETCHES = 1000;

/** How many objects one pass may read live because the cache has no room for them. */
const MAX_LARGE_READS = 16;

/** Drops the namespace from a name if the kind is cluster-wide. */
export function nameFor(kind: Kind, { name, namespace }: ObjectName): ObjectName {
  return kind.namespaced ? { name, namespace } : { name };
}

export function queryFor(kind: Kind, query: ListQuery = {}): ListQuery {
  return kind.namespaced ? query : { ...query, namespace: undefined };
}

/** Lets a synchronous decision read what no cache holds, by running it again after each fetch. */
export class Fetcher {
  hasFetched = false;
  private readonly largeReads = new Set<string>();
  private readonly answers = new Map<string, unknown>();

  constructor(
    private readonly environment: Environment,
    private readonly caches: Caches,
  ) {}

  async run<Result>(attempt: () => Result, signal: AbortSignal): Promise<Result> {
    while (this.answers.size < MAX_FETCHES) {
      try {
        return attempt();
      } catch (error) {
        if (!(error instanceof NeedsFetch)) throw error;
        this.hasFetched = true;
        await error.fetch(signal);
      }
    }
    throw new Error(`more than ${MAX_FETCHES} reads missed the cache in one pass`);
  }

  /** The cache that can answer for this namespace, if there is one. */
  cacheFor<T extends KubeObject>(
    kind: Kind<T>,
    namespace: string | undefined,
  ): KindCache<T> | undefined {
    const cache = this.caches.of(kind);
    return cache?.covers(namespace) ? cache : undefined;
  }

  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): T | undefined {
    return this.read({ kind, name }, (signal) =>
      this.environment.client.get(kind, name, { signal }),
    );
  }

  list<T extends KubeObject>(kind: Kind<T>, query: ListQuery): T[] {
    const within = this.caches.of(kind)?.selection ?? {};
    return this.read({ kind, query }, (signal) =>
      listLive(this.environment.client, kind, query, within, { signal }),
    );
  }

  /** Replaces each placeholder among these cached objects with a live read. */
  whole<T extends KubeObject>(cache: KindCache<T>, objects: readonly T[]): readonly T[] {
    const missing = cache.placeholders > 0 ? objects.filter(isPlaceholder) : [];
    const [first] = missing;
    if (!first) return objects;
    const { namespace } = first.metadata;
    const cannotFit = missing.length > MAX_LARGE_READS && !this.caches.budget.hasRoom(namespace);
    return objects.flatMap((object) => {
      if (!isPlaceholder(object)) return [object];
      if (cannotFit || this.largeReads.add(object.metadata.uid).size > MAX_LARGE_READS)
        throw this.cacheFull(namespace);
      const live = this.getLarge(cache.kind, object.metadata);
      if (live && this.caches.budget.hasRoom(namespace)) cache.store.restore(live);
      return live ?? [];
    });
  }

  /** The wait for room in the cache. It polls, because no watch reports room. */
  cacheFull(namespace = ''): Blocked {
    this.hasFetched = true;
    const message = `the operator has no room in its memory for more large objects of namespace ${namespace}`;
    return new Blocked({ reason: 'CacheFull', message });
  }

  answer<Value>(id: string, fetch: (signal: AbortSignal) => Promise<Value>): Value {
    if (this.answers.has(id)) return this.answers.get(id) as Value;
    throw new NeedsFetch(async (signal) => void this.answers.set(id, await fetch(signal)));
  }

  private getLarge<T extends KubeObject>(kind: Kind<T>, name: ObjectName): T | undefined {
    const { client } = this.environment;
    return this.read({ kind, name }, (signal) =>
      this.caches.largeReads.run(() => client.get(kind, name, { signal }), signal),
    );
  }

  private read<Value>(read: Read, fetch: (signal: AbortSignal) => Promise<Value>): Value {
    return this.answer(readId(read), (signal) =>
      fetch(signal).catch((error: unknown) => {
        const reason = hasCode(error, 403)
          ? 'Forbidden'
          : hasCode(error, 404)
            ? 'CRDNotInstalled'
            : 'ReadFailed';
        throw new Blocked({
          reason,
          message: `cannot read ${resourceOf(read.kind)}: ${messageOf(error)}`,
        });
      }),
    );
  }
}
