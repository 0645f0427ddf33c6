// What the tests of a tenant who tries to get past its quota share.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { WorkloadPriorityClass } from '@headway-k8s/api';
import { podRequests } from '@headway-k8s/core';
import { pyTorchJobs, rayJobs } from '../harness/frameworks.js';
import { eventually } from '../harness/index.js';
import { job, podTemplate } from '../harness/manifests.js';
import { Team } from '../harness/team.js';

export const key = (name) => `kueue.x-k8s.io/${name}`;
export const PREEMPTS = { preemption: { withinClusterQueue: 'LowerPriority' } };
export const withSpec = (manifest, spec) => ({ ...manifest, spec: { ...manifest.spec, ...spec } });

/** A team whose every job is queued. */
export async function teamWithDefault(world, cpus, spec?) {
  const team = await Team.create(world, cpus, spec);
  await team.addLocalQueue('default');
  // Only a job that is made in a later second is known to be younger than the queue.
  await sleep(1100);
  return team;
}

/** The CPUs that the team's Pods request, terminating or not. */
export async function cpusInUse(team) {
  const each = (await team.livePods()).map(({ spec }) => podRequests(spec).get('cpu') ?? 0n);
  const one = podRequests(podTemplate().spec).get('cpu');
  return Number((each.reduce((sum, cpu) => sum + cpu, 0n) * 1000n) / one) / 1000;
}

export const uses = (team, cpus) =>
  eventually(async () => expect(await cpusInUse(team)).toBe(cpus), 120_000);

/** Does something past the webhooks that fail open. A test that calls this must not be concurrent. */
export async function whileQueueIsDown(world, act) {
  await world.operator('queue').kill();
  try {
    return await act();
  } finally {
    await world.operator('queue').start();
  }
}

export async function submitUrgent(team, cpu) {
  const name = team.namespace;
  await team.client.create(WorkloadPriorityClass, { metadata: { name }, value: 100 });
  return team.submit(job('urgent', { cpu, labels: { [key('priority-class')]: name } }));
}

/** A master and workers of one CPU each. */
export function pyTorchJob(name, workers, options = {}) {
  const manifest = pyTorchJobs.make(name, options);
  const { pytorchReplicaSpecs: specs } = manifest.spec;
  specs.Worker = { ...structuredClone(specs.Master), replicas: workers };
  return manifest;
}

/** A head and one worker of one CPU each, and a submitter of half a CPU. */
export function rayJob(name, options = {}) {
  const manifest = rayJobs.make(name, options);
  const group = { groupName: 'small', replicas: 1, minReplicas: 0, maxReplicas: 30 };
  manifest.spec.rayClusterSpec.workerGroupSpecs = [
    { ...group, rayStartParams: {}, template: podTemplate() },
  ];
  return manifest;
}
