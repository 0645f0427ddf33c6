import assert from 'node:assert/strict';
import { ClusterTrainingRuntime, TrainJob } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { patiently } from '../conformance/ray/submit.js';
import { jobFor, TRAINER_API } from '../conformance/trainer/jobs.js';
import { untilComplete, untilTraining } from '../conformance/trainer/story.js';
import { SAMPLES, trainerSuite } from '../conformance/trainer/suite.js';
import { create, kindsOf, type Script, type Suite } from './suite.js';

const pod = {
  metadata: { labels: { team: 'a' } },
  spec: {
    nodeSelector: { 'kubernetes.io/os': 'linux' },
    tolerations: [{ key: 'gpu', operator: 'Exists' }],
  },
};
const template = {
  metadata: { labels: { team: 'a' } },
  spec: { replicatedJobs: [{ name: 'node', template: { spec: { template: pod } } }] },
};
const runtimePatches = [{ manager: 'example.com/team', trainingRuntimeSpec: { template } }];

/** Each runtime gets a job, which is patched while it is suspended, and then runs to its end. */
const tell: Script = async function* (stage, [runtime]) {
  const { world, namespace } = stage;
  // Upstream's operator says that it is ready while it is still setting up its webhooks.
  await patiently(() => world.client.create(ClusterTrainingRuntime, runtime));
  const written = jobFor(runtime);
  // Under the other policies, Trainer puts a job's variables first or last by chance.
  if (!runtime.spec.mlPolicy.torch) delete written.spec.trainer.env;
  const suspended = { ...written, spec: { ...written.spec, suspend: true } };
  const [job] = await patiently(() => create(stage, [suspended]));
  await patiently(async () =>
    assert((await world.read(TrainJob, job.metadata)).status?.jobsStatus),
  );
  yield 'suspended';

  await world.client.patch(TrainJob, job.metadata, { spec: { suspend: false, runtimePatches } });
  await untilTraining(world, job, runtime);
  yield 'running';

  await untilComplete(world, job, runtime);
  await patiently(async () => {
    const { items } = await world.client.list(Pod, { namespace });
    assert(
      items.every(({ status }) => status.phase === 'Succeeded'),
      'a Pod runs on',
    );
  });
  yield 'ended';
};

export const trainer: Suite = {
  ...trainerSuite,
  peer: {},
  kinds: [...kindsOf(TRAINER_API, 'TrainJob'), ...kindsOf('jobset.x-k8s.io/v1alpha2', 'JobSet')],
  scripts: Object.fromEntries(SAMPLES.map((file) => [file, tell])),
  notCompared: {},
};
