import type { KindCache } from '../cache/kind-cache.js';
import type { Subscriber } from '../cache/topics.js';
import type { Controller, Warden } from '../decision/controller.js';
import { withNote, type Outcome, type Wait } from '../decision/outcome.js';
import type { ApiWrite, Oversight } from '../decision/plan.js';
import { messageOf } from '../input/user-error.js';
import { nameOf, type KubeObject } from '../objects/object.js';
import type { Priority, WorkQueue } from '../queue/work-queue.js';
import { backoffDelay } from '../time/backoff.js';
import { waitFor } from '../writer/failed-writes.js';
import { Actions } from './actions.js';
import { decide, type Plan } from './decide.js';
import { announce, Dispatcher, type Dispatch } from './dispatcher.js';
import type { InFlightWrites } from './in-flight-writes.js';
import type { Runtime } from './runtime.js';
import { StatusDebouncer } from './status-debouncer.js';
import { WaitReporter } from './wait-reporter.js';

export interface ControllerContext {
  readonly runtime: Runtime;
  readonly controller: Controller;
  readonly cache: KindCache;
  readonly queue: WorkQueue;
  readonly inFlightWrites: InFlightWrites;
}

/** How often a waiting object looks again at what no watch covers. */
const POLL_MS = 3000;
/** A timer can fire early by about this much. */
const TIMER_SLACK_MS = 5;
/** More than the two clocks drift apart between passes. */
const MIN_JUMP_MS = 500;

const reasonOf = (outcome: Outcome): string =>
  outcome.state === 'waiting' ? outcome.reason : outcome.state;

/** One object, by UID, from pass to pass. Nothing here is needed after a restart. */
export class ObjectReconciler implements Subscriber {
  readonly waits: WaitReporter;
  stall: Oversight['stall'];
  private obstacle?: Wait;
  private readonly watchingSince: number;
  private readonly dispatcher: Dispatcher;
  private readonly actions: Actions;
  private readonly debouncer: StatusDebouncer;
  private woken = true;
  /** When its timers are due, by each clock, as the one can jump against the other. */
  private dueAt = { wall: Infinity, monotonic: Infinity };
  /** How far the wall clock was ahead of the monotonic one at the last pass. */
  private clockLead = -Infinity;
  private lastReason?: string;

  constructor(
    private readonly key: string,
    readonly uid: string,
    private readonly context: ControllerContext,
  ) {
    this.watchingSince = context.runtime.clock.now();
    this.waits = new WaitReporter(context.controller.kind, context.runtime);
    this.dispatcher = new Dispatcher(context.runtime, context.inFlightWrites);
    this.debouncer = new StatusDebouncer(context.runtime, context.controller);
    this.actions = new Actions(context.runtime, () => this.wake('fresh'));
  }

  wake(priority: Priority): void {
    this.woken = true;
    this.context.queue.add(this.key, priority);
  }

  forget(): void {
    this.context.runtime.caches.topics.subscribe(this, new Set());
    this.dispatcher.failedWrites.keepOnly([], Infinity);
    this.context.queue.cancelTimer(this.key);
    this.context.runtime.events.forget(this.uid);
  }

  /** Decide, write, and say what is waited for. Gives the state that the object is left in. */
  async pass(signal: AbortSignal): Promise<Outcome['state']> {
    const { runtime, queue, cache } = this.context;
    const wasWoken = this.woken;
    const { wall, monotonic } = this.dueAt;
    this.woken = false;
    this.dueAt = { wall: Infinity, monotonic: Infinity };
    const isDue = () =>
      wall <= runtime.clock.now() + TIMER_SLACK_MS ||
      monotonic <= runtime.clock.monotonic() + TIMER_SLACK_MS;
    // A clock that is set back takes back times that had been reached, which no timer can announce.
    const clockLead = runtime.clock.now() - runtime.clock.monotonic();
    const wasDue = wasWoken || isDue() || clockLead < this.clockLead - MIN_JUMP_MS;
    this.clockLead = clockLead;
    queue.cancelTimer(this.key);

    let outcome: Outcome;
    try {
      await this.dispatcher.rereadPending(signal);
      outcome = await this.decideAndWrite(signal, () => wasDue || isDue());
    } catch (error) {
      this.retryLater(++this.dispatcher.failures);
      const message = `cannot check whether the last write went through: ${messageOf(error)}`;
      outcome = { state: 'waiting', reason: 'ReadFailed', message };
    }

    const object = cache.store.objects.get(this.key);
    if (object?.metadata.uid === this.uid && !runtime.signal.aborted) {
      this.wakeAt(
        await this.waits.report(object, outcome.state === 'waiting' ? outcome : undefined, signal),
      );
    }
    return outcome.state;
  }

