import type { Caches } from '../../cache/caches.js';
import type { KindCache } from '../../cache/kind-cache.js';
import type { Subscriber } from '../../cache/topics.js';
import { isDecidedBy, type Controller } from '../../decision/controller.js';
import { settled } from '../../decision/outcome.js';
import { messageOf } from '../../input/user-error.js';
import { nameOf } from '../../objects/object.js';
import { WorkQueue } from '../../queue/work-queue.js';
import { decide } from '../../runtime/decide.js';
import type { ViewSources } from '../../runtime/tracked-view.js';
import { DifferenceTracker } from './difference-tracker.js';
import { describeDifferences, differencesIn, ownWaitIn } from './differences.js';
import { nextStep, type NextStep } from './next-step.js';

interface ObserverOptions {
  readonly namespace?: string;
  readonly workers?: number;
  /** How long a difference lasts before it counts. */
  readonly waitDelayMs: number;
  readonly commentary: readonly string[];
  readonly ownWaits: readonly string[];
  /** Whether a difference has not been logged yet. All the observers of a process share it. */
  readonly isNew: (topic: string) => boolean;
}

interface Watched extends Subscriber {
  readonly uid: string;
  readonly tracker: DifferenceTracker;
}

/**
 * The least time between passes. An observer cannot store when it last polled, so it would
 * otherwise poll without pause.
 */
const PAUSE_MS = 500;
/** How often unwatched kinds are read again while something differs. */
const POLL_MS = 10_000;

function cacheOf(caches: Caches, { kind }: Controller): KindCache {
  const cache = caches.of(kind);
  if (!cache) throw new Error(`${kind.kind} is not watched`);
  return cache;
}

/**
 * Decides for one controller's objects while upstream acts, and logs what upstream leaves undone.
 */
export class Observer {
  readonly kind: string;
  private readonly cache: KindCache;
  private readonly queue: WorkQueue;
  private readonly watched = new Map<string, Watched>();

  constructor(
    private readonly controller: Controller,
    private readonly sources: ViewSources,
    private readonly options: ObserverOptions,
  ) {
    const { caches, clock, logger } = sources;
    this.kind = controller.kind.kind;
    this.cache = cacheOf(caches, controller);
    this.queue = new WorkQueue({
      clock,
      concurrency: options.workers,
      handle: (key, signal) => this.look(key, signal),
      onError: (key, error) => logger.error(messageOf(error), { kind: this.kind, key }),
    });
    this.cache.onChange = ({ key }) => this.queue.addAfter(key, PAUSE_MS);
    for (const key of this.cache.store.objects.keys()) this.queue.add(key, 'backlog');
  }

  get objectsThatDiffer(): number {
    return [...this.watched.values()].filter(({ tracker }) => tracker.standing > 0).length;
  }

  stop(): Promise<void> {
    this.cache.onChange = undefined;
    return this.queue.stop({ abort: true });
  }

  private watchedAt(key: string): Watched | undefined {
    const { namespace, waitDelayMs } = this.options;
    const object = this.cache.store.objects.get(key);
    const uid =
      object && isDecidedBy(this.controller, object, namespace) ? object.metadata.uid : undefined;
    const known = this.watched.get(key);
    if (known && known.uid === uid) return known;
    if (known) this.sources.caches.topics.subscribe(known, new Set());
    this.watched.delete(key);
    if (!uid) return undefined;
    const wake = () => this.queue.addAfter(key, PAUSE_MS);
    const watched = { uid, wake, tracker: new DifferenceTracker(waitDelayMs) };
    this.watched.set(key, watched);
    return watched;
  }

  private async look(key: string, signal: AbortSignal): Promise<void> {
    const { controller, options, queue, sources } = this;
    const watched = this.watchedAt(key);
    if (!watched) return;
    const { uid, tracker } = watched;

    let planned: NextStep = { outcome: settled, writes: [] };
    const { outcome, view, fetched } = await decide(sources, {
      controller: {
        ...controller,
        decide(object, current) {
          planned = nextStep(controller, object, current);
          return { outcome: settled };
        },
      },
      name: nameOf(key),
      uid,
      subscriber: watched,
      isHeld: () => false,
      signal,
    });
    if (signal.aborted) return;
    // A wait here means that the decision could not be made. Report it, or it would pass for
    // agreement.
    const differences =
      outcome.state === 'waiting'
        ? [
            {
              topic: `${uid} ${outcome.reason}`,
              state: '',
              action: `be unable to decide: ${outcome.message}`,
            },
          ]
        : [
            ...ownWaitIn(planned.outcome, uid, options.ownWaits),
            ...differencesIn(planned.writes, uid, options.commentary),
          ];

    const now = sources.clock.monotonic();
    const news = tracker.enter(differences, now).filter(({ topic }) => options.isNew(topic));
    if (news.length > 0)
      sources.logger.warn(`would ${describeDifferences(news)}`, { kind: this.kind, key, uid });
    const waits = [view.wakeAt - sources.clock.now(), view.recheckInMs, tracker.dueAt - now];
    if (fetched && differences.length > 0) waits.push(POLL_MS);
    queue.addAfter(key, Math.max(PAUSE_MS, Math.min(...waits)));
  }
}
