import { readFileSync, writeFileSync } from 'node:fs';
import { createRequire } from 'node:module';
import { dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { defineKind, Pod, ServiceAccount } from '@headway-k8s/core';
import { eventually, scriptPods, type World } from '../harness/index.js';
import { FRAMEWORKS } from '../queue/frameworks.fixture.js';
import { KINDS } from '../queue/jobs.fixture.js';

// The CLI's package is a program and exports nothing. Starting it for each case would cost a second.
const cli = dirname(createRequire(import.meta.url).resolve('@headway-k8s/cli/package.json'));
export const BUNDLE = join(cli, 'dist/bin/headway.js');
export const fromCli = (file) => import(join(cli, 'src', file));
const { why: runWhy } = await fromCli('why/why.ts');
const { explain } = await fromCli('why/explain.ts');
const { withConnection } = await fromCli('inspect/connection.ts');

/** Kept open, by kubeconfig: handshakes and discovery would cost more than the questions. */
const connections = new Map();
const hangUps = [];

function connectionFor(kubeconfig) {
  const opening =
    connections.get(kubeconfig) ??
    new Promise((opened, failed) => {
      const hold = (connection) => new Promise((end) => (hangUps.push(end), opened(connection)));
      withConnection({ kubeconfig }, hold).catch(failed);
    });
  connections.set(kubeconfig, opening);
  return opening;
}

export function hangUp() {
  connections.clear();
  for (const end of hangUps.splice(0)) end();
}

/** Resolves once the connection that the tests share knows a new kind. */
export function untilServed({ cluster }: World, kind) {
  return eventually(async () => {
    hangUp();
    const { catalogue } = await connectionFor(cluster.kubeconfig);
    expect(catalogue.notInstalled(kind)).toBeUndefined();
  });
}

export const EVERY_KIND = FRAMEWORKS.filter(({ kind }) => kind !== 'Sweep');
export const except = (...kinds) => EVERY_KIND.filter(({ kind }) => !kinds.includes(kind));
export const only = (...kinds) => EVERY_KIND.filter(({ kind }) => kinds.includes(kind));

export const containing = (words) => expect.stringContaining(words);
export const including = (...words) => expect.arrayContaining(words.map(containing));

const rbac = (kind, namespaced) =>
  defineKind({
    group: 'rbac.authorization.k8s.io',
    version: 'v1',
    kind,
    namespaced,
    plural: `${kind.toLowerCase()}s`,
  });

/** A namespace of its own, with a job of each of some kinds. */
export class Scene {
  jobs = [];

  private constructor(
    readonly world: World,
    readonly namespace: string,
  ) {}

  static async in(world: World) {
    return new Scene(world, await world.namespace());
  }

  get client() {
    return this.world.client;
  }

  get oneOfEachOperator() {
    return this.jobs.filter(({ kind }) => ['Job', 'JobSet', 'TFJob', 'RayJob'].includes(kind));
  }

  /** Each is named for its kind, and is in no queue unless `options` says. */
  async submit(frameworks, options = {}) {
    const made = frameworks.map((framework) => {
      const own = typeof options === 'function' ? options(framework) : options;
      return this.create(framework.make(framework.kind.toLowerCase(), { queue: null, ...own }));
    });
    this.jobs = await Promise.all(made);
    return this.jobs;
  }

  create(manifest, kind = KINDS[manifest.kind]) {
    const metadata = { ...manifest.metadata, namespace: this.namespace };
    return this.client.create(kind, { ...manifest, metadata });
  }

  /** The whole command, but for its process. */
  async why({ kind, metadata: { name } }, options = {}) {
    let text = '';
    const { namespace, world } = this;
    const code = await runWhy(
      { kind, name },
      { kubeconfig: world.cluster.kubeconfig, namespace, output: 'json', ...options },
      { write: (chunk) => (text += chunk) },
    );
    return { code, text, report: text.startsWith('{') ? JSON.parse(text) : undefined };
  }

  /** Asks until `check` passes, at a gentler pace than `eventually` has. */
  until(job, check, { kubeconfig = this.world.cluster.kubeconfig } = {}) {
    return eventually(async () => {
      const connection = { ...(await connectionFor(kubeconfig)), namespace: this.namespace };
      const report = await explain(connection, { kind: job.kind, name: job.metadata.name });
      try {
        check(report, job);
        return report;
      } catch (error) {
        await sleep(1000);
        throw new Error(`${job.kind}: ${JSON.stringify(report)}\n${error.message}`, {
          cause: error,
        });
      }
    }, 75_000);
  }

  /** One job at a time, so that only the first is asked about often. */
  async each(check, { jobs = this.jobs, ...options } = {}) {
    const reports = [];
    for (const job of jobs) reports.push(await this.until(job, check, options));
    return reports;
  }

  /** Every job comes to wait for this cause, and for no other. */
  waitFor(cause, options = {}) {
    return this.each((report, job) => {
      const causes = [typeof cause === 'function' ? cause(job) : cause];
      expect(report).toMatchObject({ state: 'waiting', causes });
    }, options);
  }

  async pods() {
    return (await this.client.list(Pod, { namespace: this.namespace })).items;
  }

  script(script, labels = undefined) {
    return scriptPods(this.client, { namespace: this.namespace, labels }, script);
  }

  /** The kubeconfig of someone who has these rules in this namespace, and nothing elsewhere. */
  async user(name, rules) {
    const metadata = { name, namespace: this.namespace };
    await this.client.create(ServiceAccount, { metadata });
    await this.client.create(rbac('Role', true), { metadata, rules });
    await this.client.create(rbac('RoleBinding', true), {
      metadata,
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name },
      subjects: [{ kind: 'ServiceAccount', ...metadata }],
    });
    const { cluster } = this.world;
    const path = join(cluster.privateDirectory, `${this.namespace}-${name}`);
    writeFileSync(path, readFileSync(await cluster.kubeconfigFor(metadata)));
    return path;
  }
}

export const READ_ALL = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }];
