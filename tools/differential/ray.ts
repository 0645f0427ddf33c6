import assert from 'node:assert/strict';
import { Pod, timestamp } from '@headway-k8s/core';
import { acceptGateways, Gateway, GATEWAY_CRDS, HTTPRoute } from '../../e2e/ray/gateway.fixture.js';
import { mapValues } from '../conformance/queue/objects.js';
import {
  endSubmitter,
  MAX_AWAITED_TTL_SECONDS,
  submitCall,
  SUBMITTER,
} from '../conformance/ray/job.js';
import { CLUSTER_SAMPLES, CRON_SAMPLES, JOB_SAMPLES } from '../conformance/ray/samples.js';
import { SERVICE_SAMPLES, withPrerequisites, type Needs } from '../conformance/ray/samples.js';
import { deleteService, untilClusters, upgrade } from '../conformance/ray/service.js';
import { LEFT_OUT, patiently } from '../conformance/ray/submit.js';
import { checkDeletion, DAY_MS, raySuite } from '../conformance/ray/suite.js';
import { create, kindsOf, type Script, type Stage, type Suite } from './suite.js';

const kinds = kindsOf('ray.io/v1', 'RayCluster', 'RayJob', 'RayCronJob', 'RayService');
const [RayCluster, RayJob, RayCronJob, RayService] = kinds;

const IN_RAY = { matchLabels: { 'ray.io/is-ray-node': 'yes' } };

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

const runService: Script = async function* (stage, documents) {
  const { world, namespace, note } = stage;
  const service = await submit(stage, withPrerequisites(documents), 'RayService');
  async function untilServing(moment: string, replaced?: string) {
    const active = await patiently(async () => {
      await acceptGateways(world, namespace);
      const { status } = await world.read(RayService, service.metadata);
      const { rayClusterName } = status.activeServiceStatus;
      assert.notEqual(rayClusterName, replaced, 'its cluster has not been replaced');
      const { items } = await world.client.list(Pod, { namespace, labels: IN_RAY });
      const nodes = items.filter(
        (pod) => pod.metadata.labels['ray.io/node-type'] !== 'redis-cleanup',
      );
      assert.equal(status.numServeEndpoints, nodes.length, 'not every Pod takes requests');
      return rayClusterName;
    });
    note(`Serve config when ${moment}`, world.dashboard.head(namespace, active).serve.config);
    return active;
  }

  const first = await untilServing('serving');
  yield 'serving';
  await upgrade(world, service);
  await untilServing('upgraded', first);
  await untilClusters(world, namespace, 1);
  yield 'upgraded';
  await deleteService(world, service.metadata);
  yield 'deleted';
};

const clusters = Object.entries(CLUSTER_SAMPLES);

export const ray: Suite = {
  ...raySuite,
  peer: { args: [`${raySuite.flags[0]},RayCronJob=true`, '--reconcile-concurrency=8'] },
  crds: GATEWAY_CRDS,
  kinds: [...kinds, Gateway, HTTPRoute],
  scripts: {
    ...mapValues(Object.fromEntries(clusters.filter(([, needs]) => !needs.refusedFor)), runCluster),
    ...mapValues(JOB_SAMPLES, runJob),
    ...mapValues(CRON_SAMPLES, () => runCronJob),
    ...Object.fromEntries(SERVICE_SAMPLES.map((file) => [file, runService])),
  },
  notCompared: Object.fromEntries(
    clusters.flatMap(([file, { refusedFor }]) =>
      refusedFor ? [[file, `${refusedFor} is not supported`]] : [],
    ),
  ),
};
