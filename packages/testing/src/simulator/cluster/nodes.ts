// The scheduler, a gang scheduler, and what Kubernetes does about a Node that dies.
import {
  conditionOf,
  hasStopped,
  isDeleting,
  type Stored,
  isGated,
  valueAt,
} from '../model/objects.js';
import type { World } from '../world.js';
import type { Kubelet } from './kubelet.js';
import { BAD_NODE } from './script.js';
import { FLAVOR_LABELS, HOSTNAME, RACK } from './labels.js';

export const NODES = ['node-a', 'node-b', 'node-c', BAD_NODE] as const;
/** Those of each Node. Only the queue heeds them. */
const CPUS = [2, 3, 2, 2];

const BY = 'scheduler';
const EVICTION_MS = 30_000;

const addressOf = (name: string) => ({ kind: 'Node', metadata: { name } });

export class Nodes {
  constructor(
    private readonly world: World,
    private readonly kubelet: Kubelet,
  ) {
    const { store } = world;
    for (const name of NODES) this.join(name);
    const place = world.batching(5, 300, (pod) => {
      if (isGated(pod) || pod.spec?.nodeName) return;
      const host = valueAt(pod.spec, ['nodeSelector', HOSTNAME]);
      const affinity = JSON.stringify(pod.spec?.['affinity'] ?? '');
      const free = store
        .list('Node')
        .filter(
          (node) => conditionOf(node, 'Ready') && !affinity.includes(`"${node.metadata.name}"`),
        )
        .filter(({ metadata }) => !host || metadata.name === host);
      const nodeName = world.dice.pick(free)?.metadata.name;
      if (nodeName) store.patch(pod, { spec: { nodeName } }, BY);
      else world.soon(5000, 5000, () => place(pod));
    });
    const admit = world.batching(100, 25_000, (group) =>
      store.patch(group, { status: { phase: 'Inqueue' } }, BY),
    );
    store.listeners.add(({ before, after }) => {
      if (after.kind === 'Pod' && (!before || isGated(before))) place(after);
      if (!before && after.kind === 'PodGroup') admit(after);
    });
  }

  /**
   * Loses a Node for `forMs`. It then comes back, either rebooted or as a new Node of the same
   * name.
   */
  lose(name: string, forMs: number): void {
    const { world, kubelet } = this;
    const { store } = world;
    if (kubelet.lostNodes.has(name)) return;
    kubelet.lostNodes.add(name);
    const whileLost = (ms: number, step: (pod: Stored) => void) =>
      world.soon(ms, ms, () => {
        const pods = store
          .list('Pod')
          .filter((pod) => pod.spec?.nodeName === name && !hasStopped(pod));
        if (ms < forMs) for (const pod of pods) step(pod);
      });
    this.report(name, 'Unknown');
    const unready = { status: { conditions: [{ type: 'Ready', status: 'False' }] } };
    whileLost(1000, (pod) => store.patch(pod, unready, BY, { ofStatus: true }));
    whileLost(EVICTION_MS, (pod) => isDeleting(pod) || store.delete(pod, {}, BY));
    world.soon(forMs, forMs, () => {
      if (world.dice.chance(0.5)) {
        store.delete(addressOf(name), {}, BY);
        for (const pod of store.list('Pod').filter(({ spec }) => spec?.nodeName === name))
          store.delete(pod, { gracePeriodSeconds: 0 }, BY);
        this.join(name);
      }
      this.report(name, 'True');
      kubelet.recover(name);
    });
  }

  private join(name: string): void {
    const index = NODES.findIndex((one) => one === name);
    const labels = {
      ...FLAVOR_LABELS,
      zone: index > 0 ? 'east' : 'west',
      [HOSTNAME]: name,
      [RACK]: `rack-${index % 2}`,
    };
    const allocatable = { cpu: String(CPUS[index]), memory: '1Ti', pods: '110' };
    this.world.store.create('Node', { metadata: { name, labels }, status: { allocatable } }, BY);
    this.report(name, 'True');
  }

  private report(name: string, status: string): void {
    const conditions = [{ type: 'Ready', status, lastTransitionTime: this.world.time.stamp() }];
    this.world.store.patch(addressOf(name), { status: { conditions } }, BY);
  }
}
