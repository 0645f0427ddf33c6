import { appendFileSync, mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Program } from '@headway-k8s/cluster';
import { whyNotReady } from '@headway-k8s/cluster/internal';
import { isJsonObject } from '@headway-k8s/core/internal';
import { parse, stringify } from 'yaml';
import type { World } from '../harness/world.js';
import {
  announceMount,
  certificatesUnder,
  hasCertificate,
  mountCertificate,
} from './certificates.js';
import { COMMAND_LINES } from './command-lines.js';
import { startDashboardProxy } from './dashboard-proxy.js';
import { binaryOf, isCrd, isWebhookConfiguration, onLoopback, releaseOf } from './release.js';
import type { PeerName } from './release.js';

export interface PeerOptions {
  /** Under upstream's own Lease, in `namespace`. */
  readonly leaderElection?: boolean;
  readonly args?: readonly string[];
  readonly env?: Readonly<Record<string, string>>;
  /** For JobSet and Kueue: laid over the Configuration file of the release. */
  readonly configuration?: object;
  /** Another build than the one among the peers. */
  readonly program?: string;
  /** Calls to a Ray head cost no request for its Service. */
  readonly trustsHeads?: boolean;
}

function overlay(below, above) {
  if (!isJsonObject(below) || !isJsonObject(above)) return above ?? below;
  const keys = Object.keys({ ...below, ...above });
  return Object.fromEntries(keys.map((key) => [key, overlay(below[key], above[key])]));
}

/** One of upstream's operators as a process beside a local cluster, under the RBAC of its release. */
export class Peer {
  process: Program | undefined;
  /** Of the running process. JobSet and Kueue serve it over TLS, to those with the right. */
  metricsAddress: string | undefined;
  readonly logFile: string;
  private readonly folder: string;

  private constructor(
    private readonly world: World,
    readonly name: PeerName,
    private readonly options: PeerOptions,
    private readonly webhookPort: number,
    /** The release, as it is installed here. */
    readonly objects,
  ) {
    const { privateDirectory, stateDirectory } = world.cluster;
    this.folder = join(privateDirectory, `peer-${name}`);
    this.logFile = join(stateDirectory, 'logs', `peer-${name}.log`);
    rmSync(this.folder, { recursive: true, force: true });
    mkdirSync(this.folder, { recursive: true });
    appendFileSync(this.logFile, '');
  }

  /** Applies the release but for its Deployment. Its webhooks refuse every call until `start`. */
  static async install(world: World, name: PeerName, options: PeerOptions = {}) {
    const port = await world.cluster.freePort();
    const peer = new Peer(world, name, options, port, onLoopback(await releaseOf(name), port));
    await peer.apply(peer.objects.filter((object) => object !== peer.deployment));
    await peer.kubectl(peer.objects.filter(isCrd), 'wait', '--for=condition=Established');
    return peer;
  }

  get deployment() {
    return this.find('Deployment');
  }

  get namespace(): string {
    return this.deployment.metadata.namespace;
  }

  get webhookConfigurations() {
    return this.objects.filter(isWebhookConfiguration);
  }

  /** Takes the fields back from whoever has changed them. */
  apply(objects: object[]) {
    return this.kubectl(objects, 'apply', '--server-side', '--force-conflicts');
  }

  delete(objects: object[]) {
    return this.kubectl(objects, 'delete', '--ignore-not-found');
  }

  /** Resolves once it is ready, which a standby is too. `more` is laid over the install's options. */
  async start(more: PeerOptions = {}) {
    if (this.process) throw new Error(`the ${this.name} peer is already running`);
    const { cluster } = this.world;
    const options = overlay(this.options, more);
    const freeAddress = async () => `127.0.0.1:${await cluster.freePort()}`;
    const at = {
      namespace: this.namespace,
      leaderElection: options.leaderElection ?? false,
      health: await freeAddress(),
      metrics: await freeAddress(),
      webhookPort: this.webhookPort,
      certificates: certificatesUnder(this.folder),
    };
    const own = COMMAND_LINES[this.name](at);
    const args = [
      ...(own.configuration ? [this.configure(own.configuration, options.configuration)] : []),
      ...(own.args ?? []),
      ...(this.options.args ?? []),
      ...(more.args ?? []),
    ];
    const proxy = await this.dashboardProxy();
    const env = {
      KUBECONFIG: await cluster.kubeconfigFor(this.find('ServiceAccount').metadata),
      TMPDIR: this.folder,
      ...own.env,
      ...options.env,
      ...(proxy && { HTTP_PROXY: proxy.url }),
    };

    const wasMounted = hasCertificate(at.certificates);
    const program = cluster.spawn(options.program ?? binaryOf(this.name), args, { env });
    for (const output of [program.stdout, program.stderr])
      output?.on('data', (chunk) => this.keep(chunk));
    void program.exited.then(() => proxy?.close());

    // A failed mount shows as a peer that never becomes ready.
    const mounting = this.mount(at.certificates).catch((error) => this.keep(`${error.message}\n`));
    const { address = at.health, path } = own.readyAt ?? {};
    const failure = await whyNotReady(cluster, program, `http://${address}`, path);
    await mounting;
    // An earlier run's announcement lets a peer look for its certificate too soon, and exit.
    if (failure && !wasMounted && hasCertificate(at.certificates)) return this.start(more);
    if (failure) throw new Error(`the ${this.name} peer ${failure}:\n${this.log().slice(-2000)}`);
    this.process = program;
    this.metricsAddress = at.metrics;
  }

  /** Gives the exit code. */
  async stop(signal: NodeJS.Signals = 'SIGTERM') {
    const { process } = this;
    this.process = undefined;
    process?.kill(signal);
    return process?.exited;
  }

  /** Leaves its namespace, its Lease and its CRDs, whose conversion still points at it. */
  async uninstall() {
    await this.stop();
    await this.delete(this.objects.filter((one) => !isCrd(one) && one.kind !== 'Namespace'));
  }

  /** Of all its processes so far. */
  log() {
    return readFileSync(this.logFile, 'utf8');
  }

  private keep(output: Buffer | string) {
    try {
      appendFileSync(this.logFile, output);
    } catch {
      // The folder has gone with the cluster.
    }
  }

  private find(kind: string) {
    return this.objects.find((object) => object.kind === kind);
  }

  private async kubectl(items: object[], ...args: string[]) {
    if (items.length === 0) return;
    const file = join(this.folder, 'objects.json');
    writeFileSync(file, JSON.stringify({ apiVersion: 'v1', kind: 'List', items }));
    await this.world.kubectl(...args, '--filename', file);
  }

  private configure(...layers: (object | undefined)[]) {
    const [released] = Object.values(this.find('ConfigMap').data);
    const file = join(this.folder, 'configuration.yaml');
    writeFileSync(file, stringify(layers.reduce(overlay, parse(released))));
    return `--config=${file}`;
  }

  private async mount(folder: string) {
    const secret = this.find('Secret');
    if (!secret) return;
    await mountCertificate(this.world.client, secret.metadata, folder);
    announceMount();
  }

  /** Where Pods are processes, the cluster has its own network and DNS, and no route out. */
  private async dashboardProxy() {
    if (this.name !== 'ray' || this.world.cluster.pods !== 'simulated') return undefined;
    const { url } = this.world.dashboard;
    return startDashboardProxy(this.options.trustsHeads ? undefined : this.world.client, url);
  }
}
