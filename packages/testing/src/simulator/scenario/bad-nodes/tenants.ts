// The jobs of the scenario, and how each behaves on each Node.
import { conditionOf, type Stored } from '../../model/objects.js';
import type { World } from '../../world.js';
import { QUEUE_LABEL } from '../jobs.js';
import type { Behaviour, Fate } from './cluster.js';
import type { Setting } from './setting.js';

/**
 * `buggy` fails on every Node, and `flaky` only the first time. `hostile` fails on the target, succeeds
 * elsewhere and outlives any outage. `bystander` is sound, and keeps off the target. So is `spared`,
 * which an outage leaves alone.
 */
export type Nature = 'sound' | 'bystander' | 'spared' | 'buggy' | 'flaky' | 'bad image' | 'hostile';

interface Submitted {
  readonly nature: Nature;
  readonly runMs: number;
  readonly order: number;
  placed: number;
  started: number;
}

/** Every job goes first to the target if it can, which is the worst case for a healthy Node. */
export const TARGET = 'node-0';

export class Tenants implements Behaviour {
  /** What the target does to its Pods, once it has gone bad. */
  symptom: Fate | undefined;
  /** Pods that start before these times fail on every Node. */
  outageUntil = 0;
  imageMissingUntil = Infinity;
  /** The job of each Pod that the bad Node has failed. */
  readonly victims: string[] = [];
  private readonly submitted = new Map<string, Submitted>();

  constructor(
    private readonly world: World,
    private readonly setting: Setting,
  ) {}

  submit(namespace: string, nature: Nature, runMs: number): Stored {
    const { kind } = this.setting;
    const name = `${nature.replace(' ', '-')}-${this.submitted.size}`;
    this.submitted.set(name, { nature, runMs, order: this.submitted.size, placed: 0, started: 0 });
    const container = { name: 'main', image: 'trainer', resources: { requests: { cpu: '1' } } };
    const template = { spec: { restartPolicy: 'Never', containers: [container] } };
    const retries = nature === 'buggy' || nature === 'bad image' ? 2 : 8;
    const spec =
      kind === 'Job'
        ? { template, backoffLimit: retries }
        : {
            failurePolicy: { maxRestarts: retries },
            network: { enableDNSHostnames: false },
            replicatedJobs: [{ name: 'main', template: { spec: { template, backoffLimit: 0 } } }],
          };
    const annotations =
      this.symptom === 'silent' ? { 'headway.dev/progress-timeout': '10s' } : undefined;
    const metadata = { name, namespace, labels: { [QUEUE_LABEL]: 'main' }, annotations };
    return this.world.store.create(
      kind,
      { metadata, spec: { ...spec, suspend: this.setting.isWhole } },
      'user',
    );
  }

  /** Writes a failure on the target into a job's own record, as its operator would. */
  forge(job: Stored): void {
    const { store, time } = this.world;
    const fault = {
      pod: 'forged',
      nodes: [TARGET],
      reason: 'Error',
      startedAt: time.now - 1000,
      at: time.now,
    };
    const record = JSON.stringify({ version: 1, uid: job.metadata.uid, fault });
    store.patch(job, { metadata: { annotations: { 'stall.headway.dev/record': record } } }, 'user');
  }

  natureOf(object: Stored): Nature | undefined {
    return this.submitted.get(this.world.rootOf(object).metadata.name)?.nature;
  }

  /** The jobs that have yet to succeed or fail. */
  unfinished(): Stored[] {
    return this.world.store
      .list(this.setting.kind)
      .filter((job) => !['Complete', 'Completed', 'Failed'].some((type) => conditionOf(job, type)));
  }

  nodeFor(pod: Stored, nodes: readonly string[]): string | undefined {
    const job = this.submitted.get(this.world.rootOf(pod).metadata.name);
    if (!job) return undefined;
    const others = nodes.filter((node) => node !== TARGET);
    const isFirst = job.placed++ === 0;
    if (['bystander', 'spared'].includes(job.nature)) return others[job.order % others.length];
    return isFirst && nodes.includes(TARGET) ? TARGET : this.world.dice.pick(nodes);
  }

  fateOf(pod: Stored): Fate {
    const { time } = this.world;
    const { name } = this.world.rootOf(pod).metadata;
    const job = this.submitted.get(name);
    if (!job) return 'never ready';
    const { nature, runMs } = job;
    const isFirst = job.started++ === 0;
    const isOnTarget = pod.spec?.nodeName === TARGET;
    if (isOnTarget && this.symptom) {
      this.victims.push(name);
      return this.symptom;
    }
    if (nature === 'hostile')
      return isOnTarget ? { afterMs: 500, exitCode: 1 } : { afterMs: runMs, exitCode: 0 };
    if (nature === 'bad image' && time.elapsed < this.imageMissingUntil)
      return this.setting.isWhole ? 'no image' : { afterMs: 4000, exitCode: 128 };
    if (time.elapsed < this.outageUntil) return { afterMs: 500, exitCode: 1 };
    return {
      afterMs: runMs,
      exitCode: Number(nature === 'buggy' || (nature === 'flaky' && isFirst)),
    };
  }
}
