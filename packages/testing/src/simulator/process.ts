// Operator processes: the real runtime, on a simulated clock and network that can crash or freeze.
import type { Operator } from '@headway-k8s/core';
import { ApiClient, definitionOf, instanceOf, startOperator } from '@headway-k8s/core/internal';
import type { Instance, Settings } from '@headway-k8s/core/internal';
import { Network, type NetworkOptions } from './network.js';
import type { World } from './world.js';

export const instanceFor = (operator: Operator, settings: Settings): Instance =>
  instanceOf(definitionOf(operator), settings, 'headway-system');

export class Process {
  readonly network: Network;
  isDead = false;
  /** The callbacks that fell due while the process was frozen. */
  private backlog: (() => void)[] | undefined;
  private readonly running;

  constructor(
    private readonly world: World,
    readonly instance: Instance,
    options: NetworkOptions,
  ) {
    const { time, dice } = world;
    const name = instance.operator;
    this.network = new Network(world, name, this, options);
    const clock = { now: () => time.now, monotonic: () => time.elapsed, after: this.after };
    const say = (message: string) => world.note(`${name} logs: ${message}`);
    const error = (message: string, fields?: object) => {
      world.violations.push(`no error is logged: ${name}: ${message} ${JSON.stringify(fields)}`);
    };
    this.running = startOperator(instance, {
      client: new ApiClient(this.network),
      dial: (_, request) => this.network.dial(request),
      clock,
      random: dice.next,
      logger: { error, warn: say, info: say, debug: () => undefined },
    });
    // A failed start, such as a refused Lease, is a crash. Kubernetes then restarts the process.
    this.running.catch(() => this.crash());
  }

  /**
   * Schedules a callback. All timers and replies use it, so that a freeze or a crash stops them
   * all.
   */
  readonly after = (ms: number, callback: () => void): (() => void) => {
    let isWanted = true;
    const run = (): void => {
      if (this.backlog) this.backlog.push(run);
      else if (isWanted && !this.isDead) callback();
    };
    const cancel = this.world.time.after(ms, run);
    return () => {
      isWanted = false;
      cancel();
    };
  };

  crash(): void {
    this.isDead = true;
    this.network.close();
  }

  /** Shuts down gracefully, as on SIGTERM. */
  stop(): void {
    const end = () => this.crash();
    this.running.then((operator) => operator.stop()).then(end, end);
  }

  freeze(ms: number): void {
    if (this.backlog) return;
    const backlog: (() => void)[] = (this.backlog = []);
    this.world.time.after(ms, () => {
      this.backlog = undefined;
      for (const run of backlog) this.world.time.after(0, run);
    });
  }
}

const RESTART_CHECK_MS = 3000;

/** Keeps each operator running, as a Deployment would. */
export class OperatorDeployments {
  private all: Process[] = [];

  constructor(
    private readonly world: World,
    readonly instances: readonly Instance[],
    private readonly options: NetworkOptions,
  ) {
    this.keepRunning();
  }

  get processes(): Process[] {
    this.all = this.all.filter(({ isDead }) => !isDead);
    return this.all;
  }

  start(instance: Instance): void {
    this.all.push(new Process(this.world, instance, this.options));
  }

  private keepRunning(): void {
    for (const instance of this.instances)
      if (!this.processes.some((process) => process.instance === instance)) this.start(instance);
    this.world.time.after(RESTART_CHECK_MS, () => this.keepRunning());
  }
}
