import { describe, expect, test } from '@jest/globals';
import {
  AdmissionCheck,
  ClusterQueue,
  Cohort,
  LocalQueue,
  ResourceFlavor,
  Workload,
  WorkloadPriorityClass,
} from '@headway-k8s/api';
import { Job, LimitRange, Namespace, Pod, PriorityClass } from '@headway-k8s/core';
import { consistently, eventually, imposeQuota, useWorld } from '../harness/index.js';
import { queueCrds } from './crds.fixture.js';
import { job, podTemplate, QUEUE_LABEL } from '../harness/manifests.js';
import { conditionsOf, NODES, Team } from '../harness/team.js';
import { sharingScenarios } from './sharing.scenarios.js';

const world = useWorld({ operators: ['queue'], crds: queueCrds(), nodes: NODES });

const PENDING = { QuotaReserved: 'False/Pending' };
const PRIORITY_LABEL = 'kueue.x-k8s.io/priority-class';

const isGone = (kind, name) =>
  eventually(async () => expect(await world.client.get(kind, name)).toBeUndefined());
const isActive = (kind, name, Active) =>
  eventually(async () => expect(conditionsOf(await world.read(kind, name))).toEqual({ Active }));

function bareWorkload({ namespace }, name, template = podTemplate(), spec = {}) {
  return {
    metadata: { name, namespace },
    spec: { queueName: 'main', podSets: [{ template }], ...spec },
  };
}

