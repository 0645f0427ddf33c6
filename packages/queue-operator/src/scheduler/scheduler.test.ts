import { describe, expect, test } from '@jest/globals';
import { AdmissionCheck } from '@headway-k8s/api';
import { Namespace, RuntimeClass, timestamp } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { DEFAULT_SETTINGS } from '../config/settings.js';
import { clusterQueueController } from '../controllers/queues/cluster-queue.js';
import {
  clusterQueue,
  cohort,
  condition,
  flavor,
  localQueue,
  NOW,
  podSet,
  stored,
  workload,
} from '../objects.fixture.js';
import { pendingStatusOf } from './pending/status.js';

const SURROUNDINGS = [localQueue(), flavor('a'), flavor('b')];
const cpus = (name, cpu, spec = {}) => workload(name, [podSet({ cpu })], spec);
const aged = (seconds) => ({ metadata: { creationTimestamp: timestamp(NOW - seconds * 1000) } });

function written(queue, objects, { settings = {}, ...options } = {}) {
  const { writes } = clusterQueueController({ ...DEFAULT_SETTINGS, ...settings }).decide(
    queue,
    viewOf([...objects, ...SURROUNDINGS, queue], options),
  );
  return [...writes].map(({ target, status }) => ({ ...target, status }));
}
const cycle = (...args) => written(...args).filter(({ status }) => status.admission);
const names = (workloads) => workloads.map(({ metadata }) => metadata.name);
const flavorsOf = ({ status }) => status.admission.podSetAssignments.map(({ flavors }) => flavors);

