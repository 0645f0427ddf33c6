import { expect } from '@jest/globals';
import { crds, RayCluster } from '@headway-k8s/api';
import { defineKind, findCondition, isDeleting, Pod } from '@headway-k8s/core';
import { eventually, podScript, upstreamCrds, type World } from '../harness/index.js';

export const clusterCrds = async () => (await upstreamCrds('ray')) ?? crds(['ray']);

export const kindOf = (group, kind, plural, version = 'v1') =>
  defineKind({ group, version, kind, plural, namespaced: true });

export function template({ script = {}, pod = {}, main = {}, metadata = {} } = {}) {
  return {
    metadata: { annotations: podScript(script), ...metadata },
    spec: { containers: [{ name: 'ray', image: 'ray', ...main }], ...pod },
  };
}

export const group = (groupName, replicas, more = {}) => ({
  groupName,
  replicas,
  template: template(),
  ...more,
});

export const labelOf = (pod, key) => pod.metadata.labels[`ray.io/${key}`];
export const namesOf = (objects) => objects.map(({ metadata }) => metadata.name).sort();
export const envOf = ({ env = [] }) =>
  Object.fromEntries(env.map(({ name, value, valueFrom }) => [name, valueFrom ?? value]));

/** Creates a cluster, by default in a new namespace, and gives the means to follow it. */
export async function startCluster(world: World, options = {}) {
  const { head, groups = [group('small', 1)], spec, metadata } = options;
  const namespace = options.namespace ?? (await world.namespace());
  await options.before?.(namespace);
  const created = await world.client.create(RayCluster, {
    metadata: { name: options.name ?? 'ray', namespace, ...metadata },
    spec: {
      rayVersion: '2.56.0',
      headGroupSpec: { template: template(), ...head },
      workerGroupSpecs: groups,
      ...spec,
    },
  });
  const name = { namespace, name: created.metadata.name };
  const read = () => world.read(RayCluster, name);
  const select = async (labels) => {
    const matchLabels = { 'ray.io/cluster': name.name, ...labels };
    return (await world.client.list(Pod, { namespace, labels: { matchLabels } })).items;
  };
  const isReady = (pod) => findCondition(pod.status.conditions, 'Ready')?.status === 'True';

  const cluster = {
    name,
    namespace,
    created,
    read,
    pods: () => select({}),
    heads: () => select({ 'ray.io/node-type': 'head' }),
    workers: (groupName = 'small') => select({ 'ray.io/group': groupName }),
    child: (kind, childName) => eventually(() => world.read(kind, { namespace, name: childName })),
    edit: (change) => world.client.patch(RayCluster, name, { spec: change }),
    async editGroup(change, index = 0) {
      const { workerGroupSpecs } = (await read()).spec;
      await cluster.edit({
        workerGroupSpecs: workerGroupSpecs.with(index, { ...workerGroupSpecs[index], ...change }),
      });
    },
    script: (pod, script) =>
      world.client.patch(Pod, pod.metadata, { metadata: { annotations: podScript(script) } }),
    condition: async (type) => findCondition((await read()).status?.conditions, type),
    has: (type, status, reason = expect.any(String), words = '') =>
      eventually(async () =>
        expect(await cluster.condition(type)).toMatchObject({
          status,
          reason,
          message: expect.stringContaining(words),
        }),
      ),
    hasStatus: (status) =>
      eventually(async () => expect((await read()).status).toMatchObject(status)),
    /** Until the group has exactly this many Pods, all ready, and none of `gone`. Gives them. */
    hasWorkers: (count, { of = 'small', gone = [] } = {}) =>
      eventually(async () => {
        const pods = await cluster.workers(of);
        expect(pods.map((pod) => isReady(pod) && !isDeleting(pod))).toEqual(
          Array(count).fill(true),
        );
        expect(namesOf(pods).filter((one) => namesOf(gone).includes(one))).toEqual([]);
        return pods;
      }),
    hasHead: async (...gone) => (await cluster.hasWorkers(1, { of: 'headgroup', gone }))[0],
    async isReady() {
      await cluster.has('RayClusterProvisioned', 'True', 'AllPodRunningAndReadyFirstTime');
      await cluster.hasStatus({ state: 'ready' });
    },
    wait: () => world.waitOf(RayCluster, name, 'ray'),
    waitsFor: (reason, words) => world.untilWaiting(RayCluster, name, 'ray', reason, words),
    /** Until neither a wait nor a condition tells of a problem. */
    recovers: () =>
      eventually(async () =>
        expect([await cluster.wait(), await cluster.condition('ReplicaFailure')]).toEqual([
          undefined,
          undefined,
        ]),
      ),
    tells: (...reasons) =>
      eventually(async () =>
        expect((await world.eventsOf(created)).map(({ reason }) => reason)).toEqual(
          expect.arrayContaining(reasons),
        ),
      ),
    isGone: () =>
      eventually(async () => expect(await world.client.get(RayCluster, name)).toBeUndefined()),
  };
  return cluster;
}
