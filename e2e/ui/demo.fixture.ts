// The cluster of `headway up --demo`, and the people who look at it.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ServiceAccount } from '@headway-k8s/core';
import { missingPermissions } from '@headway-k8s/core/internal';
import { connect } from '@headway-k8s/core/runtime';
import { JobSet, Workload } from '@headway-k8s/api';
import { eventually } from '@headway-k8s/testing';
import { expect } from '@jest/globals';
import { parse } from 'yaml';
import { headway, root, scratch, write } from '../cli/headway.fixture.js';
import { objectsIn } from '../deploy/helm.js';
import { kubeconfigText } from '../harness/kubeconfig.js';
import { run } from '../harness/run.js';
import { Tab } from './browser.fixture.js';

const PATIENCE_MS = 300_000;

/** The link that a program prints, once it does. */
export function linkOf({ child, ended }): Promise<string> {
  return new Promise((resolve, reject) => {
    for (const stream of [child.stdout, child.stderr])
      stream.on('data', (text) =>
        /http:\/\/\S+/.test(text) ? resolve(/http:\/\/\S+/.exec(text)[0]) : undefined,
      );
    ended.then(({ stderr }) => reject(new Error(stderr)));
  });
}

/** What the charts install for people, as against for the operators themselves. */
function shippedUserRoles() {
  return ['jobset', 'queue', 'ray', 'training']
    .flatMap((name) =>
      objectsIn(
        readFileSync(join(root, `packages/${name}-operator/manifests/operator.yaml`), 'utf8'),
      ),
    )
    .filter(
      ({ kind, metadata }) =>
        /^ClusterRole/.test(kind) && /-(viewer|user|admin|reader)$/.test(metadata.name),
    );
}

export class Demo {
  readonly stateDir = join(scratch, 'demo');
  readonly kubeconfig = join(this.stateDir, 'kubeconfig');
  link: string;
  client;
  browser;
  /** The token of someone who has the `edit` role in the namespace `language`, and nothing more. */
  token: string;
  private up;
  private readonly tabs = new Map<string, Tab>();

  async start(browser) {
    this.up = headway(['up', '--demo', '--state-dir', this.stateDir]);
    [this.link, this.browser] = await Promise.all([linkOf(this.up), browser]);
    this.client = await connect({ kubeconfig: this.kubeconfig });
    const account = { namespace: 'language', name: 'researcher' };
    await this.client.create(ServiceAccount, { metadata: account });
    await this.apply(...shippedUserRoles(), {
      apiVersion: 'rbac.authorization.k8s.io/v1',
      kind: 'RoleBinding',
      metadata: account,
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'edit' },
      subjects: [{ kind: 'ServiceAccount', ...account }],
    });
    this.token = (
      await this.kubectl(['create', 'token', account.name, '-n', account.namespace])
    ).trim();
    const rights = [JobSet, Workload].map((kind) => ({
      kind,
      namespace: 'language',
      verbs: ['watch'],
    }));
    await eventually(
      async () => expect(await missingPermissions(this.client, rights, account)).toEqual([]),
      PATIENCE_MS,
    );
  }

  async stop() {
    this.client?.close();
    this.up?.child.kill();
    await Promise.all([this.browser?.close(), this.up?.ended]);
  }

  get cluster() {
    return parse(readFileSync(this.kubeconfig, 'utf8')).clusters[0].cluster;
  }

  kubectl(args: string[], input = '') {
    const flags = ['--kubeconfig', this.kubeconfig, '--cache-dir', join(scratch, 'cache')];
    return run(join(this.stateDir, 'bin/kubectl'), [...flags, ...args], { input });
  }

  apply(...items) {
    return this.kubectl(
      ['apply', '--server-side', '-f-'],
      JSON.stringify({ apiVersion: 'v1', kind: 'List', items }),
    );
  }

  /** The researcher's own, optionally with another way to the API server. */
  usersKubeconfig(cluster = {}) {
    const config = JSON.parse(
      kubeconfigText({ ...this.cluster, ...cluster }, { token: this.token }),
    );
    config.contexts[0].context.namespace = 'language';
    return write('researcher', JSON.stringify(config));
  }

  /** Tests share a tab for each link, as a new one costs seconds. */
  async open(link = this.link, options = {}) {
    if (!this.tabs.has(link)) this.tabs.set(link, await Tab.open(this.browser, link, options));
    return this.tabs.get(link);
  }

  async visit(path: string, link = this.link) {
    const tab = await this.open(link);
    await tab.go(path);
    return tab;
  }

  /** Leaves each tab where it asks for nothing, and gives what the pages complained of. */
  async rest() {
    const tabs = [...this.tabs.values()];
    for (const tab of tabs.filter(({ page }) => !page.isClosed())) {
      await tab.go('/nowhere');
      await tab.shows(/There is no such page|You are not signed in/);
    }
    return tabs.flatMap(({ complaints }) => complaints.splice(0));
  }
}