describe('a cycle', () => {
  const four = (spec?) => clusterQueue([{ a: { cpu: 4 } }], spec);
  const strict = four({ queueingStrategy: 'StrictFIFO' });

  test('admits by priority, then age, across shapes and LocalQueues', () => {
    const waiting = [
      cpus('young', 1, aged(1)),
      cpus('old', '1001m', { ...aged(9), queueName: 'other' }),
      cpus('urgent', 1, { ...aged(0), priority: 5 }),
      cpus('idle', 1, { ...aged(99), priority: -1 }),
    ];
    expect(names(cycle(four(), [...waiting, localQueue('other')]))).toEqual([
      'urgent',
      'old',
      'young',
    ]);
  });

  test('lets a small Workload pass one that waits, unless the queue is strict', () => {
    const waiting = [cpus('1', 3), cpus('2', 3), cpus('3', 1)];
    expect(names(cycle(four(), waiting))).toEqual(['1', '3']);
    expect(names(cycle(strict, waiting))).toEqual(['1']);
  });

  test.each([
    ['is too large for the queue', cpus('1', 5)],
    ['needs a resource that is not covered', workload('1', [podSet({ memory: 1 })])],
    ['has a malformed quantity', cpus('1', 'lots')],
    ['is deactivated', cpus('1', 4, { active: false })],
  ])('is not held up, even when strict, by a Workload that %s', (_, hopeless) => {
    expect(names(cycle(strict, [hopeless, cpus('2', 4)]))).toEqual(['2']);
  });

  test('gives a Workload whose admission is refused only what the others leave', () => {
    const refused = (code) => ({ refusals: { 'Workload/1': { code } } });
    expect(names(cycle(strict, [cpus('1', 3), cpus('2', 3)], refused(422)))).toEqual(['2']);
    expect(names(cycle(strict, [cpus('1', 2), cpus('2', 2)], refused(422)))).toEqual(['2', '1']);
    expect(names(cycle(strict, [cpus('1', 3), cpus('2', 3)], refused(500)))).toEqual(['1']);
  });

  test('is bounded', () => {
    const many = Array.from({ length: 150 }, (_, i) => cpus(`w${i}`, '1m'));
    expect(cycle(four(), many)).toHaveLength(100);
  });

  test.each([
    ['finished', { conditions: [condition('Finished', 'True')] }, {}, ['2']],
    ['evicted', { conditions: [condition('Evicted', 'True')] }, {}, []],
    ['deleted', {}, { deletionTimestamp: timestamp(NOW) }, []],
    ['done with its Pods', { reclaimablePods: [{ name: 'main', count: 1 }] }, {}, ['2']],
  ])('counts the quota of a Workload that is %s as it should', (_, status, metadata, admitted) => {
    const [first] = cycle(four(), [cpus('1', 4, { metadata: {} })]);
    const conditions = [...first.status.conditions, ...(status.conditions ?? [])];
    const reserving = {
      ...first,
      metadata: { ...first.metadata, ...metadata },
      status: { ...first.status, ...status, conditions },
    };
    expect(names(cycle(four(), [reserving, cpus('2', 4)]))).toEqual(admitted);
  });

  test('charges for Pods where the queue covers them', () => {
    const queue = clusterQueue([{ a: { cpu: 9, pods: 3 } }]);
    const pair = (name) => workload(name, [podSet({ cpu: '250m' }, { count: 2 })]);
    const admitted = cycle(queue, [pair('1'), pair('2')]);
    expect(admitted.map(({ status }) => status.admission.podSetAssignments)).toEqual([
      [
        {
          name: 'main',
          count: 2,
          flavors: { cpu: 'a', pods: 'a' },
          resourceUsage: { cpu: '500m', pods: '2' },
        },
      ],
    ]);
  });

  test.each([
    ['Preempted', 'Eviction', 'evicted'],
    ['PodsReadyTimeout', 'Eviction', 'young'],
    ['PodsReadyTimeout', 'Creation', 'evicted'],
    ['AdmissionCheck', 'Creation', 'young'],
  ])(
    'after an eviction for %s, requeuing by %s, admits the %s',
    (reason, requeuingTimestamp, first) => {
      const status = { conditions: [condition('Evicted', 'True', reason)] };
      const waiting = [cpus('evicted', 4, { ...aged(99), status }), cpus('young', 4, aged(9))];
      const settings = { waitForPodsReady: { requeuingTimestamp } };
      expect(names(cycle(four(), waiting, { settings }))).toEqual([first]);
    },
  );

  test.each([
    [9, 2, [4]],
    [4, 2, [4]],
    [9, 4, [4]],
    [9, 5, []],
  ])('gives %d Pods, at least %d, as many as fit', (count, minCount, granted) => {
    const admitted = cycle(four(), [
      workload('1', [{ ...podSet({ cpu: 1 }, { count }), minCount }]),
    ]);
    expect(admitted.flatMap(({ status }) => status.admission.podSetAssignments)).toMatchObject(
      granted.map((count) => ({ count, resourceUsage: { cpu: `${count}` } })),
    );
  });

  const credits = (input, factor, more = {}) => ({ input, outputs: { credits: factor }, ...more });
  test.each([
    [{}, undefined],
    [{ quotaCheckStrategy: 'IgnoreUndeclared' }, { cpu: '1' }],
    [{ excludeResourcePrefixes: ['x.io/'] }, { cpu: '1' }],
    [{ transformations: [credits('x.io/gpu', 5)] }, undefined],
    [
      { transformations: [credits('x.io/gpu', 5, { strategy: 'Replace' }), credits('cpu', '0.1')] },
      { cpu: '1', credits: '16' },
    ],
    [
      { transformations: [credits('x.io/gpu', 5, { strategy: 'Replace' }), credits('cpu', -99)] },
      { cpu: '1', credits: '0' },
    ],
    [
      { excludeResourcePrefixes: ['x.io/'], transformations: [credits('x.io/gpu', 5)] },
      { cpu: '1' },
    ],
    [
      {
        quotaCheckStrategy: 'IgnoreUndeclared',
        transformations: [credits('cpu', 2, { multiplyBy: 'x.io/gpu' })],
      },
      { cpu: '1', credits: '6' },
    ],
    [
      {
        excludeResourcePrefixes: ['x.io/'],
        transformations: [credits('cpu', 2, { multiplyBy: 'x.io/gpu' })],
      },
      { cpu: '1', credits: '6' },
    ],
  ])('with the settings %j, charges %j', (resources, usage) => {
    const settings = { resources: { ...DEFAULT_SETTINGS.resources, ...resources } };
    const queue = clusterQueue([{ a: { cpu: 9, credits: 99 } }]);
    const [admitted] = cycle(queue, [workload('1', [podSet({ cpu: 1, 'x.io/gpu': 3 })])], {
      settings,
    });
    expect(admitted?.status.admission.podSetAssignments[0].resourceUsage).toEqual(usage);
  });

  test('reserves without admitting while a check of the chosen flavor is outstanding', () => {
    const admissionChecks = [{ name: 'audit', onFlavors: ['b'] }];
    const queue = clusterQueue([{ a: { cpu: 1 }, b: { cpu: 1 } }], {
      admissionChecksStrategy: { admissionChecks },
    });
    const audit = stored(AdmissionCheck, 'audit', {
      spec: { controllerName: 'x' },
      status: { conditions: [condition('Active', 'True')] },
    });
    const [onA, onB] = cycle(queue, [audit, cpus('1', 1), cpus('2', 1)]);
    expect(onA.status.admissionChecks).toBeUndefined();
    expect(onB.status.admissionChecks).toMatchObject([{ name: 'audit', state: 'Pending' }]);
  });

  test("adds a RuntimeClass's overhead", () => {
    const sandbox = stored(RuntimeClass, 'sandbox', { overhead: { podFixed: { cpu: '250m' } } });
    const [admitted] = cycle(four(), [
      sandbox,
      workload('1', [podSet({ cpu: 1 }, { runtimeClassName: 'sandbox' })]),
    ]);
    expect(admitted.status.admission.podSetAssignments[0].resourceUsage).toEqual({ cpu: '1250m' });
  });
});

