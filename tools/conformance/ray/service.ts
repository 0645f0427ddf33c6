// All that a RayService must make and do: it serves, is upgraded to a new cluster, and is deleted.
import assert from 'node:assert/strict';
import { Job, Service } from '@headway-k8s/core';
import { scriptPods } from '@headway-k8s/testing';
import { parse } from 'yaml';
import type { World } from '../../../e2e/harness/world.js';
import {
  acceptGateways,
  Gateway,
  HTTPRoute,
  installGatewayApi,
} from '../../../e2e/ray/gateway.fixture.js';
import { ownerOf, same, without } from '../compare.js';
import type { Play } from '../suite.js';
import { checkCluster, RayCluster } from './cluster.js';
import { servePortOf } from './pods.js';
import { withPrerequisites } from './samples.js';
import { kindOf, patiently, submit } from './submit.js';

const RayService = kindOf('ray.io', 'RayService');
const OURS = /headway\.dev\//;

const isIncremental = ({ spec }) =>
  spec.upgradeStrategy?.type === 'NewClusterWithIncrementalUpgrade';
const originOf = (name: string) => ({
  'ray.io/originated-from-cr-name': name,
  'ray.io/originated-from-crd': 'RayService',
});

async function checkServeService(world: World, service, cluster) {
  const { namespace } = service.metadata;
  const { headGroupSpec } = service.spec.rayClusterConfig;
  const [owner, given = {}] = isIncremental(service)
    ? [cluster]
    : [service, service.spec.serveService];
  const stem = owner.metadata.name;
  const found = await world.read(Service, {
    namespace,
    name: given.metadata?.name ?? `${stem}-serve-svc`,
  });
  const { ports = [{ name: 'serve', containerPort: 8000 }] } =
    headGroupSpec.template.spec.containers[0];
  same(
    'the serve Service',
    [
      ownerOf(found),
      found.metadata.labels,
      without(found.metadata.annotations, OURS),
      found.spec.type,
      found.spec.selector,
      found.spec.ports.map(({ name, port }) => [name, port]),
    ],
    [
      owner.metadata.uid,
      { ...given.metadata?.labels, ...originOf(stem), 'ray.io/serve': `${stem}-serve` },
      given.metadata?.annotations ?? {},
      given.spec?.type ?? headGroupSpec.serviceType ?? 'ClusterIP',
      { 'ray.io/cluster': cluster.metadata.name, 'ray.io/serve': 'true' },
      ports
        .filter(({ name }) => /^serve(-|$)/.test(name))
        .map(({ name, containerPort }) => [name, containerPort])
        .sort(),
    ],
  );
}

async function checkGateway(
  world: World,
  { metadata: { name, namespace, uid }, spec },
  cluster: string,
) {
  const gateway = await world.read(Gateway, { namespace, name: `${name}-gateway` });
  const route = await world.read(HTTPRoute, { namespace, name: `${name}-httproute` });
  const { gatewayClassName } = spec.upgradeStrategy.clusterUpgradeOptions;
  const backend = {
    name: `${cluster}-serve-svc`,
    namespace,
    port: servePortOf(spec.rayClusterConfig.headGroupSpec),
    weight: 100,
  };
  same(
    'the Gateway and the HTTPRoute',
    [ownerOf(gateway), gateway.spec, ownerOf(route), route.spec],
    [
      uid,
      { gatewayClassName, listeners: [{ name: 'http', protocol: 'HTTP', port: 80 }] },
      uid,
      {
        parentRefs: [{ name: gateway.metadata.name, namespace }],
        rules: [
          { matches: [{ path: { type: 'PathPrefix', value: '/' } }], backendRefs: [backend] },
        ],
      },
    ],
  );
}

