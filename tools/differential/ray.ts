import assert from 'node:assert/strict';
import { Pod, timestamp } from '@headway-k8s/core';
import { mapValues } from '../conformance/queue/objects.js';
import {
  endSubmitter,
  MAX_AWAITED_TTL_SECONDS,
  submitCall,
  SUBMITTER,
} from '../conformance/ray/job.js';
import { CLUSTER_SAMPLES, CRON_SAMPLES, JOB_SAMPLES } from '../conformance/ray/samples.js';
import { SERVICE_SAMPLES, type Needs } from '../conformance/ray/samples.js';
import { LEFT_OUT, patiently } from '../conformance/ray/submit.js';
import { checkDeletion, DAY_MS, raySuite } from '../conformance/ray/suite.js';
import { create, kindsOf, type Script, type Stage, type Suite } from './suite.js';

const kinds = kindsOf('ray.io/v1', 'RayCluster', 'RayJob', 'RayCronJob');
const [RayCluster, RayJob, RayCronJob] = kinds;

/** Gives the sample's object of that kind. */
async function submit(stage: Stage, documents, wanted: string) {
  const kept = documents.filter(({ kind }) => !LEFT_OUT.includes(kind));
  return (await create(stage, kept)).find(({ kind }) => kind === wanted);
}

const runCluster = ({ objects = [] }: Needs): Script =>
  async function* (stage, documents) {
    const { world } = stage;
    const cluster = await submit(stage, [...objects, ...documents], 'RayCluster');
    await patiently(async () =>
      assert.equal((await world.read(RayCluster, cluster.metadata)).status?.state, 'ready'),
    );
    yield 'ready';
    await checkDeletion(world, cluster);
    yield 'deleted';
  };

/** The submitters' scripts differ, so what they ask of Ray is compared. */
async function noteSubmission({ world, namespace, note }: Stage, { status }) {
  const { items } = await world.client.list(Pod, { namespace });
  const { command, args } =
    items.flatMap(({ spec }) => spec.containers).find(({ name }) => name === SUBMITTER) ?? {};
  if (command?.[0] !== '/bin/bash') return;
  const script = args[0]
    .replaceAll(status.rayClusterName, 'cluster')
    .replaceAll(status.jobId, 'id');
  note('submission', submitCall(script));
}

async function* follow(stage: Stage, metadata) {
  const { world, namespace } = stage;
  const reaches = (...states: string[]) =>
    patiently(async () => {
      const job = await world.read(RayJob, metadata);
      assert.deepEqual([job.status?.jobDeploymentStatus, job.status?.jobStatus], states);
      return job;
    });
  const job = await reaches('Running', 'RUNNING');
  await noteSubmission(stage, job);
  yield 'running';
  await endSubmitter(world, job);
  await reaches('Complete', 'SUCCEEDED');
  const { shutdownAfterJobFinishes, ttlSecondsAfterFinished = 0 } = job.spec;
  if (shutdownAfterJobFinishes && ttlSecondsAfterFinished <= MAX_AWAITED_TTL_SECONDS) {
    const cluster = { namespace, name: job.status.rayClusterName };
    await patiently(async () =>
      assert(!(await world.client.get(RayCluster, cluster)), 'its cluster is still there'),
    );
  }
  yield 'ended';
}

const runJob = ({ objects = [] }: Needs): Script =>
  async function* (stage, documents) {
    yield* follow(stage, (await submit(stage, [...objects, ...documents], 'RayJob')).metadata);
  };

const runCronJob: Script = async function* (stage, documents) {
  const { world, namespace } = stage;
  const { metadata, spec } = await submit(stage, documents, 'RayCronJob');
  // A daily one is told that it last ran a day ago, so that one tick is due.
  if (!spec.schedule.startsWith('*')) {
    const status = { lastScheduleTime: timestamp(Date.now() - DAY_MS) };
    await world.client.patch(RayCronJob, metadata, { status }, { subresource: 'status' });
  }
  const job = await patiently(async () => {
    const [first] = (await world.client.list(RayJob, { namespace })).items;
    assert(first, 'it has made no RayJob');
    assert((await world.read(RayCronJob, metadata)).status?.lastScheduleTime, 'it has no status');
    return first;
  });
  await world.client.patch(RayCronJob, metadata, { spec: { suspend: true } });
  yield* follow(stage, job.metadata);
};

const clusters = Object.entries(CLUSTER_SAMPLES);

export const ray: Suite = {
  ...raySuite,
  peer: { args: [`${raySuite.flags[0]},RayCronJob=true`, '--reconcile-concurrency=8'] },
  kinds,
  scripts: {
    ...mapValues(Object.fromEntries(clusters.filter(([, needs]) => !needs.refusedFor)), runCluster),
    ...mapValues(JOB_SAMPLES, runJob),
    ...mapValues(CRON_SAMPLES, () => runCronJob),
  },
  notCompared: Object.fromEntries([
    ...clusters.flatMap(([file, { refusedFor }]) =>
      refusedFor ? [[file, `${refusedFor} is not supported`]] : [],
    ),
    ...SERVICE_SAMPLES.map((file) => [file, 'no script plays a RayService']),
  ]),
};
