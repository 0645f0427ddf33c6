import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from '@jest/globals';
import {
  ClusterQueue,
  JobSet,
  MPIJob,
  PyTorchJob,
  RayCluster,
  RayJob,
  Workload,
} from '@headway-k8s/api';
import { byName, Job, Pod, Service, trueCondition } from '@headway-k8s/core';
import { eventually } from '../harness/index.js';
import { GPU, jobsAt, queuesOf } from './jobs.js';
import type { UpstreamSite } from './upstream-site.js';

const KINDS = { Job, JobSet, MPIJob, PyTorchJob, RayCluster, RayJob };

/** Long enough for a controller that was refused during a switch to try again. */
export const soon = <T>(check: () => Promise<T>) => eventually(check, 150_000);

/** Even after a failure, nothing goes on into the next test. */
export async function together(work: Promise<unknown>[]) {
  await Promise.allSettled(work);
  await Promise.all(work);
}

function phaseOf({ kind, spec, status = {} }, pods) {
  const holds = (type) => trueCondition(status.conditions, type);
  const isDone =
    ['Complete', 'Completed', 'Succeeded'].some(holds) || status.jobStatus === 'SUCCEEDED';
  if (isDone) return 'succeeded';
  if (spec.suspend ?? spec.runPolicy?.suspend) return pods.length > 0 ? 'stopping' : 'queued';
  const isUp =
    {
      Job: () => status.ready === 1,
      JobSet: () => status.replicatedJobsStatus?.filter(({ ready }) => ready === 1).length === 2,
      RayCluster: () => status.state === 'ready',
      RayJob: () => status.jobStatus === 'RUNNING',
    }[kind] ?? (() => holds('Running') && pods.length === 2);
  const isRunning = isUp() && pods.every((pod) => pod.status.phase === 'Running');
  return isRunning ? 'running' : `starting: ${JSON.stringify(status)}`;
}

/** A namespace with a ClusterQueue of its own. No job's name may begin with another's. */
export class Team {
  readonly make: ReturnType<typeof jobsAt>;
  private readonly desk: string;

  private constructor(
    private readonly site: UpstreamSite,
    readonly namespace: string,
  ) {
    this.desk = site.folder('desks', namespace);
    this.make = jobsAt(this.desk);
    writeFileSync(join(this.desk, 'submissions'), '');
  }

  static async create(site: UpstreamSite, name: string, gpus?: number) {
    await site.addNamespace(name, {});
    if (gpus) await soon(() => site.kubectl(['apply', '-n', name], ...queuesOf(name, gpus)));
    return new Team(site, name);
  }

  async submit(...jobs) {
    for (const job of jobs) {
      const metadata = { ...job.metadata, namespace: this.namespace };
      await this.site.cluster.client.create(KINDS[job.kind], { ...job, metadata });
    }
  }

  /** Lets the jobs succeed, now or once they run. A cluster has no end but its deletion. */
  async finish(...jobs) {
    for (const { kind, metadata } of jobs) {
      const name = { name: metadata.name, namespace: this.namespace };
      if (kind === 'RayCluster') await this.site.cluster.client.delete(RayCluster, name);
      else writeFileSync(join(this.desk, metadata.name), '');
    }
  }

  async phaseOf({ kind, metadata: { name } }) {
    const job = await this.site.cluster.client.get(KINDS[kind], {
      name,
      namespace: this.namespace,
    });
    const pods = (await this.site.pods(this.namespace)).filter(({ metadata }) =>
      metadata.name.startsWith(name),
    );
    return job ? phaseOf(job, pods) : 'gone';
  }

  async until(phase: string, ...jobs) {
    for (const job of jobs) {
      const { name } = job.metadata;
      await soon(async () => expect([name, await this.phaseOf(job)]).toEqual([name, phase]));
    }
  }

  untilQuotaIs(gpus: number, pending: number) {
    return soon(async () => {
      const { status } = await this.site.read(ClusterQueue, this.namespace);
      const used = status.flavorsUsage[0].resources.find(({ name }) => name === GPU).total;
      expect([Number(used), status.admittedWorkloads, status.pendingWorkloads]).toEqual([
        gpus,
        gpus,
        pending,
      ]);
    });
  }

  /** The name of each job that Ray has been sent, once for each time. */
  submissions() {
    return readFileSync(join(this.desk, 'submissions'), 'utf8').split('\n').filter(Boolean).sort();
  }

  /** All that a restart or a second submission would change. */
  async footprint() {
    return {
      pods: await this.identities(Pod, ({ status }) => ({
        phase: status.phase,
        restarts: status.containerStatuses?.map(({ restartCount }) => restartCount),
      })),
      jobs: await this.identities(Job, ({ spec }) => ({ suspend: spec.suspend })),
      clusters: await this.identities(RayCluster),
      services: await this.identities(Service),
      submissions: this.submissions(),
    };
  }

  /** That, and all that a second charge would change. */
  async state() {
    const { status } = await this.site.read(ClusterQueue, this.namespace);
    const totalsOf = ({ resources }) =>
      Object.fromEntries(resources.map(({ name, total }) => [name, total]));
    return {
      ...(await this.footprint()),
      workloads: await this.identities(Workload, ({ status }) => ({
        admittedAt: trueCondition(status?.conditions, 'Admitted')?.lastTransitionTime,
        admission: status?.admission,
      })),
      usage: status.flavorsUsage.map(totalsOf),
    };
  }

  private async identities(kind, more: (object) => object = () => ({})) {
    return (await this.list(kind)).map((object) => {
      const { name, uid, deletionTimestamp } = object.metadata;
      return { name, uid, deletionTimestamp, ...more(object) };
    });
  }

  async list(kind) {
    return (
      await this.site.cluster.client.list(kind, { namespace: this.namespace })
    ).items.toSorted(byName);
  }
}
