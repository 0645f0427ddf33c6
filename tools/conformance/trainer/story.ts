// Takes a TrainJob from its creation to its end.
import assert from 'node:assert/strict';
import { TrainJob } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { scriptPods } from '@headway-k8s/testing';
import type { World } from '../../../e2e/harness/world.js';
import { conditionOf } from '../queue/objects.js';
import { patiently } from '../ray/submit.js';
import { STEP } from './pods.js';

const stepsOf = ({ spec }) => spec.template.spec.replicatedJobs.map(({ name }) => name);
const isInitializer = (step: string) => step.endsWith('-initializer');

/** Waits for a replicated job's Pods to be ready, and has them exit. */
async function finish(world: World, job, step: string) {
  await patiently(async () => {
    const { status } = await world.read(TrainJob, job.metadata);
    assert(status?.jobsStatus?.find(({ name }) => name === step)?.ready, `${step} is not ready`);
  });
  const { namespace } = job.metadata;
  await scriptPods(world.client, { namespace, labels: { [STEP]: step } }, { runFor: '0s' });
}

/** Lets the initializers finish. Gives the other Pods once they are ready. */
export async function untilTraining(world: World, job, runtime) {
  for (const step of stepsOf(runtime).filter(isInitializer)) await finish(world, job, step);
  await patiently(async () => {
    const { status } = await world.read(TrainJob, job.metadata);
    const ready = status?.jobsStatus?.filter((one) => one.ready + one.succeeded > 0);
    assert.equal(ready?.length, stepsOf(runtime).length, 'not every replicated job is ready');
  });
  const { items } = await world.client.list(Pod, { namespace: job.metadata.namespace });
  return items.filter(({ metadata }) => !isInitializer(metadata.labels[STEP]));
}

export async function untilComplete(world: World, job, runtime) {
  await finish(world, job, stepsOf(runtime).includes('launcher') ? 'launcher' : 'node');
  await patiently(async () =>
    assert.equal(
      conditionOf(await world.read(TrainJob, job.metadata), 'Complete'),
      'True/AllJobsCompleted',
    ),
  );
}
