import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { JobSet, Workload } from '@headway-k8s/api';
import { trueCondition } from '@headway-k8s/core';
import { consistently } from '../harness/index.js';
import { jobsAt, unqueued, urgent } from './jobs.js';
import { soon, Team } from './team.js';
import type { UpstreamSite } from './upstream-site.js';

export const FRAMEWORK_KINDS = ['jobSet', 'pyTorchJob', 'rayJob'];

/** A full queue of running jobs of every sort, and a job of each framework in line behind them. */
export async function startFleet(site: UpstreamSite, name: string, cluster?: object) {
  const team = await Team.create(site, name, 7);
  const { make } = team;
  const admitted = [
    ...[make.job('plain'), make.jobSet('set'), make.pyTorchJob('torch')],
    ...[
      make.rayJob('by-job'),
      make.rayJob('by-http', 'HTTPMode'),
      make.rayJob('by-sidecar', 'SidecarMode'),
    ],
    make.rayCluster('lasting', cluster),
  ];
  const running = [
    ...admitted,
    make.mpiJob('mpi'),
    unqueued(make.rayCluster('redis', { redis: true })),
  ];
  const waiting = FRAMEWORK_KINDS.map((kind) => make[kind](`next-${kind.toLowerCase()}`));
  await team.submit(...running);
  await team.until('running', ...running);
  await team.submit(...waiting);
  await team.untilQuotaIs(7, 3);
  // The JobSet in line has its Jobs too.
  await soon(async () => expect((await team.state()).jobs).toHaveLength(6));
  const before = await team.state();
  expect(before.submissions).toEqual(['by-http', 'by-job', 'by-sidecar']);
  expect(before.workloads).toHaveLength(10);

  return {
    async expectUntouched() {
      await consistently(async () => expect(await team.state()).toEqual(before));
      await team.until('running', ...running);
      await team.until('queued', ...waiting);
    },

    async drain() {
      // Had any quota been counted twice, or not at all, one job's end would not admit exactly one.
      await team.finish(admitted[0]);
      await team.untilQuotaIs(7, 2);
      await team.finish(...running);
      await team.until('running', ...waiting);
      await team.finish(...waiting);
      for (const job of [...running, ...waiting])
        await team.until(job.kind === 'RayCluster' ? 'gone' : 'succeeded', job);
      await team.untilQuotaIs(0, 0);
      expect(team.submissions()).toEqual([...before.submissions, 'next-rayjob']);
    },
  };
}

/** Offers a job for a queue again and again during a switch. Each is refused or suspended. */
export async function withNoJobSlippingPast(site: UpstreamSite, change: () => Promise<unknown>) {
  const job = jobsAt('/nowhere').jobSet('probe');
  job.metadata.namespace = 'default';
  const answers = new Set();
  const offer = () =>
    site.cluster.client.create(JobSet, job, { dryRun: true }).then(
      ({ spec }) => answers.add(spec.suspend ? 'suspended' : 'free to run'),
      ({ message }) => answers.add(/failed calling webhook/.test(message) ? 'refused' : message),
    );
  let isDone = false;
  const offering = (async () => {
    for (; !isDone; await sleep(200)) await offer();
  })();
  await change().finally(() => (isDone = true));
  await offering;
  expect(answers).toEqual(new Set(['suspended', 'refused']));
}

/** In a queue with room for one: a job is admitted, one waits behind it, and one preempts it. */
export async function contend(site: UpstreamSite, prefix: string, kind: string) {
  const team = await Team.create(site, `${prefix}-${kind.toLowerCase()}`, 1);
  const [first, second, third] = ['first', 'second', 'third'].map((name) => team.make[kind](name));
  await team.submit(first);
  await team.until('running', first);
  await team.submit(second);
  await team.untilQuotaIs(1, 1);
  await team.until('queued', second);

  await team.submit(urgent(third));
  await team.until('running', third);
  await team.until('queued', first, second);
  await team.untilQuotaIs(1, 2);

  await team.finish(first, second, third);
  await team.until('succeeded', third, first, second);
  await team.untilQuotaIs(0, 0);
  await soon(async () => {
    const ends = (await team.list(Workload)).map(
      ({ status }) => trueCondition(status.conditions, 'Finished')?.reason,
    );
    expect(ends).toEqual(['Succeeded', 'Succeeded', 'Succeeded']);
  });
}
