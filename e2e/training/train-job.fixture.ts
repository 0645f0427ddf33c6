import { expect } from '@jest/globals';
import { JobSet, TrainerLabel, TrainingRuntime, TrainJob } from '@headway-k8s/api';
import { eventually } from '../harness/index.js';
import { metadataFor, podTemplate } from '../harness/manifests.js';
import { conditionsOf } from '../harness/team.js';

/** A replicated job. By default it has the role of its name. */
export function step(name, { ancestor = name === 'node' ? 'trainer' : name, ...options } = {}) {
  const template = podTemplate(options);
  const container = ancestor?.endsWith('initializer') ? ancestor : 'node';
  Object.assign(template.spec.containers[0], { name: container }, options.container);
  const metadata = ancestor ? { labels: { [TrainerLabel.ancestor]: ancestor } } : undefined;
  const { dependsOn } = options;
  return { name, dependsOn, template: { metadata, spec: { backoffLimit: 0, template } } };
}

/** `jobSet` and `policies` are laid over a torch runtime whose one replicated job takes `options`. */
export function runtimeOf(name, { jobSet = {}, policies = {}, ...options } = {}) {
  const template = { spec: { replicatedJobs: [step('node', options)], ...jobSet } };
  const spec = { mlPolicy: { torch: {} }, ...policies, template };
  return { kind: TrainingRuntime.kind, metadata: { name }, spec };
}

export const trainJobOf = (name, { job = {}, queue = null, ...options } = {}) => ({
  kind: TrainJob.kind,
  metadata: metadataFor(name, { queue, ...options }),
  spec: { runtimeRef: { kind: TrainingRuntime.kind, name }, ...job },
});

export function podPatch(spec, { manager = 'example.com/team', name = 'node', metadata } = {}) {
  const replicatedJobs = [{ name, template: { spec: { template: { spec } } } }];
  return { manager, trainingRuntimeSpec: { template: { metadata, spec: { replicatedJobs } } } };
}

/** Submits a runtime and a job of one name, and gives the means to follow the job. */
export async function startTrainJob(team, options = {}, name = 'train') {
  const { world } = team;
  const runtime = await team.submit(runtimeOf(name, options));
  const job = await team.submit(trainJobOf(name, options));
  const jobSet = () => world.read(JobSet, job.metadata);
  return {
    job,
    runtime,
    jobSet,
    edit: (spec) => team.edit(job, { spec }),
    waitsFor: (reason, words) =>
      world.untilWaiting(TrainJob, job.metadata, 'training', reason, words),
    /** Until these are all its conditions. */
    has: (conditions) =>
      eventually(async () => {
        const now = await team.read(job);
        expect(conditionsOf(now)).toEqual(conditions);
        return now;
      }),
    /** Until it has just this many Pods, all running. */
    runs: (count = 1) =>
      eventually(async () => {
        const pods = await team.podsOf(job);
        const seen = pods.map(({ metadata, status }) => [status.phase, metadata.deletionTimestamp]);
        expect(seen).toEqual(Array(count).fill(['Running', undefined]));
        expect((await team.read(job)).status.jobsStatus.some(({ ready }) => ready)).toBe(true);
        return pods;
      }),
    hasNoPods: () => eventually(async () => expect(await team.podsOf(job)).toEqual([])),
    hasNoJobSet: () => eventually(async () => expect(await team.list(JobSet)).toEqual([])),
  };
}