/** `service` has the spec that its author wrote. Gives the active cluster and its number of Pods. */
async function checkServing(world: World, service, replaced?: string) {
  const { name, namespace, uid, labels } = service.metadata;
  if (isIncremental(service)) await acceptGateways(world, namespace);
  const { metadata, status = {} } = await world.read(RayService, service.metadata);
  const { rayClusterName: active, applicationStatuses = {} } = status.activeServiceStatus ?? {};
  same(
    `the conditions (${metadata.annotations?.['waiting.headway.dev/ray']})`,
    status.conditions?.map((one) => `${one.type} ${one.status} ${one.reason}`),
    ['Ready True NonZeroServeEndpoints', 'UpgradeInProgress False NoPendingCluster'],
  );
  assert.match(active, new RegExp(`^${name}-[a-z0-9]{5}$`));
  assert.notEqual(active, replaced, 'its cluster has not been replaced');
  same('the finalizers', metadata.finalizers, ['ray.io/rayservice-finalizer']);

  const config = parse(service.spec.serveConfigV2);
  same('the config that Ray has', world.dashboard.head(namespace, active).serve.config, {
    ...config,
    ...(isIncremental(service) && { target_capacity: 100 }),
  });
  same(
    'the applications',
    Object.entries(applicationStatuses)
      .map(([application, one]) => `${application} ${one.status}`)
      .sort(),
    config.applications.map((one) => `${one.name ?? 'default'} RUNNING`).sort(),
  );

  const stored = await world.read(RayCluster, { namespace, name: active });
  same(
    "the cluster's owner and labels",
    [ownerOf(stored), stored.metadata.labels],
    [uid, { ...labels, ...originOf(name) }],
  );
  const spec = structuredClone(service.spec.rayClusterConfig);
  if (isIncremental(service) && replaced)
    for (const group of spec.workerGroupSpecs ?? []) group.replicas = 0;
  const pods = await checkCluster(world, {
    metadata: stored.metadata,
    spec,
    hasServeService: isIncremental(service),
  });
  same(
    'the status and the endpoints',
    [status.serviceStatus, status.numServeEndpoints],
    ['Running', pods],
  );

  const head = await world.read(Service, { namespace, name: `${name}-head-svc` });
  same(
    "the service's head Service",
    [ownerOf(head), head.spec.selector['ray.io/cluster']],
    [uid, active],
  );
  await checkServeService(world, service, stored);
  if (isIncremental(service)) await checkGateway(world, service, active);
  return { active, pods };
}

/** Ends the Jobs that clear Redis, until this many clusters are left. */
export function untilClusters(world: World, namespace: string, count: number) {
  return patiently(async () => {
    if ((await world.client.list(Job, { namespace })).items.length > 0) {
      const cleaners = { namespace, labels: { 'ray.io/node-type': 'redis-cleanup' } };
      await scriptPods(world.client, cleaners, { runFor: '0s' });
    }
    same(
      'the clusters left',
      (await world.client.list(RayCluster, { namespace })).items.length,
      count,
    );
  });
}

/** Makes an edit that needs a new cluster, both in `spec` and in the stored service. */
export async function upgrade({ client }: World, { metadata, spec }) {
  const { headGroupSpec } = spec.rayClusterConfig;
  headGroupSpec.rayStartParams = { ...headGroupSpec.rayStartParams, 'node-name': 'next' };
  await client.patch(RayService, metadata, {
    spec: {
      rayClusterConfig: { headGroupSpec: { rayStartParams: headGroupSpec.rayStartParams } },
      rayClusterDeletionDelaySeconds: 1,
      ...(isIncremental({ spec }) && {
        upgradeStrategy: { clusterUpgradeOptions: { intervalSeconds: 1 } },
      }),
    },
  });
}

export async function deleteService(world: World, metadata) {
  const { client } = world;
  await client.delete(RayService, metadata);
  await untilClusters(world, metadata.namespace, 0);
  await patiently(async () =>
    assert.equal(await client.get(RayService, metadata), undefined, 'it is still there'),
  );
}

export const playService: Play = async (world, documents) => {
  const { client } = world;
  const prepared = withPrerequisites(documents);
  const { spec } = prepared.find(({ kind }) => kind === 'RayService');
  if (isIncremental({ spec })) await installGatewayApi(world);
  const namespace = await submit(world, prepared);
  const [{ metadata }] = (await client.list(RayService, { namespace })).items;
  const first = await patiently(() => checkServing(world, { metadata, spec }));

  await upgrade(world, { metadata, spec });
  await patiently(() => checkServing(world, { metadata, spec }, first.active));
  await untilClusters(world, namespace, 1);

  await deleteService(world, metadata);
  const how = isIncremental({ spec }) ? 'upgraded step by step' : 'upgraded';
  return {
    result: 'pass',
    detail: `RayService serves on ${first.pods} Pod(s), is ${how}, and is deleted`,
  };
};