describe('flavors', () => {
  test('are tried in order, each pod set seeing what the last took', () => {
    const sets = ['x', 'y', 'z'].map((name, i) => podSet({ cpu: [3, 2, 1][i] }, { name }));
    const [admitted] = cycle(clusterQueue([{ a: { cpu: 4 }, b: { cpu: 4 } }]), [
      workload('1', sets),
    ]);
    expect(flavorsOf(admitted)).toEqual([{ cpu: 'a' }, { cpu: 'b' }, { cpu: 'a' }]);
  });

  test('are one for each group, and never contradict each other', () => {
    const queue = clusterQueue([
      { a: { cpu: 9, memory: 1 }, east: { cpu: 9, memory: 9 } },
      { west: { gpu: 1 }, b: { gpu: 1 } },
    ]);
    const zones = ['east', 'west'].map((zone) => flavor(zone, { nodeLabels: { zone } }));
    const [admitted] = cycle(queue, [
      ...zones,
      workload('1', [podSet({ cpu: 1, memory: 2, gpu: 1 })]),
    ]);
    expect(flavorsOf(admitted)).toEqual([{ cpu: 'east', memory: 'east', gpu: 'b' }]);
  });

  const taint = (effect) => ({ nodeTaints: [{ key: 'spot', value: 'yes', effect }] });
  const labelled = { nodeLabels: { zone: 'east', cores: '8' } };
  const needing = (...terms) => ({
    affinity: {
      nodeAffinity: {
        requiredDuringSchedulingIgnoredDuringExecution: {
          nodeSelectorTerms: terms.map(([key, operator, ...values]) => ({
            matchExpressions: [{ key, operator, values }],
          })),
        },
      },
    },
  });

  test.each([
    [taint('NoSchedule'), {}, 'b'],
    [taint('NoExecute'), { tolerations: [{ key: 'spot', value: 'no' }] }, 'b'],
    [taint('NoExecute'), { tolerations: [{ operator: 'Exists', effect: 'NoSchedule' }] }, 'b'],
    [taint('PreferNoSchedule'), {}, 'a'],
    [taint('NoSchedule'), { tolerations: [{ key: 'spot', value: 'yes' }] }, 'a'],
    [taint('NoSchedule'), { tolerations: [{ operator: 'Exists' }] }, 'a'],
    [{ ...taint('NoSchedule'), tolerations: [{ key: 'spot', operator: 'Exists' }] }, {}, 'a'],
    [labelled, { nodeSelector: { zone: 'west' } }, 'b'],
    [labelled, { nodeSelector: { zone: 'east', constructor: 'x' } }, 'a'],
    [labelled, needing(['zone', 'In', 'west']), 'b'],
    [labelled, needing(['zone', 'NotIn', 'east']), 'b'],
    [labelled, needing(['zone', 'DoesNotExist']), 'b'],
    [labelled, needing(['cores', 'Gt', '10']), 'b'],
    [labelled, needing(['cores', 'Lt', '10']), 'a'],
    [labelled, needing(['zone', 'In', 'west'], ['disk', 'Exists']), 'a'],
  ])('first flavor %j, Pod %j: gets %s', (nodes, spec, expected) => {
    const queue = clusterQueue([{ a: { cpu: 1 }, b: { cpu: 1 } }]);
    const [admitted] = cycle(queue, [
      flavor('a', nodes),
      workload('1', [podSet({ cpu: 1 }, spec)]),
    ]);
    expect(flavorsOf(admitted)).toEqual([{ cpu: expected }]);
  });
});

