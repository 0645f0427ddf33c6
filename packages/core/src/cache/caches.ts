import type { Use } from '../decision/controller.js';
import { kindId, metadataOf, type Kind } from '../objects/kind.js';
import type { KubeObject } from '../objects/object.js';
import type { Environment } from '../transport/environment.js';
import { Throttle } from '../transport/throttle.js';
import { ByteBudget } from './byte-budget.js';
import { KindCache } from './kind-cache.js';
import type { Read } from './live-reads.js';
import { Topics } from './topics.js';

/** The shares of the heap that large objects may take. */
const MAX_SHARE = { namespace: 1 / 5, total: 2 / 5 };
/** A live read takes several times its object's size until it is parsed, so few run at once. */
const MAX_LARGE_READS_AT_ONCE = 2;

/** The caches of one operator, shared by its controllers and admission rules. */
export class Caches {
  readonly topics = new Topics();
  readonly budget: ByteBudget;
  /** Limits the live reads of objects that have placeholders. */
  readonly largeReads: Throttle;
  private hasStarted = false;
  /** The caches that start on demand, and that no decision has read yet. */
  private readonly dormant = new Set<KindCache>();
  private readonly byKind = new Map<string, KindCache>();
  private readonly declared: ReadonlySet<string>;

  /** `uses` has one entry for each kind. */
  constructor(uses: readonly Use[], namespace: string | undefined, environment: Environment) {
    this.declared = new Set(uses.map(({ kind }) => kindId(kind)));
    const { heapBytes = Infinity } = environment;
    this.budget = new ByteBudget({
      namespace: heapBytes * MAX_SHARE.namespace,
      total: heapBytes * MAX_SHARE.total,
    });
    this.largeReads = new Throttle(environment.clock, MAX_LARGE_READS_AT_ONCE);
    for (const { kind, watch, fields, allNamespaces, hint, project, keeps, onDemand } of uses) {
      if (!watch) continue;
      const selection = {
        namespace: kind.namespaced && !allNamespaces ? namespace : undefined,
        labels: watch === true ? undefined : watch,
        fields,
      };
      const cache = new KindCache(kind, selection, { hint, project, keeps }, this, environment);
      this.byKind.set(kindId(kind), cache);
      if (onDemand) this.dormant.add(cache);
    }
  }

  /** All but those that have yet to be demanded. */
  get all(): KindCache[] {
    return [...this.byKind.values()].filter((cache) => !this.dormant.has(cache));
  }

  /** Starts a cache that waits for its first reader. */
  demand(cache: KindCache): void {
    if (this.dormant.delete(cache)) void cache.start();
  }

  /** The cache of a declared kind, or undefined if the kind is not watched and so is read live. */
  of<T extends KubeObject>(kind: Kind<T>): KindCache<T> | undefined {
    const id = kindId(kind);
    if (!this.declared.has(id)) throw new Error(`${id} is read but is not declared in "uses"`);
    return this.byKind.get(id) as unknown as KindCache<T> | undefined;
  }

  /** Every cache that could hold an object of this kind. */
  holding(kind: Kind): KindCache[] {
    const ids = [kindId({ ...kind, metadataOnly: false }), kindId(metadataOf(kind))];
    return ids.flatMap((id) => this.byKind.get(id) ?? []);
  }

  async refresh(reads: Iterable<Read>, signal: AbortSignal): Promise<void> {
    const refreshes = [...reads].flatMap((read) =>
      this.holding(read.kind)
        .filter(({ availability }) => availability.state !== 'notInstalled')
        // The metadata of a kind cannot tell which objects a field of the whole kind selects.
        .filter(
          ({ kind }) =>
            !kind.metadataOnly || read.kind.metadataOnly || !('query' in read && read.query.fields),
        )
        .map((cache) => cache.refresh(read, signal)),
    );
    await Promise.all(refreshes);
  }

  /** Lists every kind afresh. A hint need not be current, so it is listed only the first time. */
  async start(): Promise<void> {
    const due = this.all.filter(({ isHint }) => !(isHint && this.hasStarted));
    this.hasStarted = true;
    await Promise.all(due.map((cache) => cache.start()));
  }

  async stop(): Promise<void> {
    const running = this.all;
    this.dormant.clear();
    await Promise.all(running.map((cache) => cache.stop()));
  }
}
