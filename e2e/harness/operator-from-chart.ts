import { appendFileSync, readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { text } from 'node:stream/consumers';
import { JobSet, ResourceFlavor, TFJob } from '@headway-k8s/api';
import type { Cluster } from '@headway-k8s/cluster';
import { defineKind, Lease, Namespace, Pod } from '@headway-k8s/core';
import { connect } from '@headway-k8s/core/runtime';
import { eventually } from '@headway-k8s/testing';
import { chartValues } from './chart-values.js';
import { sumOfSeries, TEST_FLAGS, type ShippedName } from './operator-under-test.js';
import { run } from './run.js';

const namespace = 'headway-system';
const VISIT_LABEL = 'headway.dev/visit';

const v1 = (group: string, kind: string, namespaced = false) =>
  defineKind({
    group,
    version: 'v1',
    kind,
    plural: `${kind.toLowerCase().replace(/y$/, 'ie')}s`,
    namespaced,
  });
const Deployment = v1('apps', 'Deployment', true);
const CLUSTER_WIDE = [
  v1('rbac.authorization.k8s.io', 'ClusterRole'),
  v1('rbac.authorization.k8s.io', 'ClusterRoleBinding'),
  v1('flowcontrol.apiserver.k8s.io', 'FlowSchema'),
  v1('admissionregistration.k8s.io', 'MutatingWebhookConfiguration'),
  v1('admissionregistration.k8s.io', 'ValidatingWebhookConfiguration'),
  v1('admissionregistration.k8s.io', 'ValidatingAdmissionPolicy'),
  v1('admissionregistration.k8s.io', 'ValidatingAdmissionPolicyBinding'),
];
/** A kind whose creation calls the operator's webhook. The tests run Ray's operator without its own. */
const ADMITTED = { jobset: JobSet, queue: ResourceFlavor, training: TFJob };

/** An operator as users run it: a Pod, from its chart and its image. */
export class OperatorFromChart {
  /** The Pod's name, while there is one. */
  process: string | undefined;

  private readonly release: string;
  private readonly logFile: string;
  private following?: Promise<void>;

  constructor(
    private readonly cluster: Cluster,
    private readonly name: ShippedName,
    private readonly imageTag: string,
    private readonly args: string[],
  ) {
    this.release = `headway-${name}-operator`;
    this.logFile = join(cluster.stateDirectory, 'logs', `${this.release}.log`);
    appendFileSync(this.logFile, '');
  }

  /** `args` come after those that it was installed with. */
  async start(args: string[] = []) {
    await this.helm([...TEST_FLAGS, ...this.args, ...args]).finally(() => this.markAsOurs());
    const [{ metadata }] = await this.pods();
    this.process = metadata.name;
    this.following = this.follow(metadata.name);
    // `kill` reports it: without the log, a missed wake-up would go unseen.
    this.following.catch(() => undefined);

    // A Service lags its Pod's readiness.
    const kind = ADMITTED[this.name];
    const probe = {
      metadata: { name: 'probe', namespace: kind?.namespaced ? 'default' : undefined },
    };
    await eventually(async () => {
      const reply =
        kind && (await this.cluster.client.create(kind, probe, { dryRun: true }).catch(String));
      if (/failed calling webhook/.test(reply)) throw new Error(reply);
    });
  }

  /** The operator holds on through SIGTERM for longer than the second it gets, so SIGKILL ends it. */
  async kill() {
    const { client } = this.cluster;
    if (!this.process) return;
    this.process = undefined;
    await client.patch(Deployment, { namespace, name: this.release }, { spec: { replicas: 0 } });
    await eventually(async () => {
      const pods = await this.pods();
      for (const { metadata } of pods)
        await client.delete(Pod, metadata, { gracePeriodSeconds: 1 });
      if (pods.length > 0) throw new Error(`${this.release} still has a Pod`);
    });
    await this.following;
    // The next one need not wait for it to run out.
    for (const { metadata, spec } of (await client.list(Lease, { namespace })).items) {
      if (spec.holderIdentity?.startsWith(this.release)) await client.delete(Lease, metadata);
    }
  }

  async restart(args: string[] = []) {
    await this.kill();
    await this.start(args);
  }

  log() {
    return readFileSync(this.logFile, 'utf8');
  }

  async metric(name: string, labels: Record<string, string> = {}) {
    const path = `/api/v1/namespaces/${namespace}/pods/${this.process}:8443/proxy/metrics`;
    const request = {
      method: 'GET',
      path,
      headers: {},
      signal: AbortSignal.timeout(30_000),
    } as const;
    const { status, body } = await this.cluster.client.send(request);
    if (status !== 200) throw new Error(`cannot read metrics: ${await text(body)}`);
    return sumOfSeries(await text(body), name, labels);
  }

  private async helm(args: string[]) {
    const { cluster, release } = this;
    const values = chartValues(args);
    // A Pod's loopback is not this machine's.
    const dashboards = /^http:\/\/127\.0\.0\.1:(\d+)(.*)$/.exec(values.flags['dashboard-url']);
    if (dashboards) {
      const address = await cluster.expose(Number(dashboards[1]));
      values.flags['dashboard-url'] = `http://${address}${dashboards[2]}`;
    }
    const file = join(cluster.privateDirectory, `${release}.json`);
    const settings = {
      image: { tag: this.imageTag },
      replicas: 1,
      shutdownDelaySeconds: 10,
      // Some tests bring CRDs of their own making.
      crds: { install: false },
      metrics: { secure: false },
      webhooks: { enabled: this.name in ADMITTED },
    };
    writeFileSync(file, JSON.stringify({ ...settings, ...values }));

    const manifest = `@headway-k8s/${this.name}-operator/package.json`;
    const chart = join(dirname(createRequire(import.meta.url).resolve(manifest)), 'chart');
    // Helm would otherwise find its count of replicas changed by someone else.
    const flags = ['--install', '--force-conflicts', '--wait', '--timeout=2m', `--values=${file}`];
    const target = [`--kubeconfig=${cluster.kubeconfig}`, `--namespace=${namespace}`];
    await run('helm', ['upgrade', release, chart, ...flags, ...target]);
  }

  /** So that they go with the rest, however the run ends. */
  private async markAsOurs() {
    const client = await connect({ kubeconfig: this.cluster.kubeconfig });
    const visit = (await client.get(Namespace, { name: namespace })).metadata.labels[VISIT_LABEL];
    const change = { metadata: { labels: { [VISIT_LABEL]: visit } } };
    for (const kind of CLUSTER_WIDE) {
      for (const { metadata } of (await client.list(kind)).items) {
        const { 'meta.helm.sh/release-name': release, 'meta.helm.sh/release-namespace': home } =
          metadata.annotations ?? {};
        if (release === this.release && home === namespace)
          await client.patch(kind, metadata, change);
      }
    }
    client.close();
  }

  private async pods() {
    const labels = { matchLabels: { 'app.kubernetes.io/name': this.release } };
    return (await this.cluster.client.list(Pod, { namespace, labels })).items;
  }

  private async follow(name: string) {
    const lines = this.cluster.client.lines(Pod, { namespace, name }, 'log', { follow: true });
    for await (const line of lines) appendFileSync(this.logFile, `${line}\n`);
  }
}