describe('admission', () => {
  test.concurrent('a Job waits its turn, runs, and frees its quota when it ends', async () => {
    const team = await Team.create(world, { reserved: 2 });
    const first = await team.submit(job('first', { pods: 2 }));
    expect(first.spec.suspend).toBe(true);
    const [pod] = await team.runs(first, 'reserved', 2);
    const second = await team.submit(job('second'));

    const running = await team.workloadOf(first, {
      Admitted: 'True/Admitted',
      PodsReady: 'True/Started',
    });
    expect(running.metadata.name).toMatch(/^job-first-[0-9a-f]{5}$/);
    expect(running.status.admission.podSetAssignments).toEqual([
      {
        name: 'main',
        count: 2,
        flavors: { cpu: team.flavor('reserved') },
        resourceUsage: { cpu: '2' },
      },
    ]);
    const managers = running.metadata.managedFields.filter(({ subresource }) => subresource);
    expect(managers).toMatchObject([{ manager: 'kueue-admission', operation: 'Apply' }]);
    expect(pod.metadata.annotations['kueue.x-k8s.io/workload']).toBe(running.metadata.name);
    expect(pod.metadata.labels).toMatchObject({
      'kueue.x-k8s.io/podset': 'main',
      'kueue.x-k8s.io/local-queue-name': 'main',
      'kueue.x-k8s.io/cluster-queue-name': team.namespace,
    });

    const waiting = await team.workloadOf(second, PENDING);
    expect(waiting.status.conditions[0].message).toContain('needs 1 cpu');
    expect(waiting.status.resourceRequests).toEqual([{ name: 'main', resources: { cpu: '1' } }]);
    await eventually(async () => {
      const counts = {
        pendingWorkloads: 1,
        reservingWorkloads: 1,
        admittedWorkloads: 1,
        flavorsUsage: [{ name: team.flavor('reserved'), resources: [{ name: 'cpu', total: '2' }] }],
      };
      expect((await world.read(ClusterQueue, team.clusterQueue)).status).toMatchObject(counts);
      expect(
        (await world.read(LocalQueue, { namespace: team.namespace, name: 'main' })).status,
      ).toMatchObject(counts);
    });
    expect(await world.waitOf(Job, second.metadata, 'queue')).toBeUndefined();

    await team.script(first, { runFor: '0s' });
    await team.runs(second);
    await eventually(async () => {
      const finished = await team.workloadOf(first, { Finished: 'True/Succeeded' });
      expect(finished.metadata.finalizers).toBeUndefined();
    });
  });

  test.concurrent('jobs start by priority and then by age', async () => {
    const team = await Team.create(world, { reserved: 1 }, { stopPolicy: 'Hold' });
    const named = (suffix) => `${team.namespace}-${suffix}`;
    const addClass = (kind, suffix, value) =>
      world.client.create(kind, { metadata: { name: named(suffix) }, value });
    await addClass(WorkloadPriorityClass, 'high', 100);
    await addClass(WorkloadPriorityClass, 'raised', -5);
    await addClass(PriorityClass, 'pods', 50);
    await isActive(ClusterQueue, team.clusterQueue, 'False/Stopped');

    const script = { runFor: '0s' };
    const jobs = {};
    for (const manifest of [
      job('a-old', { script }),
      job('b-young', { script }),
      job('c-pod-class', { script, spec: { priorityClassName: named('pods') } }),
      job('d-high', { script, labels: { [PRIORITY_LABEL]: named('high') } }),
      job('e-raised', { script, labels: { [PRIORITY_LABEL]: named('raised') } }),
      job('f-relabelled', { script }),
    ]) {
      const created = await team.submit(manifest);
      jobs[created.metadata.name] = created;
      await team.workloadOf(created, { QuotaReserved: 'False/Inadmissible' });
    }
    await world.client.patch(WorkloadPriorityClass, { name: named('raised') }, { value: 200 });
    await team.edit(jobs['f-relabelled'], {
      metadata: { labels: { [PRIORITY_LABEL]: named('high') } },
    });
    await eventually(async () =>
      expect((await team.workloads()).map(({ spec }) => spec.priority)).toEqual([
        0, 0, 50, 100, 200, 100,
      ]),
    );

    const history = await team.record(Workload);
    await team.editClusterQueue({ stopPolicy: 'None' });
    await eventually(() => {
      const admitted = history.changes.filter(({ object }) => object.status.admission);
      const order = new Set(admitted.map(({ object }) => object.metadata.ownerReferences[0].name));
      expect([...order]).toEqual([
        'e-raised',
        'd-high',
        'f-relabelled',
        'c-pod-class',
        'a-old',
        'b-young',
      ]);
    }, 90_000);
    await history.stop();
  });

  test.concurrent('StrictFIFO holds small jobs behind one that waits, and BestEffortFIFO lets them by', async () => {
    const team = await Team.create(world, { reserved: 3 }, { queueingStrategy: 'StrictFIFO' });
    await team.waits(await team.submit(job('a-hopeless', { cpu: '4' })), 'ExceedsMaxQuota');
    await team.runs(await team.submit(job('b-running', { cpu: '2' })));
    await team.workloadOf(await team.submit(job('c-large', { cpu: '2' })));
    const small = await team.submit(job('d-small'));
    await team.workloadOf(small, PENDING);
    await team.editClusterQueue({ queueingStrategy: 'BestEffortFIFO' });
    await team.runs(small);
  });

  test.concurrent('a job names each thing that it lacks, and moves on when that comes', async () => {
    const team = await Team.create(world);
    const { namespace } = team;
    const waiter = await team.submit(
      job('waiter', { cpu: '2', labels: { [PRIORITY_LABEL]: namespace } }),
    );
    const localQueue = { namespace, name: 'main' };

    expect(await team.waits(waiter, 'PriorityClassNotFound')).toContain(namespace);
    await world.client.create(WorkloadPriorityClass, { metadata: { name: namespace }, value: 1 });
    await team.waits(waiter, 'LocalQueueDoesNotExist');
    await team.workloadOf(waiter, { QuotaReserved: 'False/Inadmissible' });
    await team.addLocalQueue();
    await team.waits(waiter, 'ClusterQueueDoesNotExist');
    await isActive(LocalQueue, localQueue, 'False/ClusterQueueDoesNotExist');
    await team.addClusterQueue(
      { reserved: 1 },
      { namespaceSelector: { matchLabels: { tier: 'paid' } } },
    );
    expect(await team.waits(waiter, 'ClusterQueueIsInactive')).toContain(team.flavor('reserved'));
    await isActive(ClusterQueue, team.clusterQueue, 'False/FlavorNotFound');
    await team.addFlavor('reserved');
    await team.waits(waiter, 'NamespaceNotSelected');
    await isActive(LocalQueue, localQueue, 'True/Ready');
    await world.client.patch(
      Namespace,
      { name: namespace },
      { metadata: { labels: { tier: 'paid' } } },
    );
    expect(await team.waits(waiter, 'ExceedsMaxQuota')).toMatch(/needs 2 cpu where .* has 1 cpu/);
    await team.setQuota({ reserved: 2 });
    await team.runs(waiter);
    await eventually(async () =>
      expect(await world.waitOf(Job, waiter.metadata, 'queue')).toBeUndefined(),
    );
  });

  test.concurrent('a LimitRange holds back a job whose Pods it would refuse', async () => {
    const team = await Team.create(world);
    const range = await world.client.create(LimitRange, {
      metadata: { name: 'small', namespace: team.namespace },
      spec: { limits: [{ type: 'Container', max: { cpu: '1' } }] },
    });
    const large = await team.submit(job('large', { cpu: '2' }));
    await team.waits(large, 'LocalQueueDoesNotExist');
    await Promise.all([
      team.addFlavor('reserved'),
      team.addClusterQueue({ reserved: 2 }),
      team.addLocalQueue(),
    ]);
    expect(await team.waits(large, 'InvalidRequests')).toContain('LimitRange small');
    await world.client.delete(LimitRange, range.metadata);
    await team.runs(large);
  });

  test.concurrent.each([
    ['nothing', {}, undefined],
    ['a limit', { limits: { cpu: '3' } }, undefined],
    ['a Pod-level limit', {}, { limits: { cpu: '4' } }],
    ['a request under a Pod-level limit', { requests: { cpu: '2' } }, { limits: { cpu: '4' } }],
  ])('under a default request, a Pod with %s is charged what it gets', async (_, own, whole) => {
    const team = await Team.create(world);
    await world.client.create(LimitRange, {
      metadata: { name: 'defaults', namespace: team.namespace },
      spec: { limits: [{ type: 'Container', defaultRequest: { cpu: '1' } }] },
    });
    await Promise.all([
      team.addFlavor('reserved'),
      team.addClusterQueue({ reserved: 0 }),
      team.addLocalQueue(),
    ]);
    const containers = [{ name: 'main', image: 'busybox', resources: own }];
    const spec = { containers, resources: whole };
    const { cpu } = await eventually(async () => {
      const manifest = { metadata: { name: 'probe', namespace: team.namespace }, spec };
      const pod = await world.client.create(Pod, manifest, { dryRun: true });
      expect(pod.spec.containers[0].resources.requests).toBeDefined();
      return (pod.spec.resources ?? pod.spec.containers[0].resources).requests;
    });
    const created = await team.submit(job('sized', { spec }));
    await eventually(async () => {
      const { status } = await team.workloadOf(created);
      expect(status.resourceRequests).toEqual([{ name: 'main', resources: { cpu } }]);
    });
  });

  test.concurrent('a Job that has had successes still says why its next Pod is stuck', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const manifest = job('serial');
    const serial = await team.submit({ ...manifest, spec: { ...manifest.spec, completions: 2 } });
    await team.runs(serial);
    await imposeQuota(world.client, team.namespace, { pods: '0' });
    await team.script(serial, { runFor: '0s' });
    await eventually(async () => {
      expect((await team.read(serial)).status.succeeded).toBe(1);
      expect(await world.waitOf(Job, serial.metadata, 'queue')).toMatchObject({ reason: 'NoPods' });
    });
  });

  test.concurrent('a second Workload that names a job as its owner keeps no quota', async () => {
    const team = await Team.create(world, { reserved: 2 });
    const owner = await team.submit(job('owner'));
    await team.runs(owner);
    const { metadata, spec } = await team.workloadOf(owner);
    const { namespace, ownerReferences } = metadata;
    await world.client.create(Workload, {
      metadata: { name: 'stray', namespace, ownerReferences },
      spec,
    });
    await eventually(async () => expect(await team.workloads()).toHaveLength(1));
    await team.runs(await team.submit(job('next')));
  });

  test.concurrent('an admitted Job says why its Pod does not run', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const stuck = await team.submit(job('stuck', { script: { stuck: 'ImagePullBackOff' } }));
    expect(await team.waits(stuck, 'ImagePullFailed')).toContain('busybox');
  });

  test.concurrent('a job without a queue is left alone, unless a LocalQueue is named default', async () => {
    const team = await Team.create(world, { spot: 1 });
    const free = await team.submit(job('free', { queue: null }));
    await team.runs(free, 'reserved');
    await team.addLocalQueue('default');
    const queued = await team.submit(job('queued', { queue: null }));
    expect(queued.metadata.labels[QUEUE_LABEL]).toBe('default');
    await team.runs(queued, 'spot');
    expect(await team.workloads()).toHaveLength(1);
  });

  test.concurrent('a Workload without a job is admitted, and its creator ends its eviction', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const mine = await world.client.create(Workload, bareWorkload(team, 'mine'));
    const has = (conditions) =>
      eventually(async () =>
        expect(conditionsOf(await world.read(Workload, mine.metadata))).toMatchObject(conditions),
      );
    await has({ Admitted: 'True/Admitted' });
    const next = await team.submit(job('next'));
    await world.client.patch(Workload, mine.metadata, { spec: { active: false } });
    await team.waits(mine, 'EvictionNotCompleted', Workload);
    await team.workloadOf(next, PENDING);

    const { conditions } = (await world.read(Workload, mine.metadata)).status;
    const released = conditions.map((c) => (c.type === 'Evicted' ? c : { ...c, status: 'False' }));
    await world.client.apply(
      Workload,
      { metadata: { name: 'mine', namespace: team.namespace }, status: { conditions: released } },
      { manager: 'kueue-admission', subresource: 'status' },
    );
    await team.runs(next);
    expect((await world.read(Workload, mine.metadata)).status.admission).toBeUndefined();
  });
});

