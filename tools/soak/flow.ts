import { setTimeout as sleep } from 'node:timers/promises';
import * as api from '@headway-k8s/api';
import { Namespace, ServiceAccount } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import type { Dice } from '@headway-k8s/testing/internal';
import { FAMILIES, JOB_KINDS, manifestOf, type Order, type Shape } from './jobs.js';
import type { Entry, Ledger } from './ledger.js';
import { persist, until } from './patience.js';

export const QUOTA = 6;
export const QUEUE = { name: 'storm' };
export const HOME = 'storm';

const BETWEEN_JOBS_MS = 2000;
/** So that a slow machine gets fewer jobs, not a longer queue. */
const MAX_AT_ONCE = 16;
/** Checked all along, as a later fault could free a hung job, or delete it. */
const HUNG_AFTER_MS = 300_000;

export const describeJob = ({ job }: Entry) =>
  JSON.stringify({ annotations: job.metadata.annotations, status: job.status });

/** The users: they keep submitting jobs, cancel a few, and delete those that have ended. */
export class Flow {
  private submitted = 0;
  private readonly cancelled = new Set<string>();

  constructor(
    private readonly client: ApiClient,
    private readonly ledger: Ledger,
    private readonly dice: Dice,
    private readonly complain: (violation: string) => void,
  ) {}

  /** Standing jobs have no running time, and are not part of the flow. */
  get underWay() {
    return this.ledger.living.filter(({ order }) => order.runSeconds > 0);
  }

  async open() {
    const flavors = [{ name: 'any', resources: [{ name: 'cpu', nominalQuota: QUOTA }] }];
    const spec = {
      namespaceSelector: {},
      preemption: { withinClusterQueue: 'LowerPriority' },
      resourceGroups: [{ coveredResources: ['cpu'], flavors }],
    };
    await this.apply(api.ResourceFlavor, { metadata: { name: 'any' } });
    await this.apply(api.WorkloadPriorityClass, { metadata: { name: 'urgent' }, value: 100 });
    await this.apply(api.ClusterQueue, { metadata: QUEUE, spec });
    await this.addNamespace(HOME);
  }

  async addNamespace(namespace: string) {
    await this.apply(Namespace, { metadata: { name: namespace } });
    await this.addLocalQueue(namespace, 'main');
    await until(`${namespace} can take Pods`, () =>
      this.client.get(ServiceAccount, { namespace, name: 'default' }),
    );
  }

  addLocalQueue(namespace: string, name: string) {
    const spec = { clusterQueue: QUEUE.name };
    return this.apply(api.LocalQueue, { metadata: { namespace, name }, spec });
  }

  /** Resolves once it exists. */
  async insistOn(shape: Shape, order: Order) {
    this.ledger.expect(order);
    await this.apply(shape.kind, manifestOf(shape, order, HOME));
    await until(`${order.name} is seen`, () => this.ledger.entries.get(order.name)!.seenAt);
  }

  /** A webhook that is down or a CRD that is gone may turn it away. */
  async offer(namespace: string, dice: Dice) {
    const shape = dice.pick(FAMILIES[this.submitted % FAMILIES.length])!;
    const queue = dice.chance(0.6) ? 'main' : undefined;
    const order = {
      name: `${shape.kind.kind.toLowerCase()}-${++this.submitted}`,
      fate: dice.pick(shape.fates)!,
      runSeconds: dice.between(2, 6),
      hasTtl: dice.chance(0.5) && shape.takesTtl,
      isUrgent: dice.chance(0.25) && queue !== undefined,
      queue,
    };
    if (dice.chance(0.05)) this.cancelled.add(order.name);
    this.ledger.expect(order);
    await this.client
      .create(shape.kind, manifestOf(shape, order, namespace))
      .catch(() => undefined);
  }

  async run(signal: AbortSignal) {
    while (!signal.aborted) {
      await Promise.all([
        this.underWay.length < MAX_AT_ONCE && this.offer(HOME, this.dice),
        this.tidy(),
        sleep(BETWEEN_JOBS_MS),
      ]);
    }
  }

  async tidy() {
    for (const entry of this.underWay) {
      const { order, end, seenAt, inLineMs } = entry;
      const lastedMs = performance.now() - seenAt! - inLineMs;
      if (lastedMs > HUNG_AFTER_MS && !this.cancelled.has(order.name)) {
        this.complain(`${order.name} hung: ${describeJob(entry)}`);
        this.cancelled.add(order.name);
      }
      if (this.cancelled.has(order.name) || (end && !order.hasTtl))
        await this.dismiss(entry).catch(() => undefined);
    }
  }

  async dismiss(entry: Entry) {
    const { job } = entry;
    if (!job || job.metadata.deletionTimestamp) return;
    entry.isDismissed = true;
    await this.client.delete(
      JOB_KINDS.find(({ kind }) => kind === job.kind)!,
      job.metadata,
    );
  }

  private apply(kind, manifest) {
    return persist(() => this.client.apply(kind, manifest, { manager: 'storm' }));
  }
}
