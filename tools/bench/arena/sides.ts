import { crds } from '@headway-k8s/api';
import { installOperator } from '@headway-k8s/cluster';
import { shippedOperator } from '../../../e2e/harness/operator-under-test.js';
import type { World } from '../../../e2e/harness/world.js';
import { operatorFor, Peer, peerCrds } from '../../../e2e/peers/index.js';
import type { PeerName, PeerOptions } from '../../../e2e/peers/index.js';
import type { Running } from './contender.js';

export interface Entry {
  /** Another build than the usual one. */
  readonly program?: string;
  /** For ours alone. */
  readonly args?: readonly string[];
  /** For the peer alone: laid over its Configuration file. */
  readonly configuration?: object;
  /** A folder for CPU profiles. */
  readonly profileIn?: string;
}

export interface Side {
  readonly isOurs: boolean;
  crds(operators: PeerName[]): Promise<object[]> | object[];
  /** Gives a function that starts it. */
  install(world: World, name: PeerName, entry: Entry): Promise<() => Promise<Running>>;
}

async function ours(world: World, name: PeerName, entry: Entry) {
  const { operator, script } = shippedOperator(operatorFor(name));
  const dashboard = name === 'ray' && world.dashboard.url;
  const profiling = entry.profileIn ? ['--cpu-prof', `--cpu-prof-dir=${entry.profileIn}`] : [];
  const installed = await installOperator(world.cluster, operator, {
    command: [process.execPath, ...profiling, entry.program ?? script],
    args: [...(dashboard ? [`--dashboard-url=${dashboard}`] : []), ...(entry.args ?? [])],
  });
  return async () => {
    const { pid, exited, kill, metricsUrl } = await installed.start();
    return { pid, exited, metricsUrl, stop: (signal = 'SIGTERM') => (kill(signal), exited) };
  };
}

const theirs =
  (settings: Partial<Record<PeerName, PeerOptions>>): Side['install'] =>
  async (world, name, { program, configuration }) => {
    const peer = await Peer.install(world, name, { ...settings[name], program, trustsHeads: true });
    return async () => {
      await peer.start({ configuration });
      return { pid: peer.process.pid, exited: peer.process.exited, stop: () => peer.stop() };
    };
  };

const QPS = 2000;
const BURST = 4000;
const WORKERS = 16;
const clientConnection = { qps: QPS, burst: BURST };
const KUEUE_KINDS = ['Job.batch', 'JobSet.jobset.x-k8s.io', 'Workload.kueue.x-k8s.io'];

const RAISED = {
  // It has no setting for its workers.
  jobset: { configuration: { clientConnection } },
  queue: {
    configuration: {
      clientConnection,
      controller: {
        groupKindConcurrency: Object.fromEntries(KUEUE_KINDS.map((kind) => [kind, WORKERS])),
      },
    },
  },
  mpi: {
    args: [
      ...[`--kube-api-qps=${QPS}`, `--kube-api-burst=${BURST}`, `--threadiness=${WORKERS}`],
      ...[`--controller-queue-rate-limit=${QPS}`, `--controller-queue-burst=${BURST}`],
    ],
  },
  trainer: {
    configuration: {
      clientConnection,
      controller: { groupKindConcurrency: { 'TrainJob.trainer.kubeflow.org': WORKERS } },
    },
  },
  ray: { args: [`--qps=${QPS}`, `--burst=${BURST}`, `--reconcile-concurrency=${WORKERS}`] },
  training: {
    args: [`--kube-api-qps=${QPS}`, `--kube-api-burst=${BURST}`, `--controller-threads=${WORKERS}`],
  },
};

/** A TrainJob's child is a JobSet. */
const withChildren = (names: PeerName[]): PeerName[] =>
  names.includes('trainer') ? [...names, 'jobset'] : names;
const ourCrds = (names: PeerName[]) => crds(withChildren(names).map(operatorFor));
const theirCrds = (names: PeerName[]) => peerCrds(...withChildren(names));

export const SIDES = {
  headway: { isOurs: true, crds: ourCrds, install: ours },
  peer: { isOurs: false, crds: theirCrds, install: theirs({}) },
  'peer-raised': { isOurs: false, crds: theirCrds, install: theirs(RAISED) },
  floor: { isOurs: true, crds: ourCrds, install: ours },
} satisfies Record<string, Side>;

export type SideName = keyof typeof SIDES;
