import { copyFileSync, mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { runInThisContext } from 'node:vm';
import { expect } from '@jest/globals';
import { Lease } from '@headway-k8s/core';
import { createAuthority, issueCertificate } from '@headway-k8s/core/internal';
import { parse, stringify } from 'yaml';
import { Site } from '../deploy/site.js';
import { binaryOf, releaseOf, type PeerName } from '../peers/release.js';

const PROGRAMS = fileURLToPath(new URL('programs', import.meta.url));
const KUBECTL_DELIVERY = 'ghcr.io/kubeflow/training-v1/kubectl-delivery:latest';
const FRAMEWORKS = [
  ...['batch/job', 'jobset.x-k8s.io/jobset', 'kubeflow.org/pytorchjob'],
  ...['ray.io/rayjob', 'ray.io/raycluster'],
];

export const PREPARE = ['3. Protect the CRDs', '4. Install Headway beside upstream'];
export const TAKE_OVER = '5. Take over';
export const REMOVE_OURS = 'Remove Headway';
export const HAND_BACK = ['Hand back', REMOVE_OURS];

const ofKind = (objects, kind: string) => objects.find((object) => object.kind === kind);

/** A site that starts out with upstream's releases, whose operators run as Pods. */
export class UpstreamSite extends Site {
  private readonly releases = new Map<PeerName, object[]>();

  async startWith(names: PeerName[]) {
    const images = { [KUBECTL_DELIVERY]: { root: this.folder('empty'), entrypoint: ['true'] } };
    for (const name of names) {
      this.releases.set(name, await releaseOf(name));
      const root = this.folder(`upstream-${name}`);
      copyFileSync(binaryOf(name), join(root, 'manager'));
      const [{ image }] = this.deploymentOf(name).spec.template.spec.containers;
      images[image] = { root, entrypoint: ['/manager'] };
    }
    const flags = { 'kube-apiserver': await this.frontProxyFlags() };
    // Pods get the PATH of the real process, of which Jest shows a test only a copy.
    const { env } = runInThisContext('process');
    const { PATH } = env;
    env.PATH = `${PROGRAMS}:${PATH}`;
    await this.start({ images, flags, nodes: 4 }).finally(() => (env.PATH = PATH));

    for (const name of names)
      await (name === 'queue' ? this.installKueue() : this.applyRelease(name));
    for (const name of names) await this.untilRolledOut(name);
  }

  deploymentOf(name: PeerName) {
    return ofKind(this.releases.get(name), 'Deployment');
  }

  folder(...path: string[]) {
    const folder = join(this.scratch, ...path);
    mkdirSync(folder, { recursive: true });
    return folder;
  }

  /** Follows these sections of the runbook. */
  runbook(OPERATOR: PeerName, headings: string[], variables = {}) {
    const config = OPERATOR === 'queue' ? { integrations: { frameworks: FRAMEWORKS } } : undefined;
    const flags = { 'audit-interval': '10s' };
    const VALUES = this.file(
      `${OPERATOR}-values.json`,
      JSON.stringify({ replicas: 1, flags, config }),
    );
    const given = {
      OPERATOR,
      VALUES,
      MANIFEST: this.manifestOf(OPERATOR),
      THEIRS: 'kueue',
      ...variables,
    };
    return this.follow('docs/switching.md', given, ['Names', ...headings]);
  }

  /** The Pod that holds each Lease in upstream's namespace, by the Lease's name. */
  async leaders(name: PeerName) {
    const { namespace } = this.deploymentOf(name).metadata;
    const { items } = await this.cluster.client.list(Lease, { namespace });
    return Object.fromEntries(
      items.map(({ metadata, spec }) => [metadata.name, spec.holderIdentity?.split('_')[0]]),
    );
  }

  /** Gives upstream's ServiceAccount the rights that a takeover removed, and starts no Pod. */
  restoreBindings(name: PeerName) {
    const bindings = this.releases.get(name).filter(({ kind }) => kind.endsWith('RoleBinding'));
    return this.kubectl(['apply', '--server-side'], ...bindings);
  }

  async expectNoMissedWakeUps() {
    const ours = ['-n', 'headway-system', '-l', 'app.kubernetes.io/part-of=headway'];
    const log = await this.kubectl(['logs', ...ours, '--tail=-1']);
    expect(log).toContain('"leading"');
    expect(log.split('\n').filter((line) => line.includes('missed wake-up'))).toEqual([]);
  }

  private untilRolledOut(name: PeerName) {
    const { namespace, name: deployment } = this.deploymentOf(name).metadata;
    return this.kubectl([
      'rollout',
      'status',
      'deployment',
      deployment,
      '-n',
      namespace,
      '--timeout=4m',
    ]);
  }

  private manifestOf(name: PeerName) {
    return join(this.scratch, `${name}.json`);
  }

  private applyRelease(name: PeerName) {
    const list = { apiVersion: 'v1', kind: 'List', items: this.releases.get(name) };
    writeFileSync(this.manifestOf(name), JSON.stringify(list));
    return this.kubectl(['apply', '--server-side', '-f', this.manifestOf(name)]);
  }

  /** With Helm, and with its CRDs among the templates, as Kueue's own chart has them. */
  installKueue(...flags: string[]) {
    const objects = this.releases.get('queue').filter(({ kind }) => kind !== 'Namespace');
    const { data } = ofKind(objects, 'ConfigMap');
    for (const [file, text] of Object.entries(data))
      data[file] = stringify({ ...parse(text), integrations: { frameworks: FRAMEWORKS } });
    const chart = this.folder('chart');
    this.folder('chart', 'templates');
    this.file('chart/Chart.yaml', stringify({ apiVersion: 'v2', name: 'kueue', version: '1.0.0' }));
    this.file('chart/release.txt', objects.map((object) => JSON.stringify(object)).join('\n---\n'));
    this.file('chart/templates/release.yaml', '{{ .Files.Get "release.txt" }}');
    const { namespace } = this.deploymentOf('queue').metadata;
    return this.helm(['install', 'kueue', chart, '--create-namespace', ...flags], '', namespace);
  }

  /** Without a front proxy, Kueue's visibility API is down even while Kueue runs. */
  private async frontProxyFlags() {
    const authority = await createAuthority({ commonName: 'front-proxy', days: 1 });
    const { cert, key } = await issueCertificate(authority, { commonName: 'aggregator', days: 1 });
    return [
      `--requestheader-client-ca-file=${this.file('front-proxy.crt', authority.cert)}`,
      `--proxy-client-cert-file=${this.file('aggregator.crt', cert)}`,
      `--proxy-client-key-file=${this.file('aggregator.key', key)}`,
      '--requestheader-allowed-names=aggregator',
      '--requestheader-username-headers=X-Remote-User',
      '--requestheader-group-headers=X-Remote-Group',
    ];
  }

  private file(name: string, text: string) {
    writeFileSync(join(this.scratch, name), text);
    return join(this.scratch, name);
  }
}
