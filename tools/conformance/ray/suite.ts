import assert from 'node:assert/strict';
import { Job, Pod, timestamp } from '@headway-k8s/core';
import { scriptPods } from '@headway-k8s/testing';
import type { World } from '../../../e2e/harness/world.js';
import { ownerOf, same } from '../compare.js';
import type { Play, Suite } from '../suite.js';
import { checkCluster, RayCluster } from './cluster.js';
import { playJob, RayJob } from './job.js';
import { hasRedis } from './pods.js';
import {
  CLUSTER_SAMPLES,
  CRON_SAMPLES,
  JOB_SAMPLES,
  NODES,
  SERVICE_SAMPLES,
  type Needs,
} from './samples.js';
import { playService } from './service.js';
import { kindOf, patiently, submit } from './submit.js';

export async function checkDeletion(world: World, cluster) {
  const { name, namespace } = cluster.metadata;
  const labels = { 'ray.io/cluster': name };
  await world.client.delete(RayCluster, cluster.metadata);
  if (hasRedis(cluster)) {
    await patiently(async () => {
      await world.read(Job, { namespace, name: `${name}-redis-cleanup` });
      const cleaners = { namespace, labels: { ...labels, 'ray.io/node-type': 'redis-cleanup' } };
      same('cleanup Pods', (await scriptPods(world.client, cleaners, { runFor: '0s' })).length, 1);
    });
  }
  await patiently(async () => {
    assert.equal(
      await world.client.get(RayCluster, cluster.metadata),
      undefined,
      'it is still there',
    );
    const { items } = await world.client.list(Pod, { namespace, labels: { matchLabels: labels } });
    same('Pods left', items.length, 0);
  });
}

const playCluster =
  ({ objects = [], refusedFor }: Needs): Play =>
  async (world, documents) => {
    const namespace = await submit(world, [...objects, ...documents]);
    const written = documents.find(({ kind }) => kind === 'RayCluster');
    const cluster = { ...written, metadata: { ...written.metadata, namespace } };
    const status = async () => (await world.read(RayCluster, cluster.metadata)).status;
    if (refusedFor) {
      await patiently(async () => {
        const failure = (await status()).conditions.find(({ type }) => type === 'ReplicaFailure');
        same('the failure', failure?.message, `${refusedFor}: is not supported`);
      });
      return { result: 'skip', detail: `${refusedFor} is not supported, and is refused by name` };
    }
    await patiently(async () => same('the state', (await status()).state, 'ready'));
    const pods = await checkCluster(world, cluster);
    await checkDeletion(world, cluster);
    const ending = hasRedis(cluster) ? 'deleted after its Redis cleanup' : 'deleted';
    return { result: 'pass', detail: `RayCluster ready with ${pods} Pod(s), and ${ending}` };
  };

const playRayJob =
  ({ objects = [] }: Needs): Play =>
  async (world, documents) => {
    const namespace = await submit(world, [...objects, ...documents]);
    const [{ metadata }] = (await world.client.list(RayJob, { namespace })).items;
    const { spec } = documents.find(({ kind }) => kind === 'RayJob');
    return { result: 'pass', detail: `RayJob ${await playJob(world, metadata, spec)}` };
  };

const RayCronJob = kindOf('ray.io', 'RayCronJob');
export const DAY_MS = 86_400_000;

/** It is told that its last run was a day ago, so that a tick is due at once. */
const playCronJob =
  (tick: RegExp): Play =>
  async (world, documents) => {
    const { client } = world;
    const namespace = await submit(world, documents);
    const [cron] = (await client.list(RayCronJob, { namespace })).items;
    const status = { lastScheduleTime: timestamp(Date.now() - DAY_MS) };
    await client.patch(RayCronJob, cron.metadata, { status }, { subresource: 'status' });
    const job = await patiently(async () => {
      const [first] = (await client.list(RayJob, { namespace })).items;
      assert.ok(first, 'it has made no RayJob');
      return first;
    });
    await client.patch(RayCronJob, cron.metadata, { spec: { suspend: true } });

    const { name, labels, annotations } = job.metadata;
    const time = annotations['ray.io/cronjob-scheduled-timestamp'];
    assert.match(time, tick);
    same(
      "the RayJob's name, labels and owner",
      [name, labels, ownerOf(job)],
      [
        `${cron.metadata.name}-${Date.parse(time) / 60_000}`,
        { 'ray.io/cronjob-name': cron.metadata.name },
        cron.metadata.uid,
      ],
    );
    const { jobTemplate } = documents.find(({ kind }) => kind === 'RayCronJob').spec;
    return {
      result: 'pass',
      detail: `its RayJob is ${await playJob(world, job.metadata, jobTemplate)}`,
    };
  };

export const raySuite: Suite = {
  name: 'ray',
  flags: ['--feature-gates=RayClusterNetworkPolicy=true,GCSFaultToleranceEmbeddedStorage=true'],
  nodes: NODES,
  plays: new Map([
    ...Object.entries(CLUSTER_SAMPLES).map(([file, needs]) => [file, playCluster(needs)] as const),
    ...Object.entries(JOB_SAMPLES).map(([file, needs]) => [file, playRayJob(needs)] as const),
    ...Object.entries(CRON_SAMPLES).map(([file, tick]) => [file, playCronJob(tick)] as const),
    ...SERVICE_SAMPLES.map((file) => [file, playService] as const),
  ]),
  fieldPlays: { RayService: playService },
};
