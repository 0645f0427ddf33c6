// One process of an operator: the real runtime, on a clock and a network that can be taken away.
import type { Operator } from '@headway-k8s/core';
import { ApiClient, definitionOf, instanceOf, startOperator } from '@headway-k8s/core/internal';
import type { Instance, Settings } from '@headway-k8s/core/internal';
import { Network, type Surroundings } from './network.js';
import type { World } from './world.js';

export const instanceFor = (operator: Operator, settings: Settings): Instance =>
  instanceOf(definitionOf(operator), settings, 'headway-system');

export class Process {
  readonly network: Network;
  isDead = false;
  /** What fell due while it was frozen. */
  private backlog: (() => void)[] | undefined;
  private readonly running;

  constructor(
    private readonly world: World,
    readonly instance: Instance,
    surroundings: Surroundings,
  ) {
    const { time, dice } = world;
    const name = instance.operator;
    this.network = new Network(world, name, this, surroundings);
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
    // As when it may not create its Lease. Kubernetes starts it again.
    this.running.catch(() => this.crash());
  }

  /** Everything that reaches the process comes through here. */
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

  /** As on SIGTERM. */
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
