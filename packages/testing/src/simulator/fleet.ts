// Keeps each operator running, as a Deployment would.
import type { Instance } from '@headway-k8s/core/internal';
import type { Surroundings } from './network.js';
import { Process } from './process.js';
import type { World } from './world.js';

const RESTART_CHECK_MS = 3000;

export class Fleet {
  private all: Process[] = [];

  constructor(
    private readonly world: World,
    readonly instances: readonly Instance[],
    private readonly surroundings: Surroundings,
  ) {
    this.keepRunning();
  }

  get processes(): Process[] {
    this.all = this.all.filter(({ isDead }) => !isDead);
    return this.all;
  }

  start(instance: Instance): void {
    this.all.push(new Process(this.world, instance, this.surroundings));
  }

  private keepRunning(): void {
    for (const instance of this.instances)
      if (!this.processes.some((process) => process.instance === instance)) this.start(instance);
    this.world.time.after(RESTART_CHECK_MS, () => this.keepRunning());
  }
}
