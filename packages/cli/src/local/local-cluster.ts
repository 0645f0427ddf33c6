import { join } from 'node:path';
import { crds } from '@headway-k8s/api';
import {
  installOperator,
  NamespacesRefused,
  startLocalCluster,
  type LocalCluster,
  type PodMode,
} from '@headway-k8s/cluster';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { whenAborted } from '../interruption.js';
import { readCrdFolder } from '../manifests/crd-folder.js';
import type { Say } from '../terminal/screen.js';
import { keepRunning } from './keep-running.js';
import { OPERATOR_COMMAND, OPERATORS, type OperatorName } from './operators.js';

/** The flags that shape a local cluster. */
export interface ClusterChoice {
  readonly operators: readonly OperatorName[];
  readonly pods?: PodMode;
  readonly nodes: number;
  readonly crds?: string;
  readonly stateDir?: string;
}

export interface Session {
  /** The path of this program. */
  readonly self: string;
  readonly say: Say;
  readonly signal: AbortSignal;
}

const POD_MODES: Record<PodMode, string> = {
  process: "Pods are processes that run from this machine's files; images are not pulled.",
  simulated: 'Pods are simulated: their commands do not run.',
};

/** Runs `work` on a cluster with its operators, and leaves nothing of either running. */
export async function withLocalCluster<T>(
  choice: ClusterChoice,
  session: Session,
  work: (cluster: LocalCluster) => Promise<T>,
): Promise<T> {
  const cluster = await startCluster(choice, session);
  const ending = new AbortController();
  const crashed = cluster.crashed.then((cause) => {
    ending.abort();
    throw cause;
  });
  try {
    const working = startOperators(cluster, choice.operators, { ...session, signal: ending.signal })
      .catch((error: unknown) => {
        if (choice.stateDir) throw error;
        throw new UserError(`${messageOf(error)}. Pass --state-dir to keep the logs.`);
      })
      .then(() => session.say(`The cluster is ready. ${POD_MODES[cluster.pods]}`, 'good'))
      .then(() => work(cluster));
    return await Promise.race([whenAborted(session.signal), crashed, working]);
  } finally {
    ending.abort();
    await cluster.stop();
  }
}

async function startCluster(choice: ClusterChoice, { say, signal }: Session) {
  const options = {
    nodes: choice.nodes,
    stateDirectory: choice.stateDir,
    crds: choice.crds === undefined ? crds(choice.operators) : await readCrdFolder(choice.crds),
    onProgress: (step: string) => say(`${step}…`),
    signal,
  };
  try {
    return await startLocalCluster({ ...options, pods: choice.pods ?? 'process' });
  } catch (error) {
    if (choice.pods || !(error instanceof NamespacesRefused)) throw error;
    say(`Pods cannot run as processes here: ${error.reason}. Simulating them instead.`, 'waiting');
    return startLocalCluster({ ...options, pods: 'simulated' });
  }
}

async function startOperators(
  cluster: LocalCluster,
  names: readonly OperatorName[],
  session: Session,
) {
  if (names.length > 0) session.say(`Starting the operators: ${names.join(', ')}…`);
  const start = async (name: OperatorName) =>
    keepRunning({
      ...session,
      title: `${name} operator`,
      pidFile: join(cluster.privateDirectory, `${name}-operator.pid`),
      operator: await installOperator(cluster, OPERATORS[name], {
        command: [process.execPath, session.self, OPERATOR_COMMAND, name],
      }),
    });
  await Promise.all(names.map(start));
}
