import assert from 'node:assert/strict';
import { Job, Pod } from '@headway-k8s/core';
import { eventually, scriptPods } from '@headway-k8s/testing';
import type { World } from '../../harness/world.js';
import { same } from '../compare.js';
import type { Play, Suite } from '../suite.js';
import { checkCluster, RayCluster } from './cluster.js';
import { hasRedis } from './pods.js';
import { CLUSTER_SAMPLES, NODES, SERVICE_SAMPLES, type Needs } from './samples.js';
import { submit } from './submit.js';

/** All samples run at once, on whatever machine this is. */
const PATIENCE_MS = 180_000;

const patiently = (check) => eventually(check, PATIENCE_MS);

async function checkDeletion(world: World, cluster) {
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

const skipService: Play = async () => ({ result: 'skip', detail: 'RayService is not supported' });

export const raySuite: Suite = {
  name: 'ray',
  flags: ['--feature-gates=RayClusterNetworkPolicy=true,GCSFaultToleranceEmbeddedStorage=true'],
  nodes: NODES,
  plays: new Map([
    ...Object.entries(CLUSTER_SAMPLES).map(([file, needs]) => [file, playCluster(needs)] as const),
    ...SERVICE_SAMPLES.map((file) => [file, skipService] as const),
  ]),
};
