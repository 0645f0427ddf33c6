import type { WakeUp } from '../cache/topics.js';
import { isDecidedBy, type Controller } from '../decision/controller.js';
import { meterOf } from '../decision/meter.js';
import type { GaugeSample } from '../decision/plan.js';
import { messageOf } from '../input/user-error.js';
import { WorkQueue } from '../queue/work-queue.js';
import { FirstReadings } from './first-readings.js';
import { InFlightWrites } from './in-flight-writes.js';
import { ObjectReconciler, type ControllerContext } from './object-reconciler.js';
import type { Runtime } from './runtime.js';

/** Runs one controller: a pass for each of its objects whenever something wakes that object. */
export class ControllerLoop {
  readonly kind: string;
  readonly queue: WorkQueue;
  /** Set if the controller has a meter. */
  readonly firstReadings: FirstReadings | undefined;
  private readonly context: ControllerContext;
  private readonly reconcilers = new Map<string, ObjectReconciler>();

  constructor(controller: Controller, runtime: Runtime) {
    const { clock, logger, caches, metrics } = runtime;
    const cache = caches.of(controller.kind);
    if (!cache) throw new Error(`${controller.kind.kind} is not watched`);
    this.kind = controller.kind.kind;
    this.queue = new WorkQueue({
      clock,
      concurrency: runtime.workers,
      handle: (key, signal) => this.handle(key, signal),
      onError: (key, error) => logger.error(messageOf(error), { kind: this.kind, key }),
    });
    this.context = {
      runtime,
      controller,
      cache,
      queue: this.queue,
      inFlightWrites: new InFlightWrites(caches),
    };
    metrics.missedWakeups.inc({ kind: this.kind }, 0);

    const meter = meterOf(controller);
    this.firstReadings = meter && new FirstReadings(controller, meter, cache, runtime);
    cache.onChange = ({ key }, priority) => this.wake(key, { reason: 'object changed', priority });
    this.audit();
  }

  /** Queues a pass for every object, at a lower priority than changes. */
  audit(): void {
    for (const key of this.context.cache.store.objects.keys())
      this.wake(key, { reason: 'audit', priority: 'backlog' });
  }

  waits(): { readonly reason: string; readonly since: number }[] {
    return [...this.reconcilers.values()].flatMap(({ waits }) => waits.log.current ?? []);
  }

  samples(): GaugeSample[] {
    return [...this.reconcilers.values()].flatMap(({ samples = [] }) => samples);
  }

  async stop(options: { abort: boolean }): Promise<void> {
    this.context.cache.onChange = undefined;
    this.firstReadings?.stop();
    await this.queue.stop(options);
    for (const reconciler of this.reconcilers.values()) reconciler.forget();
    this.reconcilers.clear();
  }

  private wake(key: string, wakeUp: WakeUp): void {
    const reconciler = this.reconcilers.get(key);
    if (reconciler) reconciler.wake(wakeUp);
    else this.queue.add(key, wakeUp.priority);
  }

  private async handle(key: string, signal: AbortSignal): Promise<void> {
    const { cache, controller, runtime } = this.context;
    const object = cache.store.objects.get(key);
    const uid =
      object && isDecidedBy(controller, object, runtime.namespace)
        ? object.metadata.uid
        : undefined;
    this.firstReadings?.closeUnless(key, uid);
    let reconciler = this.reconcilers.get(key);
    if (reconciler?.uid !== uid) {
      reconciler?.forget();
      reconciler?.waits.log.end();
      if (reconciler) runtime.readings?.close(reconciler.uid);
      this.reconcilers.delete(key);
      reconciler = undefined;
    }
    if (!uid) return;
    reconciler ??= new ObjectReconciler(key, uid, this.context);
    this.reconcilers.set(key, reconciler);

    const startedAt = runtime.clock.monotonic();
    const outcome = await reconciler.pass(signal);
    runtime.metrics.passSeconds.observe(
      { kind: this.kind, outcome },
      (runtime.clock.monotonic() - startedAt) / 1000,
    );
  }
}
