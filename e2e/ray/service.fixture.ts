import { expect } from '@jest/globals';
import { RayCluster, RayService } from '@headway-k8s/api';
import { findCondition, Pod, Service } from '@headway-k8s/core';
import { eventually, scriptPods } from '../harness/index.js';
import { group, namesOf, template } from './cluster.fixture.js';

/** `status` is what the scripted dashboard reports of the application. */
export const serveConfig = (version, status = undefined) =>
  JSON.stringify({
    applications: [
      { name: 'model', import_path: `${version}:app`, args: { simulatedStatus: status } },
    ],
  });

/** `head` has more options for the head's template. */
export const clusterConfig = (image, { head = {}, ...more } = {}) => ({
  rayVersion: '2.56.0',
  headGroupSpec: { template: template({ ...head, main: { image, ...head.main } }) },
  workerGroupSpecs: [group('small', 1)],
  ...more,
});

/** A head for which no Node has room. */
export const TOO_LARGE = { head: { main: { resources: { requests: { cpu: '9999' } } } } };

/** Creates a service in a new namespace, and gives the means to follow it. */
export async function startService(world, spec = {}, metadata = {}) {
  const { client } = world;
  const namespace = metadata.namespace ?? (await world.namespace());
  const name = { namespace, name: 'chat' };
  const created = await client.create(RayService, {
    metadata: { ...metadata, ...name },
    spec: { serveConfigV2: serveConfig('v1'), rayClusterConfig: clusterConfig('ray:1'), ...spec },
  });
  const read = () => world.read(RayService, name);
  const status = async () => (await read()).status ?? {};
  const nameIn = (role, other) =>
    eventually(async () => {
      const found = (await status())[`${role}ServiceStatus`]?.rayClusterName;
      expect([undefined, other]).not.toContain(found);
      await service.cluster(found);
      return found;
    });
  const headLabels = (cluster) => ({ 'ray.io/cluster': cluster, 'ray.io/node-type': 'head' });

  const service = {
    name,
    namespace,
    read,
    status,
    edit: (change) => client.patch(RayService, name, { spec: change }),
    /** Edits the image and the Serve config together. */
    release: (version, { status: state = undefined, ...cluster } = {}) =>
      service.edit({
        serveConfigV2: serveConfig(`v${version}`, state),
        rayClusterConfig: clusterConfig(`ray:${version}`, cluster),
      }),
    get: (kind, childName) => world.read(kind, { namespace, name: childName }),
    names: async (kind) => namesOf((await client.list(kind, { namespace })).items),
    cluster: (cluster) => service.get(RayCluster, cluster),
    /** Waits until a cluster other than `other` has the role, and gives its name. */
    active: (other = undefined) => nameIn('active', other),
    pending: (other = undefined) => nameIn('pending', other),
    hasClusters: (...names) =>
      eventually(async () => expect(await service.names(RayCluster)).toEqual(names.sort())),
    hasStatus: (fields) => eventually(async () => expect(await status()).toMatchObject(fields)),
    condition: async (type) => findCondition((await status()).conditions, type),
    has: (type, state, reason) =>
      eventually(async () => {
        const condition = await service.condition(type);
        expect(condition).toMatchObject({ status: state, reason });
        return condition;
      }),
    selected: async (childName = 'chat-serve-svc') =>
      (await service.get(Service, childName)).spec.selector['ray.io/cluster'],
    head: async (cluster) =>
      (await client.list(Pod, { namespace, labels: { matchLabels: headLabels(cluster) } }))
        .items[0],
    script: (cluster, script) =>
      scriptPods(client, { namespace, labels: { 'ray.io/cluster': cluster } }, script),
    ray: (cluster) => world.dashboard.head(namespace, cluster),
    runs: (cluster, version) =>
      eventually(() =>
        expect(service.ray(cluster).serve.config?.applications[0].import_path).toBe(
          `${version}:app`,
        ),
      ),
    wait: () => world.waitOf(RayService, name, 'ray'),
    waitsFor: (reason, words) => world.untilWaiting(RayService, name, 'ray', reason, words),
    events: async () =>
      (await world.eventsOf(created)).map(({ reason, message }) => `${reason}: ${message}`),

    /** Waits until one cluster other than `other` serves, with nothing amiss. Gives its name. */
    async serves(other = undefined) {
      const active = await service.active(other);
      await service.has('Ready', 'True', 'NonZeroServeEndpoints');
      await service.has('UpgradeInProgress', 'False', 'NoPendingCluster');
      await eventually(async () => expect(await service.wait()).toBeUndefined());
      return active;
    },
  };
  return service;
}
