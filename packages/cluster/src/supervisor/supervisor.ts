import { writeFile } from 'node:fs/promises';
import type { Server } from 'node:net';
import { join } from 'node:path';
import { clientFor, type Logger } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import type { ChildProcesses } from '../control-plane/child-processes.js';
import { ControlPlane, isApiReady } from '../control-plane/control-plane.js';
import { requestToken, writeCredentials } from '../control-plane/credentials.js';
import { kubeconfigText } from '../control-plane/kubeconfig.js';
import { ExternalCluster } from '../external/external-cluster.js';
import { ADDRESSES } from '../network/addresses.js';
import { freePort, LOOPBACK, relay, reservePort } from '../network/ports.js';
import { serveKubeletApi } from '../node/kubelet-server.js';
import { Kubelet } from '../node/kubelet.js';
import { Nodes } from '../node/nodes.js';
import type { PodRuntime } from '../node/runtime.js';
import { scriptedDuration } from '../node/script.js';
import { createClusterNetwork } from '../process/pod-network.js';
import { startProcessRuntime } from '../process/process-runtime.js';
import { SimulatedPod } from '../simulated/simulated-pod.js';
import { startProvisioner } from '../storage/provisioner.js';
import type { Commands, ExternalSettings, Report, Settings } from '../supervisor-protocol.js';
import { Programs } from './programs.js';

const TOKEN_SECONDS = 365 * 86_400;

interface Started {
  readonly privateDirectory: string;
  readonly client: ApiClient;
  readonly kubeconfigWith: (token: string, namespace: string) => string;
  readonly controlPlane?: ControlPlane;
  readonly nodes?: Pick<Nodes, 'add' | 'lose'>;
}

export interface SupervisorHost {
  readonly children: ChildProcesses;
  readonly log: Logger;
  readonly report: (report: Report) => void;
  readonly onCrash: (cause: string) => void;
}

/** Runs a whole local cluster, or Headway's part of an external one, for the launcher. */
export class Supervisor implements Commands {
  private readonly programs: Programs;
  private started?: Started;
  private external?: ExternalCluster;
  private kubeconfigs = 0;

  constructor(private readonly host: SupervisorHost) {
    this.programs = new Programs(host.children, host.report);
  }

  async start(settings: Settings, apiListener?: Server): Promise<string> {
    const { pods, apiPort, privateDirectory } = settings;
    const { log, report } = this.host;
    reservePort(apiPort);
    if (pods === 'process') await createClusterNetwork();
    apiListener?.on('connection', (socket) => relay(socket, LOOPBACK, apiPort));

    const credentials = await writeCredentials(settings);
    const { authority } = credentials;
    const kubeconfig = join(privateDirectory, 'node.kubeconfig');
    const client = await clientFor({ kubeconfig, userAgent: 'headway-local-node' });
    const controlPlane = new ControlPlane({
      ...this.host,
      settings,
      client,
      isApiReady: () => isApiReady(apiPort, authority),
      onProgress: (step) => report({ type: 'progress', step }),
    });
    await controlPlane.startApi();

    const startNode = async () => {
      const hostIP = ADDRESSES[pods].node;
      const runtime = await runtimeFor(settings, client);
      const kubelet = new Kubelet({ client, runtime, hostIP, log });
      const port = await serveKubeletApi(hostIP, credentials, (...name) => kubelet.pod(...name));
      const nodes = new Nodes({ client, kubelet, endpoint: { hostIP, port }, log });
      await startProvisioner(client, join(privateDirectory, 'volumes'), log);
      await Promise.all([kubelet.synced, ...settings.nodes.map((node) => nodes.add(node))]);
      return nodes;
    };
    const [nodes] = await Promise.all([startNode(), controlPlane.startControllers()]);
    const kubeconfigWith = (token: string, namespace: string) =>
      kubeconfigText(apiPort, authority, { token }, namespace);
    this.started = { privateDirectory, client, kubeconfigWith, controlPlane, nodes };
    return join(privateDirectory, 'admin.kubeconfig');
  }

  async attach(settings: ExternalSettings): Promise<void> {
    reservePort(settings.webhook.port);
    this.external = new ExternalCluster(settings, this.host.log);
    this.started = await this.external.attached;
  }

  async detach(): Promise<void> {
    await this.host.children.killAll();
    await this.external?.detach();
  }

  /** Stops everything, and cleans up an external cluster if the launcher did not send `detach`. */
  async end(): Promise<void> {
    await this.host.children.killAll();
    await this.external?.detachAfterLauncherExit();
  }

  spawn: Commands['spawn'] = (request) => Promise.resolve(this.programs.spawn(request));
  signal: Commands['signal'] = ({ id, signal }) => {
    this.programs.signal(id, signal);
    return Promise.resolve();
  };
  freePort = freePort;
  addNode: Commands['addNode'] = (node) => this.nodes.add(node);
  loseNode: Commands['loseNode'] = (name) => this.nodes.lose(name);
  restartApiServer: Commands['restartApiServer'] = (downForMs) =>
    this.controlPlane.restartApiServer(downForMs);
  restartEtcd: Commands['restartEtcd'] = (downForMs) => this.controlPlane.restartEtcd(downForMs);

  kubeconfigFor: Commands['kubeconfigFor'] = async (account) => {
    const { client, privateDirectory, kubeconfigWith } = this.cluster;
    const token = await requestToken(client, account, { expirationSeconds: TOKEN_SECONDS });
    const path = join(privateDirectory, `account-${++this.kubeconfigs}.kubeconfig`);
    await writeFile(path, kubeconfigWith(token, account.namespace), { mode: 0o600 });
    return path;
  };

  private get controlPlane(): ControlPlane {
    const { controlPlane } = this.cluster;
    if (!controlPlane) throw new Error('Restarting the control plane needs the local backend.');
    return controlPlane;
  }

  private get nodes(): Pick<Nodes, 'add' | 'lose'> {
    const { nodes } = this.cluster;
    if (!nodes) throw new Error('Nodes can be added or lost only where pods is "simulated".');
    return nodes;
  }

  private get cluster(): Started {
    if (!this.started) throw new Error('the cluster has not started');
    return this.started;
  }
}

async function runtimeFor(settings: Settings, client: ApiClient): Promise<PodRuntime> {
  if (settings.pods === 'process') return startProcessRuntime(settings, client);
  const runFor = scriptedDuration(settings.simulatedRunFor ?? '');
  return (context, script) => new SimulatedPod(context, script, runFor);
}
