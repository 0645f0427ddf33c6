import type { Caches } from '../cache/caches.js';
import type { Controller } from '../decision/controller.js';
import type { Metrics } from '../telemetry/metrics.js';
import { sharedAbort, sleep } from '../time/clock.js';
import type { Environment } from '../transport/environment.js';
import { AcceptedCreates } from '../writer/accepted-creates.js';
import { EventRecorder } from '../writer/events.js';
import { Refusals } from '../writer/refusals.js';
import { ControllerLoop } from './controller-loop.js';
import { Metering, type MeteringOptions } from './metering.js';
import { Poller } from './poller.js';
import { RateLimiter } from './rate-limiter.js';
import type { Runtime } from './runtime.js';
import { WriteRate } from './status-debouncer.js';

export interface ManagerOptions extends Pick<
  Runtime,
  'name' | 'namespace' | 'workers' | 'waitDelayMs' | 'checkLeader'
> {
  readonly controllers: readonly Controller[];
  readonly caches: Caches;
  readonly metrics: Metrics;
  /** 0 turns the audit off. */
  readonly auditMs: number;
  readonly metering?: MeteringOptions;
}

/** Runs an operator's controllers for as long as this process leads. */
export class ControllerManager {
  readonly loops: readonly ControllerLoop[];
  readonly metering: Metering | undefined;
  private readonly aborter = sharedAbort();
  private readonly events: EventRecorder;

  constructor(
    private readonly environment: Environment,
    options: ManagerOptions,
  ) {
    const { signal } = this.aborter;
    const { name, caches, checkLeader } = options;
    // Events have a client of their own, so that they never queue ahead of a job's writes.
    this.events = new EventRecorder(
      name,
      { ...environment, client: environment.client.with({}) },
      signal,
    );
    const client = environment.client.with({ beforeWrite: checkLeader });
    const hasReadAll = () => this.loops.every(({ firstReadings }) => firstReadings?.isDone ?? true);
    this.metering =
      options.metering && new Metering({ ...environment, client }, options.metering, hasReadAll);
    const runtime: Runtime = {
      ...environment,
      ...options,
      client,
      readings: this.metering?.readings,
      poller: new Poller(environment, caches.topics, signal),
      refusals: new Refusals(caches.topics),
      events: this.events,
      rateLimiter: new RateLimiter(caches),
      acceptedCreates: new AcceptedCreates(),
      writeRate: new WriteRate(environment.clock),
      signal,
    };
    this.loops = options.controllers.map((controller) => new ControllerLoop(controller, runtime));
    if (options.auditMs > 0) void this.keepAuditing(options.auditMs);
    void this.metering?.run(signal);
  }

  setPaused(paused: boolean): void {
    for (const { queue } of this.loops) {
      queue.setPaused(paused);
      // Abort running passes, or a write that waits for a connection could be sent after another
      // replica takes over.
      if (paused) queue.abortRunning(new Error('the Lease was not renewed in time'));
    }
  }

  /** Lets the passes under way, and their Events, finish for up to `graceMs`. */
  async end(graceMs: number): Promise<void> {
    const stopLoops = (abort: boolean): Promise<unknown> =>
      Promise.all(this.loops.map((loop) => loop.stop({ abort })));
    const drained = stopLoops(false).then(() => this.events.drain());
    await Promise.race([drained, sleep(this.environment.clock, graceMs, this.aborter.signal)]);
    this.aborter.abort(new Error('the operator is stopping'));
    await stopLoops(true);
    if (graceMs > 0) await this.metering?.save();
  }

  private async keepAuditing(intervalMs: number): Promise<void> {
    const { signal } = this.aborter;
    while (!signal.aborted) {
      await sleep(this.environment.clock, intervalMs, signal);
      for (const loop of this.loops) loop.audit();
    }
  }
}