describe('a Workload without quota is told why', () => {
  const pool = (spec?) => clusterQueue([{ a: { cpu: 4 } }], spec);
  const one = cpus('w', 1);
  const checked = pool({ admissionChecksStrategy: { admissionChecks: [{ name: 'audit' }] } });
  const check = (controllerName) => stored(AdmissionCheck, 'audit', { spec: { controllerName } });
  const team = stored(Namespace, 'team', { metadata: { labels: { tier: 'free' } } });

  test.each([
    ['WaitingForQuota', 'Pending', 'needs 1 cpu of flavor a', one, [pool()]],
    [
      'ResourceNotCovered',
      'Pending',
      '1Gi memory',
      workload('w', [podSet({ memory: '1Gi' })]),
      [pool()],
    ],
    [
      'NoMatchingFlavor',
      'Pending',
      'taint spot',
      one,
      [pool(), flavor('a', { nodeTaints: [{ key: 'spot', effect: 'NoSchedule' }] })],
    ],
    [
      'NamespaceNotSelected',
      'Pending',
      'no namespaceSelector',
      one,
      [pool({ namespaceSelector: undefined })],
    ],
    [
      'NamespaceNotSelected',
      'Pending',
      'does not select team',
      one,
      [team, pool({ namespaceSelector: { matchLabels: { tier: 'paid' } } })],
    ],
    [
      'RuntimeClassNotFound',
      'Pending',
      'sandbox',
      workload('w', [podSet({}, { runtimeClassName: 'sandbox' })]),
      [pool()],
    ],
    ['Deactivated', 'Pending', 'spec.active', cpus('w', 1, { active: false }), [pool()]],
    ['InvalidWorkload', 'Inadmissible', 'requests[cpu]', cpus('w', 'lots'), [pool()]],
    [
      'LocalQueueDoesNotExist',
      'Inadmissible',
      'mian',
      cpus('w', 1, { queueName: 'mian' }),
      [pool()],
    ],
    [
      'LocalQueueIsInactive',
      'Inadmissible',
      'stopPolicy',
      one,
      [pool(), localQueue('main', { stopPolicy: 'Hold' })],
    ],
    ['ClusterQueueDoesNotExist', 'Inadmissible', 'pool', one, []],
    [
      'ClusterQueueIsInactive',
      'Inadmissible',
      'cycle: up -> down -> up',
      one,
      [
        pool({ cohortName: 'up' }),
        cohort('up', [], { parentName: 'down' }),
        cohort('down', [], { parentName: 'up' }),
      ],
    ],
    [
      'ClusterQueueIsInactive',
      'Inadmissible',
      'Cohort up is invalid',
      one,
      [pool({ cohortName: 'up' }), cohort('up', [{ a: { cpu: -1 } }])],
    ],
    ['ClusterQueueIsInactive', 'Inadmissible', 'audit, which does not exist', one, [checked]],
    [
      'ClusterQueueIsInactive',
      'Inadmissible',
      'example.com/audit has not marked',
      one,
      [checked, check('example.com/audit')],
    ],
    [
      'ClusterQueueIsInactive',
      'Inadmissible',
      'MultiKueue is not supported',
      one,
      [checked, check('kueue.x-k8s.io/multikueue')],
    ],
    [
      'ClusterQueueIsInactive',
      'Inadmissible',
      'ResourceFlavor gone',
      one,
      [clusterQueue([{ gone: { cpu: 1 } }])],
    ],
    [
      'ClusterQueueIsInactive',
      'Inadmissible',
      'Topology racks, which is missing',
      one,
      [pool(), flavor('a', { topologyName: 'racks' })],
    ],
  ])('%s (%s): %s', (waitReason, reason, text, subject, objects) => {
    const pending = pendingStatusOf(
      subject,
      viewOf([...objects, ...SURROUNDINGS]),
      DEFAULT_SETTINGS,
    );
    expect(pending).toMatchObject({
      reason,
      wait: { reason: waitReason, message: expect.stringContaining(text) },
    });
    expect(pending.wait.quiet ?? false).toBe(waitReason === 'WaitingForQuota');
  });

  test('by the scheduler, if it can never fit, and told again when it can', () => {
    const why = (w) => pendingStatusOf(w, viewOf([pool(), ...SURROUNDINGS]), DEFAULT_SETTINGS).wait;
    const [told] = written(pool(), [cpus('w', 5)]);
    expect(why(told).reason).toBe('ExceedsMaxQuota');
    expect(why(told).message).toContain('needs 5 cpu where flavor a has 4 cpu');
    expect(written(pool(), [told])).toEqual([]);
    const [, retold] = written(clusterQueue([{ a: { cpu: 5 } }]), [told, cpus('first', 1)]);
    expect(why(retold).reason).toBe('WaitingForQuota');
  });

  test('from what the scheduler stored, and never from the words of a message', () => {
    const why = (w) => pendingStatusOf(w, viewOf([pool(), ...SURROUNDINGS]), DEFAULT_SETTINGS).wait;
    const [told] = written(pool(), [cpus('w', 5)]);
    const [prose] = told.status.conditions;
    const pendingWrites = (...conditions) => why({ ...told, status: { conditions } });
    expect(pendingWrites(prose).reason).toBe('WaitingForQuota');
    const reworded = told.status.conditions.with(0, { ...prose, message: 'See Workload a/b.' });
    expect(pendingWrites(...reworded)).toMatchObject({
      reason: 'ExceedsMaxQuota',
      blockers: [{ kind: 'ClusterQueue', name: 'pool' }],
    });
  });

  test('without a look at usage or at other queues, which would wake it at every admission', () => {
    const view = viewOf([pool({ cohortName: 'all' }), ...SURROUNDINGS]);
    const filled = [];
    const bucket = view.bucket.bind(view);
    view.bucket = (index, key) => {
      if (index.kind.kind === 'Workload' || key !== 'pool') filled.push(key);
      return bucket(index, key);
    };
    expect(pendingStatusOf(one, view, DEFAULT_SETTINGS).wait.reason).toBe('WaitingForQuota');
    expect(filled).toEqual([]);
  });
});
