// Faults that are injected at a random time. Faults of single requests are in network.ts.
import type { Kubelet } from './cluster/kubelet.js';
import { NODES, type Nodes } from './cluster/nodes.js';
import type { Ray } from './cluster/ray.js';
import { hasStopped, isDeleting } from './model/objects.js';
import { kindDefinedBy } from './model/resources.js';
import type { OperatorDeployments } from './process.js';
import type { World } from './world.js';

export interface FaultTargets {
  readonly world: World;
  readonly deployments: OperatorDeployments;
  readonly kubelet: Kubelet;
  readonly nodes: Nodes;
  readonly ray: Ray;
  readonly refusedKinds: Set<string>;
}

/** Injects a fault. Returns what it affected, or undefined if there was no target. */
type Fault = (targets: FaultTargets) => string | undefined;

const BUSY_KINDS = [
  'Pod',
  'Job',
  'Workload',
  'RayCluster',
  'RayJob',
  'JobSet',
  'PyTorchJob',
  'MPIJob',
  'TrainJob',
  'ClusterQueue',
] as const;
export const MAX_FAULT_MS = 70_000;

const watchesOf = ({ world, deployments }: FaultTargets) => [
  ...(world.dice.pick(deployments.processes)?.network.watches ?? []),
];

export const TIMED_FAULTS: Readonly<Record<string, Fault>> = {
  'watch lag'(targets) {
    const { dice, time } = targets.world;
    const watches = watchesOf(targets).filter(
      ({ kind }) => BUSY_KINDS.some((one) => one === kind) && dice.chance(0.4),
    );
    for (const watch of watches) watch.lagUntil = time.elapsed + dice.between(500, 25_000);
    return watches.map(({ kind }) => kind).join() || undefined;
  },
  'watch drop'(targets) {
    const watches = watchesOf(targets).filter(() => targets.world.dice.chance(0.3));
    for (const watch of watches) watch.drop();
    return watches.map(({ kind }) => kind).join() || undefined;
  },
  'watch expiry'(targets) {
    const watches = watchesOf(targets).filter(() => targets.world.dice.chance(0.5));
    targets.world.server.compact();
    for (const watch of watches) watch.drop();
    return watches.map(({ kind }) => kind).join() || undefined;
  },
  'leader change'({ world, deployments }) {
    const process = world.dice.pick(deployments.processes);
    if (!process) return undefined;
    deployments.start(process.instance);
    const isFrozen = world.dice.chance(0.5);
    if (isFrozen) process.freeze(world.dice.between(15_000, 60_000));
    else world.soon(100, 2000, () => process.stop());
    return `${process.instance.operator} is ${isFrozen ? 'frozen' : 'stopped'}`;
  },
  'CRD removed'({ world, deployments }) {
    const { store, dice } = world;
    const kind = dice.pick(['PodGroup', 'PodGroup', 'TFJob', 'JobSet']);
    const crd = store.list('CustomResourceDefinition').find((one) => kindDefinedBy(one) === kind);
    if (!crd) return undefined;
    store.delete(crd, {}, 'user');
    for (const { network } of deployments.processes)
      for (const watch of network.watches) if (watch.kind === kind) watch.drop();
    const { name } = crd.metadata;
    if (dice.chance(0.8))
      world.soon(1000, 40_000, () =>
        store.create(crd.kind, { metadata: { name }, spec: crd.spec }, 'user'),
      );
    return kind;
  },
  'Pod dies'({ world, kubelet }) {
    const isVictim = (pod: Parameters<typeof hasStopped>[0]) =>
      pod.spec?.nodeName &&
      pod.metadata.ownerReferences &&
      !hasStopped(pod) &&
      !isDeleting(pod) &&
      kubelet.isReachable(pod);
    const pod = world.dice.pick(world.store.list('Pod').filter(isVictim));
    if (pod && world.dice.chance(0.5)) kubelet.kill(pod, 137);
    else if (pod) world.store.delete(pod, {}, 'user');
    return pod?.metadata.name;
  },
  'Node dies'({ world, nodes }) {
    const name = world.dice.pick(NODES);
    nodes.lose(name, world.dice.between(10_000, MAX_FAULT_MS));
    return name;
  },
  'Node reboots'({ world, kubelet }) {
    const name = world.dice.pick(NODES);
    return kubelet.reboot(name) ? name : undefined;
  },
  'dashboards hang'({ world, ray }) {
    ray.hangsUntil = world.time.elapsed + world.dice.between(2000, MAX_FAULT_MS);
    return '';
  },
  'clock jump'({ world }) {
    const ms = world.dice.pick([-15_000, -2000, 5000, 60_000, 3_600_000]);
    world.time.wallOffset += ms;
    return `${ms} ms`;
  },
  'creates refused'({ world, refusedKinds }) {
    const kind = world.dice.pick(['Pod', 'Job', 'Service', 'Workload', 'RayCluster']);
    refusedKinds.add(kind);
    world.soon(1000, 40_000, () => refusedKinds.delete(kind));
    return kind;
  },
};
