import { randomBytes } from 'node:crypto';
import { resolve } from 'node:path';
import { connect, type ApiClient } from '@headway-k8s/core/runtime';
import type { Backend, Cluster, ClusterOptions, LocalClusterOptions } from '../cluster.js';
import { deleteRunObjects } from '../external/cleanup.js';
import { labellingClient } from '../external/labelling-client.js';
import { nodesOf } from '../launcher/pod-options.js';
import { RemotePrograms } from '../launcher/programs.js';
import { startLocalCluster } from '../launcher/start.js';
import { StateDirectory } from '../launcher/state-directory.js';
import { SupervisorProcess } from '../launcher/supervisor-process.js';
import { freePort, LOOPBACK } from '../network/ports.js';
import { k3s } from './k3s.js';
import { kind } from './kind.js';
import { checkOptions, defaultBackend } from './options.js';
import type { ProvidedCluster, Provider } from './provider.js';
import { routeByAddress } from './routes.js';

const existing: Provider = ({ kubeconfig = '', hostAddress = LOOPBACK }) =>
  Promise.resolve({ kubeconfig: resolve(kubeconfig), route: routeByAddress(hostAddress) });

const PROVIDERS = { k3s, kind, existing };

/** Starts a cluster or attaches to an existing one, and resolves once Pods can be scheduled. */
export async function startCluster(options: ClusterOptions): Promise<Cluster> {
  const { backend = defaultBackend() } = options;
  checkOptions(backend, options);
  return backend === 'local'
    ? startLocalCluster(options as LocalClusterOptions)
    : startExternalCluster(backend, options);
}

async function startExternalCluster(
  backend: Exclude<Backend, 'local'>,
  options: ClusterOptions,
): Promise<Cluster> {
  const { pods, crds = [], simulatedRunFor, onProgress, signal } = options;
  const nodes = pods === 'simulated' ? nodesOf(options) : undefined;
  const state = await StateDirectory.claim(options.stateDirectory);
  const programs = new RemotePrograms();
  let provided: ProvidedCluster | undefined;
  let connected: ApiClient | undefined;
  let started: SupervisorProcess | undefined;
  let runId: string | undefined;
  let hasCrashed = false;

  async function release(): Promise<void> {
    try {
      if (!hasCrashed) await started?.call('detach', null);
      else if (runId && connected) await deleteRunObjects(connected, runId);
    } finally {
      await started?.stop();
      connected?.close();
      provided?.route.close?.();
      await Promise.resolve(provided?.destroy?.()).finally(() => state.clear());
    }
  }
  let stopping: Promise<void> | undefined;
  const stop = () => (stopping ??= release());

  try {
    provided = await PROVIDERS[backend](options, state.privateDirectory);
    const { route, deleteCommand, destroy } = provided;
    if (destroy) await state.publish(provided.kubeconfig);
    const kubeconfig = destroy ? state.kubeconfig : provided.kubeconfig;
    connected = await connect({ kubeconfig });
    const port = await freePort();
    const webhook = { port, address: await route.expose(port) };
    signal?.throwIfAborted();

    onProgress?.('Preparing the cluster');
    const supervisor = new SupervisorProcess('external', state, (report) => {
      if (report.type === 'output' || report.type === 'exit') programs.receive(report);
    });
    started = supervisor;
    void supervisor.ended.then(() => {
      hasCrashed = true;
      programs.endAll();
    });
    runId = destroy ? undefined : randomBytes(4).toString('hex');
    const { path, isTemporary, privateDirectory } = state;
    const settings = { kubeconfig, crds, nodes, simulatedRunFor, runId, deleteCommand, webhook };
    await supervisor.call('attach', { ...settings, state: { path, isTemporary } });
    signal?.throwIfAborted();

    return {
      backend,
      pods,
      kubeconfig,
      stop,
      client: runId ? labellingClient(connected, runId) : connected,
      stateDirectory: path,
      privateDirectory,
      crashed: new Promise((resolve) => {
        void supervisor.ended.then((cause) => {
          if (!stopping) resolve(cause);
        });
      }),
      spawn: (command, args, { env = process.env } = {}) =>
        programs.spawn(supervisor, { command, args, env: { ...env } }, (pid) => pid),
      freePort: () => supervisor.call('freePort', null),
      expose: (port) => route.expose(port),
      kubeconfigFor: ({ name, namespace }) => supervisor.call('kubeconfigFor', { name, namespace }),
      addNode: (node) => supervisor.call('addNode', node),
      loseNode: (name) => supervisor.call('loseNode', name),
    };
  } catch (error) {
    await stop();
    signal?.throwIfAborted();
    throw error;
  }
}
