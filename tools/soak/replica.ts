import { renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { InstalledOperator, LocalCluster, OperatorProcess } from '@headway-k8s/cluster';
import { Secret, type ObjectName } from '@headway-k8s/core';
import type { FaultProxy } from '@headway-k8s/testing/internal';
import { kubeconfigText } from '../../e2e/harness/kubeconfig.js';
import { sumOfSeries } from '../../e2e/harness/operator-under-test.js';
import { persist } from './patience.js';

interface Post {
  readonly cluster: LocalCluster;
  readonly proxy: FaultProxy;
  readonly installed: InstalledOperator;
  readonly account: ObjectName;
  readonly complain: (violation: string) => void;
}

const ask = async (url: string) => (await fetch(url, { signal: AbortSignal.timeout(5000) })).text();

/** One of an operator's two Pods, as it were: a process behind the proxy, life after life. */
export class Replica {
  readonly name: string;
  /** The last value of `headway_missed_wakeups_total` in each life. */
  readonly missedWakeups: number[] = [];
  private process?: OperatorProcess;
  private insideUrl = '';
  private tokens = 0;

  constructor(
    readonly operator: string,
    private readonly index: number,
    private readonly post: Post,
  ) {
    this.name = `${operator}-${index}`;
  }

  get life() {
    return this.missedWakeups.length;
  }

  /** Tries again as a kubelet would: an operator that cannot reach the server does not start. */
  async start() {
    const { cluster, installed, complain } = this.post;
    if (this.tokens === 0) await this.renewToken();
    const kubeconfig = this.writeKubeconfig();
    const process = await persist(async () => {
      const port = await cluster.freePort();
      this.insideUrl = `http://127.0.0.1:${port}`;
      const args = [`--kubeconfig=${kubeconfig}`, `--inside-port=${port}`];
      return installed.start({ args, spare: this.index > 0 });
    });
    this.process = process;
    this.missedWakeups.push(0);
    void process.exited.then((code) => {
      if (this.process === process) complain(`${this.name} ended by itself, with code ${code}`);
    });
  }

  /** Gives the exit code. */
  async end(signal: NodeJS.Signals) {
    await this.scrape();
    const { process } = this;
    this.process = undefined;
    process?.kill(signal);
    return process?.exited;
  }

  signal(signal: 'SIGSTOP' | 'SIGCONT') {
    this.process?.kill(signal);
  }

  /** Undefined while it is down or frozen. */
  async scrape() {
    const { process, life } = this;
    const text = await (process && ask(process.metricsUrl).catch(() => undefined));
    if (!text) return undefined;
    this.missedWakeups[life - 1] = sumOfSeries(text, 'headway_missed_wakeups_total', {});
    return { isLeading: sumOfSeries(text, 'headway_leader', {}) === 1 };
  }

  /** In bytes, after a full collection. */
  async heap() {
    return Number(await ask(`${this.insideUrl}/heap`));
  }

  async setClock(offsetMs: number) {
    await ask(`${this.insideUrl}/clock/${offsetMs}`);
  }

  /** No token may be asked for less than ten minutes, but one ends with the Secret that it is bound to. */
  async expireToken() {
    await persist(() => this.post.cluster.client.delete(Secret, this.anchor));
  }

  async renewToken() {
    const { cluster, account } = this.post;
    const path = `/api/v1/namespaces/${account.namespace}/serviceaccounts/${account.name}/token`;
    const { status } = await persist(async () => {
      this.tokens++;
      const { name, uid } = (await cluster.client.create(Secret, { metadata: this.anchor }))
        .metadata;
      const boundObjectRef = { apiVersion: 'v1', kind: 'Secret', name, uid };
      return cluster.client.request(path, { spec: { boundObjectRef, expirationSeconds: 604_800 } });
    });
    writeFileSync(this.file('new'), status.token);
    renameSync(this.file('new'), this.file('token'));
  }

  private get anchor() {
    return { namespace: this.post.account.namespace, name: `${this.name}-token-${this.tokens}` };
  }

  private file(extension: string) {
    return join(this.post.cluster.privateDirectory, `${this.name}.${extension}`);
  }

  private writeKubeconfig() {
    const { name, post } = this;
    const cluster = {
      server: post.proxy.urlFor(name),
      'certificate-authority-data': Buffer.from(post.proxy.authority).toString('base64'),
    };
    const kubeconfig = kubeconfigText(cluster, { tokenFile: this.file('token') });
    writeFileSync(this.file('kubeconfig'), kubeconfig);
    return this.file('kubeconfig');
  }
}
