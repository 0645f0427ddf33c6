import type { KindCache } from '../cache/kind-cache.js';
import type { Subscriber, WakeReason, WakeUp } from '../cache/topics.js';
import type { Controller } from '../decision/controller.js';
import type { Outcome, Wait } from '../decision/outcome.js';
import type { ApiWrite, GaugeSample } from '../decision/plan.js';
import { withNote } from '../decision/wait-annotation.js';
import { messageOf } from '../input/user-error.js';
import { controllerOf, nameOf, type KubeObject, type ObjectName } from '../objects/object.js';
import type { WorkQueue } from '../queue/work-queue.js';
import { backoffDelay } from '../time/backoff.js';
import { targetOf } from '../writer/describe-write.js';
import { waitFor } from '../writer/failed-writes.js';
import { Actions } from './actions.js';
import { decide, type Plan } from './decide.js';
import { announce, Dispatcher, type Dispatch } from './dispatcher.js';
import type { InFlightWrites } from './in-flight-writes.js';
import type { Runtime } from './runtime.js';
import { StatusDebouncer } from './status-debouncer.js';
import { WaitReporter } from './wait-reporter.js';
import { isOnlyAudit, WakeUps } from './wake-ups.js';

export interface ControllerContext {
  readonly runtime: Runtime;
  readonly controller: Controller;
  readonly cache: KindCache;
  readonly queue: WorkQueue;
  readonly inFlightWrites: InFlightWrites;
}

/** How often a waiting object repeats the reads that no watch covers. */
const POLL_MS = 3000;

const reasonOf = (outcome: Outcome): string =>
  outcome.state === 'waiting' ? outcome.reason : outcome.state;

/** Runs the passes of one object, by UID. Nothing that it remembers is needed after a restart. */
export class ObjectReconciler implements Subscriber {
  readonly waits: WaitReporter;
  samples: readonly GaugeSample[] | undefined;
  private readonly name: ObjectName;
  private readonly watchedSince: number;
  private readonly wakeUps: WakeUps;
  private readonly dispatcher: Dispatcher;
  private readonly actions: Actions;
  private readonly debouncer: StatusDebouncer;
  private failedWrite?: Wait;
  /** The last decision's wait reason, or its state if it did not wait. */
  private lastReason?: string;

  constructor(
    private readonly key: string,
    readonly uid: string,
    private readonly context: ControllerContext,
  ) {
    this.name = nameOf(key);
    this.watchedSince = context.runtime.clock.now();
    this.wakeUps = new WakeUps(key, context.queue, context.runtime.clock);
    this.waits = new WaitReporter(context.controller.kind, context.runtime);
    this.dispatcher = new Dispatcher(context.runtime, context.inFlightWrites);
    this.debouncer = new StatusDebouncer(context.runtime, context.controller);
    this.actions = new Actions(context.runtime, () => this.wake({ reason: 'action ended' }));
  }

  wake(wakeUp: WakeUp): void {
    const { changed } = wakeUp;
    // The object's own change comes through its subscription too, as every decision reads it.
    if (changed?.metadata.uid === this.uid)
      this.wakeUps.now({ ...wakeUp, reason: 'object changed' });
    else if (changed && this.mayBeChild(changed)) this.wakeUps.batched(wakeUp);
    else this.wakeUps.now(wakeUp);
  }

  forget(): void {
    this.context.runtime.caches.topics.subscribe(this, new Set());
    this.dispatcher.failedWrites.keepOnly([], Infinity);
    this.context.queue.cancelTimer(this.key);
    this.context.runtime.events.forget(this.uid);
  }

  /** Decides, writes, and reports any wait. Returns the state that the object is left in. */
  async pass(signal: AbortSignal): Promise<Outcome['state']> {
    const { runtime, cache } = this.context;
    const reasons = this.wakeUps.beginPass();

    let outcome: Outcome;
    try {
      await this.dispatcher.rereadPending(signal);
      outcome = await this.decideAndWrite(reasons, signal);
    } catch (error) {
      this.retryLater(++this.dispatcher.failures);
      const message = `cannot check whether the last write went through: ${messageOf(error)}`;
      outcome = { state: 'waiting', reason: 'ReadFailed', message };
    }

    const object = cache.store.objects.get(this.key);
    if (object?.metadata.uid === this.uid && !runtime.signal.aborted) {
      const wait = outcome.state === 'waiting' ? outcome : undefined;
      this.wakeUps.at(await this.waits.report(object, wait, signal), 'wait report');
    }
    return outcome.state;
  }

  /**
   * Any controlled object of the same namespace counts, since a JobSet's Pods belong to its Jobs.
   */
  private mayBeChild(other: KubeObject): boolean {
    return other.metadata.namespace === this.name.namespace && controllerOf(other) !== undefined;
  }

