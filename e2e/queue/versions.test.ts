import { expect, test } from '@jest/globals';
import {
  AdmissionCheck,
  ClusterQueue,
  crds,
  LocalQueue,
  ResourceFlavor,
  Workload,
  WorkloadPriorityClass,
} from '@headway-k8s/api';
import { CustomResourceDefinition, trueCondition } from '@headway-k8s/core';
import { consistently, eventually, upstreamCrds, useWorld } from '../harness/index.js';

const world = useWorld({
  operators: ['queue'],
  crds: (await upstreamCrds('queue')) ?? crds(['queue']),
});

const earlier = (kind) => ({ ...kind, version: 'v1beta1' });
const createEarlier = (kind, manifest) => world.client.create(earlier(kind), manifest);
const resourceGroups = [
  {
    coveredResources: ['cpu'],
    flavors: [{ name: 'any', resources: [{ name: 'cpu', nominalQuota: 4 }] }],
  },
];

test('queues and Workloads written as v1beta1 are served, and read back in either version', async () => {
  const namespace = await world.namespace();
  const flavorFungibility = { whenCanBorrow: 'Borrow', whenCanPreempt: 'Preempt' };
  await createEarlier(ResourceFlavor, { metadata: { name: 'any' } });
  await createEarlier(WorkloadPriorityClass, { metadata: { name: 'high' }, value: 9 });
  await eventually(() =>
    createEarlier(ClusterQueue, {
      metadata: { name: 'old' },
      spec: { cohort: 'all', namespaceSelector: {}, resourceGroups, flavorFungibility },
    }),
  );
  const main = { namespace, name: 'main' };
  await eventually(() =>
    createEarlier(LocalQueue, { metadata: main, spec: { clusterQueue: 'old' } }),
  );
  const containers = [{ name: 'main', image: 'a', resources: { requests: { cpu: 1 } } }];
  const priority = {
    priority: 9,
    priorityClassName: 'high',
    priorityClassSource: 'kueue.x-k8s.io/workloadpriorityclass',
  };
  const spec = {
    queueName: 'main',
    ...priority,
    podSets: [{ count: 2, template: { spec: { containers } } }],
  };
  await eventually(() => createEarlier(Workload, { metadata: main, spec }));

  await eventually(async () => {
    const [workload] = (await world.client.list(earlier(Workload), { namespace })).items;
    expect(trueCondition(workload.status?.conditions, 'Admitted')).toBeDefined();
    expect(workload.spec).toMatchObject(priority);
    const { status } = await world.read(earlier(LocalQueue), main);
    expect(status.flavorUsage).toEqual([{ name: 'any', resources: [{ name: 'cpu', total: '2' }] }]);
  });
  expect((await world.read(Workload, main)).spec.priorityClassRef).toMatchObject({
    kind: 'WorkloadPriorityClass',
    name: 'high',
  });
  expect((await world.read(ClusterQueue, { name: 'old' })).spec).toMatchObject({
    cohortName: 'all',
    flavorFungibility: { whenCanBorrow: 'MayStopSearch', whenCanPreempt: 'MayStopSearch' },
  });

  await createEarlier(AdmissionCheck, {
    metadata: { name: 'budget' },
    spec: { controllerName: 'example.com/budget' },
  });
  await world.client.patch(
    earlier(ClusterQueue),
    { name: 'old' },
    { spec: { admissionChecks: ['budget'] } },
  );
  expect((await world.read(earlier(ClusterQueue), { name: 'old' })).spec).toMatchObject({
    cohort: 'all',
    admissionChecksStrategy: { admissionChecks: [{ name: 'budget' }] },
  });
});

test('a list that is larger than a conversion request may be is read as v1beta1', async () => {
  const metadata = { namespace: await world.namespace(), generateName: 'large-' };
  const containers = [{ name: 'main', image: 'a', args: ['x'.repeat(1_000_000)] }];
  const spec = { podSets: [{ count: 1, template: { spec: { containers } } }] };
  const created = [];
  while (created.length < 9) created.push(await world.client.create(Workload, { metadata, spec }));
  const path = `/apis/kueue.x-k8s.io/v1beta1/namespaces/${metadata.namespace}/workloads`;
  expect((await world.client.request(path)).items).toHaveLength(9);
  for (const one of created) await world.client.delete(Workload, one.metadata);
});

test('a v1beta1 object is validated like any other', async () => {
  const spec = { resourceGroups: [...resourceGroups, ...resourceGroups] };
  await expect(createEarlier(ClusterQueue, { metadata: { name: 'twice' }, spec })).rejects.toThrow(
    'spec.resourceGroups[1]',
  );
});

test('while the operator is down v1beta2 works, and v1beta1 is refused rather than misread', async () => {
  await world.operator('queue').kill();
  expect((await world.read(ClusterQueue, { name: 'old' })).spec.cohortName).toBe('all');
  await expect(world.read(earlier(ClusterQueue), { name: 'old' })).rejects.toThrow(
    'conversion webhook',
  );
  await world.operator('queue').start();
  expect((await world.read(earlier(ClusterQueue), { name: 'old' })).spec.cohort).toBe('all');
});

test("a CRD's conversion is taken over if nobody serves it, and left to a server that does", async () => {
  const name = { name: 'localqueues.kueue.x-k8s.io' };
  const target = async () =>
    (await world.read(CustomResourceDefinition, name)).spec.conversion.webhook?.clientConfig;
  const own = await target();
  const set = (conversion) =>
    world.client.patch(CustomResourceDefinition, name, { spec: { conversion } });

  const service = { name: 'other', namespace: 'nowhere' };
  await set({ webhook: { clientConfig: { url: null, service } } });
  await consistently(async () => expect((await target()).service).toMatchObject(service), 1000);
  await set({ strategy: 'None', webhook: null });
  await eventually(async () => expect(await target()).toEqual(own));
});