describe('queues', () => {
  test.concurrent.each([
    ['ClusterQueue', (team, spec) => team.editClusterQueue(spec)],
    [
      'LocalQueue',
      ({ namespace }, spec) =>
        world.client.patch(LocalQueue, { namespace, name: 'main' }, { spec }),
    ],
  ])('a %s on Hold admits nothing, and on HoldAndDrain evicts', async (kind, edit) => {
    const team = await Team.create(world, { reserved: 2 });
    const running = await team.submit(job('running'));
    await team.runs(running);
    await edit(team, { stopPolicy: 'Hold' });
    await eventually(async () => {
      const queue = await world.read(LocalQueue, { namespace: team.namespace, name: 'main' });
      expect(conditionsOf(queue).Active).toMatch(/^False/);
    });
    const held = await team.submit(job('held'));
    await team.waits(held, `${kind}IsInactive`);
    expect((await team.read(running)).spec.suspend).toBe(false);

    await edit(team, { stopPolicy: 'HoldAndDrain' });
    await team.workloadOf(running, {
      Evicted: `True/${kind}Stopped`,
      QuotaReserved: 'False/Inadmissible',
    });
    expect(await team.podsOf(running)).toEqual([]);
    await edit(team, { stopPolicy: 'None' });
    await team.workloadOf(running, {
      Evicted: 'False/QuotaReserved',
      Requeued: `True/${kind}Restarted`,
    });
    await Promise.all([team.runs(running), team.runs(held)]);
  });

  test.concurrent('a deleted ClusterQueue and its flavor stay until their last job ends', async () => {
    const team = await Team.create(world, { reserved: 2 });
    const last = await team.submit(job('last'));
    await team.runs(last);
    const flavor = await world.client.delete(ResourceFlavor, { name: team.flavor('reserved') });
    expect(await team.waits(flavor, 'InUse', ResourceFlavor)).toContain(team.namespace);
    const queue = await world.client.delete(ClusterQueue, team.clusterQueue);
    await team.waits(queue, 'InUse', ClusterQueue);
    await isActive(ClusterQueue, team.clusterQueue, 'False/Terminating');
    expect(await team.waits(await team.submit(job('late')), 'ClusterQueueIsInactive')).toContain(
      'being deleted',
    );

    await team.script(last, { runFor: '0s' });
    await isGone(ClusterQueue, team.clusterQueue);
    await isGone(ResourceFlavor, flavor.metadata);
  });
});

