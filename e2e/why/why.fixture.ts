import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { explain, withConnection } from '@headway-k8s/inspect';
import { fromCli } from '../harness/cli-source.js';
import { Driver } from '../harness/driver.js';
import { eventually, type World } from '../harness/index.js';
import { FRAMEWORKS } from '../harness/frameworks.js';

const { why: runWhy } = await fromCli('why/why.ts');
const { render } = await fromCli('why/render.ts');
const { painterFor } = await fromCli('terminal/paint.ts');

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
export async function untilServed({ cluster, isVirtual }: World, kind) {
  if (isVirtual) return;
  return eventually(async () => {
    hangUp();
    const { discovery } = await connectionFor(cluster.kubeconfig);
    expect(discovery.notInstalled(kind)).toBeUndefined();
  });
}

export const EVERY_KIND = FRAMEWORKS.filter(({ kind }) => kind !== 'Sweep');
export const except = (...kinds) => EVERY_KIND.filter(({ kind }) => !kinds.includes(kind));
export const only = (...kinds) => EVERY_KIND.filter(({ kind }) => kinds.includes(kind));

/** The table of a `sampledTest`: some kinds for the real API server, and all for the virtual clock. */
export const sampledBy = (...kinds) => [
  [kinds.join(' and '), only(...kinds)],
  ['every kind', EVERY_KIND],
];

export const containing = (words) => expect.stringContaining(words);
export const including = (...words) => expect.arrayContaining(words.map(containing));

/** Asks `headway why` about a job of each of some kinds. */
export class WhyDriver extends Driver {
  jobs = [];

  get oneOfEachOperator() {
    return this.jobs.filter(({ kind }) => ['Job', 'JobSet', 'TFJob', 'RayJob'].includes(kind));
  }

  /** Each is named for its kind, and is in no queue unless `options` says. */
  async submitEach(frameworks, options = {}) {
    const made = frameworks.map((framework) => {
      const own = typeof options === 'function' ? options(framework) : options;
      return this.submit(framework.make(framework.kind.toLowerCase(), { queue: null, ...own }));
    });
    this.jobs = await Promise.all(made);
    return this.jobs;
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

  /** What `headway why` prints. A virtual cluster has no kubeconfig to give the command. */
  async rendered(job) {
    if (!this.world.isVirtual) return (await this.why(job, { output: undefined })).text;
    return render(await this.until(job, () => undefined), painterFor({}));
  }

  /** Asks until `check` passes, at a gentler pace than `eventually` has. */
  until(job, check, { kubeconfig = this.world.cluster.kubeconfig } = {}) {
    return eventually(async () => {
      const connection = {
        ...(this.world.isVirtual
          ? this.world.cluster.inspect(kubeconfig)
          : await connectionFor(kubeconfig)),
        namespace: this.namespace,
      };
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
}

export const READ_ALL = [{ apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] }];