  private async decideAndWrite(reasons: Set<WakeReason>, signal: AbortSignal): Promise<Outcome> {
    const { runtime, controller, cache, inFlightWrites } = this.context;
    const { dispatcher, key, uid, watchedSince, failedWrite } = this;
    const { isHeld, failedWrites } = dispatcher;
    const startedClean = failedWrites.isEmpty;

    const plan = await decide(runtime, {
      controller: {
        ...controller,
        decide: (object, view) =>
          controller.decide(object, view, (matters) => inFlightWrites.read(this, matters)),
      },
      name: this.name,
      uid,
      subscriber: this,
      history: { watchedSince, failedWrite },
      readings: runtime.readings,
      isHeld,
      signal,
    });
    const object = cache.store.objects.get(key);
    if (object?.metadata.uid !== uid) return plan.outcome;
    this.wakeUps.decided(reasons, plan);
    const decided = reasonOf(plan.outcome);
    runtime.logger.debug('pass', { kind: object.kind, key, uid, wokenBy: [...reasons], decided });

    const actions = this.actions.due(plan.actions);
    for (const write of actions)
      void this.actions.start(write, () => announce(runtime, object, write.announce));
    const dispatch = await dispatcher.dispatch(object, plan, this.dueWrites(plan), signal);

    const foundWork = dispatch.sent.length + actions.length > 0 || decided !== this.lastReason;
    if (foundWork && isOnlyAudit(reasons)) this.raiseAlarm(object, plan);
    if ('error' in plan && decided !== this.lastReason) {
      runtime.logger.error(messageOf(plan.error), {
        uid,
        stack: (Object(plan.error) as Error).stack,
      });
    }
    this.lastReason = decided;
    this.samples = plan.samples;

    const wait = this.followUp(plan, dispatch, startedClean);
    if (plan.view.hasReadFailedWrite && failedWrite?.reason !== wait?.reason)
      this.wake({ reason: 'dependency changed' });
    this.failedWrite = wait;
    const outcome: Outcome = wait ? { state: 'waiting', ...wait } : plan.outcome;
    return outcome.state === 'waiting' ? withNote(outcome, plan.note) : outcome;
  }

  /**
   * Sets the timers for retries and polls. Returns the wait of a failed write, which replaces the
   * decision's own.
   */
  private followUp(
    plan: Plan,
    { sent, wait, contested, retryAt }: Dispatch,
    startedClean: boolean,
  ): Wait | undefined {
    const { dispatcher } = this;
    const now = this.context.runtime.clock.monotonic();
    const stored = sent
      .filter(({ result }) => result.outcome === 'stored')
      .map(({ write }) => write);
    if (stored.length > 0) this.wake({ reason: 'own write' });
    if (plan.status && stored.includes(plan.status)) this.debouncer.statusWrittenAt = now;

    const [conflict] = sent.flatMap(({ write, result }) =>
      result.outcome === 'stale' ? [waitFor(write, result.error, 'WriteConflict')] : [],
    );
    if ('error' in plan) dispatcher.failures++;
    if (conflict ?? 'error' in plan) this.retryLater(dispatcher.failures);
    else if (startedClean && dispatcher.failedWrites.isEmpty) dispatcher.failures = 0;
    this.wakeUps.repeatWithin(retryAt - now, 'retry');

    const isWaiting = plan.outcome.state === 'waiting';
    if (contested || (plan.fetched && isWaiting)) this.wakeUps.repeatWithin(POLL_MS, 'poll');
    this.wakeUps.repeatWithin(plan.view.recheckInMs, 'poll');
    return wait ?? this.actions.waitOf(plan.actions) ?? (isWaiting ? undefined : conflict);
  }

  /** Returns the writes to send now, and sets a timer for those that are delayed. */
  private dueWrites({ status, isStatusAwaited, writes }: Plan): ApiWrite[] {
    const { clock, rateLimiter } = this.context.runtime;
    const limitedTargets = new Set<string>();
    return [...(status ? [status] : []), ...writes].filter((write) => {
      if (limitedTargets.size > 0 && limitedTargets.has(targetOf(write))) return false;
      const delayMs = this.debouncer.delayOf(write, write === status && !isStatusAwaited);
      if (delayMs > 0) {
        this.wakeUps.repeatWithin(delayMs, 'delayed write');
        return false;
      }
      const until = write.rateLimit && rateLimiter.take(write.rateLimit, clock.now());
      if (until === undefined) return true;
      limitedTargets.add(targetOf(write));
      this.wakeUps.repeatWithin(until - clock.now(), 'delayed write');
      return false;
    });
  }

  private raiseAlarm({ kind, metadata }: KubeObject, { outcome }: Plan): void {
    const { metrics, logger } = this.context.runtime;
    metrics.missedWakeups.inc({ kind });
    logger.error('missed wake-up: the audit found work that nothing had announced', {
      kind,
      key: this.key,
      uid: metadata.uid,
      was: this.lastReason,
      is: reasonOf(outcome),
    });
  }

  private retryLater(failures: number): void {
    this.wakeUps.repeatWithin(backoffDelay(failures), 'retry');
  }
}