describe('what is invalid or not supported is refused by name', () => {
  const quota = (more) => ({
    resourceGroups: [
      {
        coveredResources: ['cpu'],
        flavors: [{ name: 'a', resources: [{ name: 'cpu', nominalQuota: 1, ...more }] }],
      },
    ],
  });
  const labelled = (key, value) => [
    `metadata.labels[${key}]`,
    Job,
    job('j', { labels: { [key]: value } }),
  ];
  const annotated = (key, value) => [
    `metadata.annotations[${key}]`,
    Job,
    job('j', { metadata: { annotations: { [key]: value } } }),
  ];
  const byTopology = job('j');
  byTopology.spec.template.metadata = {
    annotations: { 'kueue.x-k8s.io/podset-required-topology': 'not a label' },
  };
  const podSet = (more) => ({ spec: { podSets: [{ template: podTemplate(), ...more }] } });

  test.concurrent.each([
    ['borrowingLimit', ClusterQueue, { spec: quota({ borrowingLimit: 1 }) }],
    ['borrowingLimit: needs spec.parentName', Cohort, { spec: quota({ borrowingLimit: 1 }) }],
    [
      'lendingLimit: must not exceed',
      ClusterQueue,
      { spec: { cohortName: 'all', ...quota({ lendingLimit: 2 }) } },
    ],
    ['spec.fairSharing.weight: must be 0', Cohort, { spec: { fairSharing: { weight: '1n' } } }],
    [
      'MultiKueue is not supported',
      AdmissionCheck,
      { spec: { controllerName: 'kueue.x-k8s.io/multikueue' } },
    ],
    ['resources[0].lendingLimit', ClusterQueue, { spec: quota({ lendingLimit: 1 }) }],
    ['resources[0].nominalQuota', ClusterQueue, { spec: quota({ nominalQuota: '-1' }) }],
    ['flavors[0].resources: must list', ClusterQueue, { spec: quota({ name: 'memory' }) }],
    [
      'reclaimWithinCohort',
      ClusterQueue,
      { spec: { preemption: { borrowWithinCohort: { policy: 'LowerPriority' } } } },
    ],
    [
      'onFlavors[0]: b is not a flavor',
      ClusterQueue,
      { spec: { admissionChecksStrategy: { admissionChecks: [{ name: 'c', onFlavors: ['b'] }] } } },
    ],
    [
      'matchExpressions[0].operator',
      ClusterQueue,
      { spec: { namespaceSelector: { matchExpressions: [{ key: 'a', operator: 'Is' }] } } },
    ],
    [
      'spec.fairSharing.weight',
      LocalQueue,
      { spec: { clusterQueue: 'q', fairSharing: { weight: -1 } } },
    ],
    ['minCount', Workload, podSet({ count: 2, minCount: 3 })],
    [
      'spec.podSets[0].topologyRequest',
      Workload,
      podSet({ topologyRequest: { required: 'rack', podSetGroupName: 'alone' } }),
    ],
    ['requests[cpu]', Workload, podSet({ template: podTemplate({ cpu: '-1' }) })],
    ['podset-required-topology', Job, byTopology],
    labelled(QUEUE_LABEL, 'Not_A_Queue'),
    annotated('kueue.x-k8s.io/workload-allowed-resource-flavors', 'a'),
  ])('%s', async (field, kind, manifest) => {
    const metadata = {
      ...manifest.metadata,
      name: 'refused',
      namespace: kind.namespaced ? 'default' : undefined,
    };
    await expect(
      world.client.create(kind, { ...manifest, metadata }, { dryRun: true }),
    ).rejects.toMatchObject({ code: 403, message: expect.stringContaining(field) });
  });

  test.concurrent('so are changes that a running job could not follow', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const running = await team.submit(job('running'));
    await team.runs(running);
    const label = (key) => team.edit(running, { metadata: { labels: { [key]: 'other' } } });
    await expect(label(QUEUE_LABEL)).rejects.toThrow('only while the job is suspended');
    await expect(label(PRIORITY_LABEL)).rejects.toThrow('only while the job is suspended');
    const { metadata, spec } = await team.workloadOf(running);
    const grown = { spec: { podSets: [{ ...spec.podSets[0], count: 2 }] } };
    await expect(world.client.patch(Workload, metadata, grown)).rejects.toThrow(
      'spec.podSets: cannot be changed',
    );
    await consistently(
      async () => expect((await team.read(running)).spec.suspend).toBe(false),
      500,
    );
  });
});

describe('shared quota', () => sharingScenarios(world));