  /** `isAnnounced` is whether a wake-up or a timer has said, by now, that there would be work. */
  private async decideAndWrite(signal: AbortSignal, isAnnounced: () => boolean): Promise<Outcome> {
    const { runtime, controller, cache, inFlightWrites } = this.context;
    const { dispatcher, uid } = this;
    const { isHeld, failedWrites } = dispatcher;
    const startedClean = failedWrites.isEmpty;

    const warden: Warden = {
      obstacle: this.obstacle,
      watchingSince: this.watchingSince,
      takeTurn: (id, limit) => runtime.turns.take(id, limit, runtime.clock.now()),
    };
    const plan = await decide(runtime, {
      controller: {
        ...controller,
        decide: (object, view) =>
          controller.decide(object, view, (matters) => inFlightWrites.read(this, matters), warden),
      },
      name: nameOf(this.key),
      uid,
      subscriber: this,
      isHeld,
      signal,
    });
    const object = cache.store.objects.get(this.key);
    if (object?.metadata.uid !== uid) return plan.outcome;
    const wasWoken = this.woken;
    this.wakeAt(plan.view.wakeAt);

    const actions = this.actions.due(plan.actions);
    for (const write of actions)
      void this.actions.start(write, () => announce(runtime, object, write.announce));
    const dispatch = await dispatcher.dispatch(object, plan, this.dueWrites(plan), signal);

    // A held write can fall due at any moment up to its dispatch.
    const wasExpected = wasWoken || isAnnounced();
    const foundWork =
      dispatch.sent.length + actions.length > 0 || reasonOf(plan.outcome) !== this.lastReason;
    if (foundWork && !wasExpected) this.raiseAlarm(object, plan);
    if ('error' in plan && this.lastReason !== reasonOf(plan.outcome)) {
      runtime.logger.error(messageOf(plan.error), {
        uid,
        stack: (Object(plan.error) as Error).stack,
      });
    }
    this.lastReason = reasonOf(plan.outcome);

    const wait = this.followUp(plan, dispatch, startedClean);
    const { note, stall } = plan.oversight ?? {};
    // The stall policy learns of a failed write in the pass after it.
    if (controller.job && this.obstacle?.reason !== wait?.reason) this.wake('fresh');
    this.obstacle = wait;
    this.stall = stall;
    return wait ? { state: 'waiting', ...withNote(wait, note) } : plan.outcome;
  }

  /** Sets the timers that this pass calls for, and gives the wait that outranks the decision's own. */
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
    if (stored.length > 0) this.wake('fresh');
    if (plan.status && stored.includes(plan.status)) this.debouncer.statusWrittenAt = now;

    const [conflict] = sent.flatMap(({ write, result }) =>
      result.outcome === 'stale' ? [waitFor(write, result.error, 'WriteConflict')] : [],
    );
    if ('error' in plan) dispatcher.failures++;
    if (conflict ?? 'error' in plan) this.retryLater(dispatcher.failures);
    else if (startedClean && dispatcher.failedWrites.isEmpty) dispatcher.failures = 0;
    if (retryAt < Infinity) this.tryAgainWithin(retryAt - now);

    const isWaiting = plan.outcome.state === 'waiting';
    if (contested || (plan.fetched && isWaiting)) this.tryAgainWithin(POLL_MS);
    return wait ?? this.actions.waitOf(plan.actions) ?? (isWaiting ? undefined : conflict);
  }

  /** The writes that go now. A timer is set for the others. */
  private dueWrites({ status, writes }: Plan): ApiWrite[] {
    return [...(status ? [status] : []), ...writes].filter((write) => {
      const left = this.debouncer.delayOf(write, write === status);
      if (left > 0) this.tryAgainWithin(left);
      return left === 0;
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
    this.tryAgainWithin(backoffDelay(failures));
  }

  /** An audit that comes first is only an early try, so what it finds was not missed. */
  private tryAgainWithin(ms: number): void {
    this.wakeAfter(ms);
    this.dueAt.monotonic = -Infinity;
  }

  private wakeAt(time: number): void {
    this.dueAt.wall = Math.min(this.dueAt.wall, time);
    this.context.queue.addAt(this.key, time);
  }

  private wakeAfter(ms: number): void {
    this.dueAt.monotonic = Math.min(
      this.dueAt.monotonic,
      this.context.runtime.clock.monotonic() + ms,
    );
    this.context.queue.addAfter(this.key, ms);
  }
}
