import type { Controller } from '../decision/controller.js';
import { messageOf } from '../input/user-error.js';
import { nameOf } from '../objects/object.js';
import { WorkQueue } from '../queue/work-queue.js';
import type { Runtime } from './runtime.js';
import { Subject, type Workplace } from './subject.js';
import { Unsettled } from './unsettled.js';

/** Runs one controller: a pass for each of its objects whenever something wakes that object. */
export class ControllerLoop {
  readonly kind: string;
  readonly queue: WorkQueue;
  private readonly place: Workplace;
  private readonly subjects = new Map<string, Subject>();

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
    this.place = {
      runtime,
      controller,
      cache,
      queue: this.queue,
      unsettled: new Unsettled(caches),
    };
    metrics.missedWakeups.inc({ kind: this.kind }, 0);

    cache.onChange = ({ key }, priority) => {
      const subject = this.subjects.get(key);
      if (subject) subject.wake(priority);
      else this.queue.add(key, priority);
    };
    this.audit();
  }

  /** Decides for every object again, behind whatever is fresh. */
  audit(): void {
    for (const key of this.place.cache.store.objects.keys()) this.queue.add(key, 'backlog');
  }

  waits(): { readonly reason: string; readonly since: number }[] {
    return [...this.subjects.values()].flatMap(({ waits }) => waits.log.current ?? []);
  }

  stalls() {
    return [...this.subjects].flatMap(([key, { stall }]) =>
      stall ? [{ ...nameOf(key), ...stall }] : [],
    );
  }

  async stop(options: { abort: boolean }): Promise<void> {
    this.place.cache.onChange = undefined;
    await this.queue.stop(options);
    for (const subject of this.subjects.values()) subject.forget();
    this.subjects.clear();
  }

  private async handle(key: string, signal: AbortSignal): Promise<void> {
    const { cache, runtime } = this.place;
    const { uid, namespace } = cache.store.objects.get(key)?.metadata ?? {};
    // A kind that is watched in all namespaces is still decided only in the one that is served.
    if (namespace && runtime.namespace && namespace !== runtime.namespace) return;
    let subject = this.subjects.get(key);
    if (subject?.uid !== uid) {
      subject?.forget();
      subject?.waits.log.end();
      this.subjects.delete(key);
      subject = undefined;
    }
    if (!uid) return;
    subject ??= new Subject(key, uid, this.place);
    this.subjects.set(key, subject);

    const startedAt = runtime.clock.monotonic();
    const outcome = await subject.pass(signal);
    runtime.metrics.passSeconds.observe(
      { kind: this.kind, outcome },
      (runtime.clock.monotonic() - startedAt) / 1000,
    );
  }
}
