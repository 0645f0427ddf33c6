import { join, resolve } from 'node:path';
import { crds, type OperatorName } from '@headway-k8s/api';
import {
  installOperator,
  NamespacesRefused,
  startCluster,
  type Cluster,
  type ClusterOptions,
} from '@headway-k8s/cluster';
import { defaultBackend, followPods, serveDashboards } from '@headway-k8s/cluster/internal';
import { installationOf, messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { OPERATORS } from '@headway-k8s/inspect';
import { whenAborted } from '../terminal/interruption.js';
import { readCrdFolder } from '../manifests/crd-folder.js';
import type { Say } from '../terminal/screen.js';
import { announceSteps } from '../terminal/steps.js';
import { addDefaultRuntimes } from './default-runtimes.js';
import { keepRunning } from './keep-running.js';
import { OPERATOR_COMMAND } from './operator-command.js';
import { nodesInRacks, type RackLayout } from './racks.js';

/** The flags that shape a cluster. */
export interface ClusterChoice extends Partial<
  Pick<ClusterOptions, 'backend' | 'kubeconfig' | 'hostAddress' | 'pods'>
> {
  readonly operators: readonly OperatorName[];
  readonly nodes?: number;
  readonly racks?: RackLayout;
  readonly crds?: string;
  readonly stateDir?: string;
  /** The queue's Configuration file. */
  readonly config?: string;
  readonly stallPolicy?: string;
  /** Whether the queue serves the visibility API. */
  readonly servesApis?: boolean;
  /** Whether to say where each operator's metrics are, which changes when it restarts. */
  readonly showsMetrics?: boolean;
  /** What is about to be applied. */
  readonly objects?: Parameters<typeof addDefaultRuntimes>[1];
}

export interface Session {
  /** The path of this program. */
  readonly self: string;
  readonly say: Say;
  readonly signal: AbortSignal;
}

const POD_MODES: Record<Cluster['pods'], string> = {
  container: "Pods run on the cluster's own Nodes.",
  process: "Pods are processes that run from this machine's files; images are not pulled.",
  simulated: 'Pods are simulated: their commands do not run.',
};

function existingClusterNotice({ pods }: Cluster): string[] {
  const steering = 'That holds only in namespaces labelled simulate.headway.dev/pods=true.';
  const ending = 'Stopping removes the CRDs that were installed, with every object of their kinds.';
  return pods === 'simulated' ? [steering, ending] : [ending];
}

function fileFlagsOf(name: OperatorName, { config, stallPolicy }: ClusterChoice): string[] {
  return [
    ...(config && name === 'queue' ? [`--config=${resolve(config)}`] : []),
    ...(stallPolicy ? [`--stall-policy=${resolve(stallPolicy)}`] : []),
  ];
}

/** Refuses a bad file at once, and not after the cluster has started. */
async function checkFiles(choice: ClusterChoice): Promise<void> {
  if (choice.config && !choice.operators.includes('queue'))
    throw new UserError('--config is for the queue operator, which --operators leaves out.');
  for (const name of choice.operators) {
    const flags = fileFlagsOf(name, choice);
    if (flags.length > 0) await installationOf(OPERATORS[name], flags, 'https://localhost');
  }
}

/** Runs `work` on a cluster with its operators, and leaves nothing of either running. */
export async function withCluster<T>(
  choice: ClusterChoice,
  session: Session,
  work: (cluster: Cluster) => Promise<T>,
): Promise<T> {
  const { say, signal } = session;
  await checkFiles(choice);
  const steps = announceSteps(say);
  const ending = new AbortController();
  let cluster: Cluster | undefined;
  try {
    cluster = await startChosen(choice, session, steps.begin);
    const crashed = cluster.crashed.then((cause) => {
      ending.abort();
      throw cause;
    });
    const unlessEnded = <R>(task: Promise<R>) => Promise.race([whenAborted(signal), crashed, task]);

    if (choice.operators.length > 0)
      steps.begin(`Starting the operators: ${choice.operators.join(', ')}`);
    await unlessEnded(startOperators(cluster, choice, { ...session, signal: ending.signal }));
    // An existing cluster keeps the runtimes that it has, and other CRDs may have no such kind.
    if (choice.operators.includes('training') && !choice.kubeconfig && choice.crds === undefined)
      await unlessEnded(addDefaultRuntimes(cluster, choice.objects ?? []));
    steps.end();
    say(`The cluster is ready. ${POD_MODES[cluster.pods]}`, 'good');
    if (choice.kubeconfig) for (const text of existingClusterNotice(cluster)) say(text, 'waiting');
    return await unlessEnded(work(cluster));
  } finally {
    steps.end();
    ending.abort();
    await cluster?.stop();
  }
}

async function startChosen(
  choice: ClusterChoice,
  { say, signal }: Session,
  onProgress: (step: string) => void,
) {
  const { backend = defaultBackend(), kubeconfig, hostAddress } = choice;
  const options = {
    backend,
    kubeconfig,
    hostAddress,
    nodes: choice.racks ? nodesInRacks(choice.racks) : choice.nodes,
    stateDirectory: choice.stateDir,
    crds: choice.crds === undefined ? crds(choice.operators) : await readCrdFolder(choice.crds),
    onProgress,
    signal,
  };
  try {
    const pods = choice.pods ?? (backend === 'local' ? 'process' : 'container');
    return await startCluster({ ...options, pods });
  } catch (error) {
    if (choice.pods || !(error instanceof NamespacesRefused)) throw error;
    say(`Pods cannot run as processes here: ${error.reason}. Simulating them instead.`, 'waiting');
    return startCluster({ ...options, pods: 'simulated' });
  }
}

/** Operators have no cluster DNS here, and a simulated Pod's address must never be dialled. */
async function rayDashboardFlag(cluster: Cluster, { signal }: Session): Promise<string> {
  if (cluster.pods === 'container') return '--use-kubernetes-proxy';
  if (cluster.pods === 'process') return '--dashboard-url=http://{podIP}:{port}';
  const dashboards = await serveDashboards(followPods(cluster.client));
  const close = () => void dashboards.close();
  if (signal.aborted) close();
  else signal.addEventListener('abort', close);
  return `--dashboard-url=${dashboards.url}`;
}

async function startOperators(cluster: Cluster, choice: ClusterChoice, session: Session) {
  const argsOf = async (name: OperatorName) => [
    ...(name === 'ray' ? ['--enable-webhooks', await rayDashboardFlag(cluster, session)] : []),
    ...fileFlagsOf(name, choice),
  ];
  const where = cluster.pods === 'process' ? ', which only Pods can reach' : '';
  const start = async (name: OperatorName) =>
    keepRunning({
      ...session,
      title: `${name} operator`,
      pidFile: join(cluster.privateDirectory, `${name}-operator.pid`),
      onStart({ metricsUrl }) {
        if (choice.showsMetrics)
          session.say(`The ${name} operator's metrics are at ${metricsUrl}${where}`);
      },
      operator: await installOperator(cluster, OPERATORS[name], {
        command: [process.execPath, session.self, OPERATOR_COMMAND, name],
        args: await argsOf(name),
        servesApis: choice.servesApis && name === 'queue',
      }),
    });
  await Promise.all(choice.operators.map(start)).catch((error: unknown) => {
    if (choice.stateDir) throw error;
    throw new UserError(`${messageOf(error)}. Pass --state-dir to keep the logs.`);
  });
}
