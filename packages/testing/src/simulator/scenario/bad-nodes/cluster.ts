// A scheduler and a kubelet for the scenario of bad Nodes, in which a Pod's fate depends on its Node.
import { HOSTNAME } from '../../cluster/labels.js';
import {
  endContainer,
  startContainer,
  statusOf,
  type ContainerState,
} from '../../cluster/pod-status.js';
import { hasStopped, isDeleting, isGated, valueAt, type Stored } from '../../model/objects.js';
import type { World } from '../../world.js';

/** What becomes of a Pod. `silent` is ready, and logs nothing. */
export type Fate =
  | { readonly afterMs: number; readonly exitCode: number }
  | 'never ready'
  | 'silent'
  | 'no image';

export interface Behaviour {
  /** The Node that the scheduler picks for a Pod, among those that suit it best. */
  nodeFor(pod: Stored, nodes: readonly string[]): string | undefined;
  fateOf(pod: Stored): Fate;
}

const REQUIRED = 'requiredDuringSchedulingIgnoredDuringExecution';
const PREFERRED = 'preferredDuringSchedulingIgnoredDuringExecution';

export const isTainted = ({ spec }: Stored) =>
  !!(spec?.['taints'] as unknown[] | undefined)?.length;

export class Cluster {
  private readonly containers = new Map<string, ContainerState>();
  private readonly silent = new Set<string>();

  constructor(
    private readonly world: World,
    readonly nodes: readonly string[],
    private readonly behaviour: Behaviour,
  ) {
    const { store } = world;
    for (const name of nodes) {
      const status = {
        allocatable: { cpu: '4', pods: '110' },
        conditions: [{ type: 'Ready', status: 'True' }],
      };
      store.create('Node', { metadata: { name, labels: { [HOSTNAME]: name } }, status }, 'kubelet');
    }
    const schedule = world.batching(5, 300, (pod) => this.schedule(pod));
    const remove = world.batching(50, 1000, (pod) =>
      store.delete(pod, { gracePeriodSeconds: 0 }, 'kubelet'),
    );
    const stop = world.batching(50, 1000, (pod) => this.exit(pod, 143));
    store.listeners.add(({ before, after, isGone }) => {
      if (after.kind !== 'Pod' || isGone) return;
      if (isDeleting(after)) remove(after);
      else if (after.spec?.['activeDeadlineSeconds']) stop(after);
      else if ((!before || isGated(before)) && !isGated(after)) schedule(after);
    });
  }

  isSilent(pod: Stored): boolean {
    return this.silent.has(pod.metadata.uid);
  }

  exit(pod: Stored, exitCode: number): void {
    const container = this.containers.get(pod.metadata.uid);
    if (!container || container.exit) return;
    endContainer(container, exitCode, this.world.time.stamp());
    this.report(pod, container);
  }

  private schedule(pod: Stored): void {
    const { store } = this.world;
    const host = valueAt(pod.spec, ['nodeSelector', HOSTNAME]);
    // The operators' affinities only ever name Nodes to keep off.
    const outside = (part: string) => (node: string) =>
      !JSON.stringify(valueAt(pod.spec, ['affinity', 'nodeAffinity', part]) ?? '').includes(
        `"${node}"`,
      );
    const allowed = store
      .list('Node')
      .filter((node) => !isTainted(node) && (host ?? node.metadata.name) === node.metadata.name)
      .map(({ metadata }) => metadata.name)
      .filter(outside(REQUIRED));
    const preferred = allowed.filter(outside(PREFERRED));
    const nodeName = this.behaviour.nodeFor(pod, preferred.length > 0 ? preferred : allowed);
    if (!nodeName) {
      this.later(pod, 5000, (now) => this.schedule(now));
      return;
    }
    store.patch(pod, { spec: { nodeName } }, 'scheduler');
    this.later(pod, this.world.dice.between(200, 1500), (now) => this.start(now));
  }

  private start(pod: Stored): void {
    const fate = this.behaviour.fateOf(pod);
    const container: ContainerState = {
      name: 'main',
      image: 'trainer',
      restartCount: 0,
      isReady: false,
    };
    this.containers.set(pod.metadata.uid, container);
    if (fate === 'no image') container.waiting = 'ImagePullBackOff';
    else startContainer(container, this.world.time.stamp());
    container.isReady = fate !== 'no image' && fate !== 'never ready';
    if (fate === 'silent') this.silent.add(pod.metadata.uid);
    this.report(pod, container);
    if (typeof fate === 'object')
      this.later(pod, fate.afterMs, (now) => this.exit(now, fate.exitCode));
  }

  private later(pod: Stored, ms: number, step: (pod: Stored) => void): void {
    this.world.soon(ms, ms, () => {
      const current = this.world.store.current(pod);
      if (current && !hasStopped(current) && !isDeleting(current)) step(current);
    });
  }

  private report(pod: Stored, container: ContainerState): void {
    const { store, time } = this.world;
    const state = {
      containers: [container],
      hasSandbox: true,
      hasEnded: !!container.exit,
      boot: 0,
    };
    store.patch(pod, { status: statusOf(state, pod.status, time.stamp()) }, 'kubelet', {
      ofStatus: true,
    });
  }
}
