import { createWriteStream, mkdirSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { ClusterOptions } from '@headway-k8s/cluster';
import { untilWebhooksApply } from '@headway-k8s/cluster/internal';
import type { Kind, KubeObject } from '@headway-k8s/core';
import { CONFIGURATIONS } from '@headway-k8s/core/internal';
import { watchKind } from '@headway-k8s/core/runtime';
import { World } from '../../../e2e/harness/world.js';
import type { PeerName } from '../../../e2e/peers/index.js';
import { registerNode } from '../jobs/below.js';
import { AuditLog, type Request } from './audit-log.js';
import { Contender } from './contender.js';
import { cpuMsOf, pidWith } from './processes.js';
import type { Entry, Side } from './sides.js';

export interface ArenaOptions {
  readonly side: Side;
  readonly operators: PeerName[];
  readonly entry?: Entry;
  /** Kubernetes' controllers that run beside the few that a namespace needs. `*` is all. */
  readonly controllers?: readonly string[];
  readonly nodes?: ClusterOptions['nodes'];
  readonly simulatedRunFor?: string;
}

const ESSENTIAL = ['serviceaccount-controller', 'root-ca-certificate-publisher-controller'];
/** Longer than the pause between two writes of counters. */
const QUIET_MS = 2500;
const PROFILE_SECONDS = 15;

/** A new control plane, on which one side is measured once. */
export class Arena {
  readonly world = new World();
  readonly audit = new AuditLog();
  readonly contenders: Contender[] = [];
  /** Rejects when the run cannot go on. */
  readonly failed: Promise<never>;
  fail: (error: unknown) => void;
  private readonly cleanUps: (() => unknown)[] = [];
  private apiServer = 0;

  constructor(readonly options: ArenaOptions) {
    this.failed = new Promise((_, reject) => (this.fail = reject));
    this.failed.catch(() => undefined);
  }

  get client() {
    return this.world.client;
  }

  async open() {
    const { side, operators, controllers = [], nodes = 0, simulatedRunFor = '0s' } = this.options;
    await this.world.start({
      crds: await side.crds(operators),
      nodes,
      simulatedRunFor,
      // A play says how each job stands.
      followsSubmitters: false,
      flags: {
        'kube-apiserver': this.audit.flags,
        'kube-controller-manager': [`--controllers=${[...ESSENTIAL, ...controllers].join()}`],
      },
    });
    void this.world.cluster.crashed.then(this.fail);
    if (nodes === 0) await registerNode(this.client);
    this.apiServer = pidWith(this.audit.flags[0]);
  }

  async enter(name: PeerName, args: string[] = [], configuration?: object) {
    const { side, entry = {} } = this.options;
    const launch = await side.install(this.world, name, {
      ...entry,
      configuration,
      args: [...(entry.args ?? []), ...args],
    });
    const contender = new Contender(launch, this.fail);
    await contender.start();
    this.contenders.push(contender);
    return contender;
  }

  async removeWebhooks() {
    for (const kind of CONFIGURATIONS) {
      const { items } = await this.client.list(kind);
      for (const { metadata } of items) await this.client.delete(kind, metadata);
    }
    await untilWebhooksApply(this.client);
  }

  /** Tells of each version of each object, in all namespaces, until the arena closes. */
  async watch(kind: Kind, onVersion: (object) => unknown, onGone?: (object: KubeObject) => void) {
    const watch = watchKind(this.client, kind, {
      onChange: ({ before, after }) =>
        after ? Promise.resolve(after).then(onVersion).catch(this.fail) : onGone?.(before),
    });
    this.onClose(() => watch.stop());
    await watch.synced;
    return watch;
  }

  /** The operators' requests since the last call, once they have stopped making any. */
  async quiet(forMs = QUIET_MS) {
    const requests: Request[][] = [await this.audit.take()];
    do {
      await sleep(forMs);
      requests.push(await this.audit.take());
    } while (requests.at(-1).length > 0);
    return requests.flat();
  }

  /** Gives a function that says how much CPU time has been used since. */
  startMeter() {
    this.profileApiServer();
    const read = () => ({
      operator: this.contenders.reduce((sum, { pid }) => sum + cpuMsOf(pid), 0),
      apiServer: cpuMsOf(this.apiServer),
    });
    const before = read();
    return () => {
      const { operator, apiServer } = read();
      return { operator: operator - before.operator, apiServer: apiServer - before.apiServer };
    };
  }

  /** Leaves a profile of its next few seconds, for `go tool pprof`. */
  private profileApiServer() {
    const { profileIn } = this.options.entry ?? {};
    if (!profileIn) return;
    const { cluster } = this.world;
    const path = `/debug/pprof/profile?seconds=${PROFILE_SECONDS}`;
    const args = [`--kubeconfig=${cluster.kubeconfig}`, 'get', '--raw', path];
    const kubectl = cluster.spawn(cluster.kubectl, args);
    mkdirSync(profileIn, { recursive: true });
    kubectl.stdout.pipe(createWriteStream(join(profileIn, `api-server-${Date.now()}.pprof`)));
    this.onClose(() => kubectl.exited);
  }

  onClose(cleanUp: () => unknown) {
    this.cleanUps.push(cleanUp);
  }

  async close() {
    await Promise.all(this.cleanUps.map((cleanUp) => cleanUp()));
    await this.world.stop();
    this.audit.remove();
  }
}
