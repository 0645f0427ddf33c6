import { connect, UserError } from '@headway-k8s/core/runtime';
import { locateBinaries } from '../binaries/locate.js';
import type { LocalCluster, LocalClusterOptions } from '../cluster.js';
import { freePort, listenOnFreePort, LOOPBACK, portOf } from '../network/ports.js';
import { hostPid, requireNamespaces } from './namespaces.js';
import { checkPodOptions, nodesOf } from './pod-options.js';
import { RemotePrograms } from './programs.js';
import { StateDirectory } from './state-directory.js';
import { SupervisorProcess } from './supervisor-process.js';

/**
 * Starts a real control plane and the local node, and resolves once Pods can be scheduled.
 * The cluster ends with this process at the latest.
 *
 * @throws NamespacesRefused if Pods are to be processes, and this system does not allow that.
 */
export async function startLocalCluster(options: LocalClusterOptions): Promise<LocalCluster> {
  const { pods, crds = [], flags, simulatedRunFor, onProgress, signal } = options;
  const nodes = nodesOf(options);
  if (!['process', 'simulated'].includes(pods)) {
    throw new UserError(`pods must be "process" or "simulated", not ${JSON.stringify(pods)}.`);
  }
  checkPodOptions(options);
  if (pods === 'process') await requireNamespaces();

  const state = await StateDirectory.claim(options.stateDirectory);
  const programs = new RemotePrograms();
  let started: SupervisorProcess | undefined;
  let stopping: Promise<void> | undefined;
  const stop = () =>
    (stopping ??= (async () => {
      await started?.stop();
      await state.clear();
    })());
  const cancel = () => void started?.stop();
  signal?.addEventListener('abort', cancel);

  try {
    const binaries = await locateBinaries(options);
    signal?.throwIfAborted();
    const supervisor = new SupervisorProcess(pods, state, (report) => {
      if (report.type === 'progress') onProgress?.(report.step);
      if (report.type === 'output' || report.type === 'exit') programs.receive(report);
    });
    started = supervisor;
    void supervisor.ended.then(() => programs.endAll());

    // A socket stays in its network namespace when it is passed to another process. The supervisor
    // accepts on this one, so that the host can reach the API server.
    const apiListener = pods === 'process' ? await listenOnFreePort() : undefined;
    const apiPort = apiListener ? portOf(apiListener) : await freePort();
    const { privateDirectory, logs: logDirectory } = state;
    const { images } = options;
    const settings = { pods, nodes, crds, flags, simulatedRunFor, images, binaries, apiPort };
    const kubeconfig = await supervisor
      .call('start', { ...settings, privateDirectory, logDirectory }, apiListener)
      .finally(() => apiListener?.close());
    await state.publish(kubeconfig, binaries.kubectl);
    const client = await connect({ kubeconfig: state.kubeconfig });
    void supervisor.ended.then(() => client.close());
    signal?.throwIfAborted();

    const toHostPid = (pid: number) => (apiListener ? hostPid(supervisor.pid ?? 0, pid) : pid);
    return {
      backend: 'local',
      pods,
      client,
      stop,
      kubeconfig: state.kubeconfig,
      kubectl: state.kubectl,
      stateDirectory: state.path,
      privateDirectory,
      crashed: new Promise((resolve) => {
        void supervisor.ended.then((cause) => stopping ?? resolve(cause));
      }),
      spawn: (command, args, { env = process.env } = {}) =>
        programs.spawn(supervisor, { command, args, env: { ...env } }, toHostPid),
      freePort: () => supervisor.call('freePort', null),
      expose: (port) => Promise.resolve(`${LOOPBACK}:${port}`),
      kubeconfigFor: ({ name, namespace }) => supervisor.call('kubeconfigFor', { name, namespace }),
      addNode: (node) => supervisor.call('addNode', node),
      loseNode: (name) => supervisor.call('loseNode', name),
      restartApiServer: ({ downForMs = 0 } = {}) => supervisor.call('restartApiServer', downForMs),
      restartEtcd: ({ downForMs = 0 } = {}) => supervisor.call('restartEtcd', downForMs),
    };
  } catch (error) {
    await stop();
    signal?.throwIfAborted();
    throw error;
  } finally {
    signal?.removeEventListener('abort', cancel);
  }
}
