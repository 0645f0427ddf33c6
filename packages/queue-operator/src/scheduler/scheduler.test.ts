import { describe, expect, test } from '@jest/globals';
import { Namespace, RuntimeClass, timestamp } from '@headway-k8s/core';
import fc from 'fast-check';
import {
  clusterQueue,
  condition,
  flavor,
  localQueue,
  NOW,
  podSet,
  SEEDED,
  stored,
  viewOf,
  workload,
} from '../objects.fixture.js';
import { clusterQueueController } from '../queues/cluster-queue.js';
import { clusterQueueUsage } from '../quota/usage.js';
import { lines } from './line.js';
import { standingOf } from './standing.js';

const SURROUNDINGS = [localQueue(), flavor('a'), flavor('b')];
const cpus = (name, cpu, spec = {}) => workload(name, [podSet({ cpu })], spec);
const aged = (seconds) => ({ metadata: { creationTimestamp: timestamp(NOW - seconds * 1000) } });

function cycle(queue, objects, options?) {
  const { writes = [] } = clusterQueueController.decide(
    queue,
    viewOf([...objects, ...SURROUNDINGS, queue], options),
  );
  return writes.map(({ target, status }) => ({ ...target, status }));
}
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
    ['asks for partial admission', workload('1', [{ ...podSet({ cpu: 1 }), minCount: 1 }])],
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
    const holder = {
      ...first,
      metadata: { ...first.metadata, ...metadata },
      status: { ...first.status, ...status, conditions },
    };
    expect(names(cycle(four(), [holder, cpus('2', 4)]))).toEqual(admitted);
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
  const team = stored(Namespace, 'team', { metadata: { labels: { tier: 'free' } } });

  test.each([
    ['WaitingForQuota', 'Pending', 'needs 1 cpu of flavor a', one, [pool()]],
    ['ExceedsMaxQuota', 'Pending', 'needs 5 cpu where flavor a has 4 cpu', cpus('w', 5), [pool()]],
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
      'spec.cohortName',
      one,
      [pool({ cohortName: 'all' })],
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
      'spec.topologyName',
      one,
      [pool(), flavor('a', { topologyName: 'racks' })],
    ],
  ])('%s (%s): %s', (waitReason, reason, text, subject, objects) => {
    const standing = standingOf(subject, viewOf([...objects, ...SURROUNDINGS]));
    expect(standing).toMatchObject({
      reason,
      wait: { reason: waitReason, message: expect.stringContaining(text) },
    });
    expect(standing.wait.quiet ?? false).toBe(waitReason === 'WaitingForQuota');
  });

  test('without a look at usage, which would wake it at every admission', () => {
    const view = viewOf([pool(), ...SURROUNDINGS]);
    const indexed = [];
    const bucket = (index, key) => (indexed.push(index.kind.kind), view.bucket(index, key));
    expect(standingOf(one, { ...view, bucket }).wait.reason).toBe('WaitingForQuota');
    expect(indexed).not.toContain('Workload');
  });
});

describe('over random histories', () => {
  const ask = fc.record({ cpu: fc.integer({ min: 0, max: 5 }), gpu: fc.nat(2), count: fc.nat(3) });
  const step = fc.oneof(
    {
      weight: 3,
      arbitrary: fc.record({
        submit: fc.array(ask, { minLength: 1, maxLength: 2 }),
        priority: fc.nat(2),
      }),
    },
    fc.record({ finish: fc.nat() }),
    fc.record({ remove: fc.nat() }),
    fc.record({ reprioritise: fc.nat(), priority: fc.nat(2) }),
    { weight: 2, arbitrary: fc.constant({ schedule: true }) },
  );
  const quota = fc.record({ cpu: fc.nat(12), gpu: fc.nat(5) });
  const history = fc.record({
    quotas: fc.record({ a: quota, b: quota }),
    strict: fc.boolean(),
    steps: fc.array(step, { minLength: 10, maxLength: 40 }),
  });

  const isFinished = (w) => w.status?.conditions.some(({ type }) => type === 'Finished');
  const asksOf = (w) =>
    w.spec.podSets.map(({ count, template }) => {
      const { cpu, gpu } = template.spec.containers[0].resources.requests;
      return { cpu: cpu * count, gpu: gpu * count };
    });

  /** Plain numbers and no shortcuts: every Workload is tried, in order. */
  function model(quotas, strict, workloads) {
    const place = (w, room) => {
      const left = structuredClone(room);
      for (const { cpu, gpu } of asksOf(w)) {
        const free = Object.values(left).find((f) => cpu <= f.cpu && gpu <= f.gpu);
        if (!free) return undefined;
        Object.assign(free, { cpu: free.cpu - cpu, gpu: free.gpu - gpu });
      }
      return left;
    };
    let room = structuredClone(quotas);
    for (const w of workloads.filter((w) => w.status?.admission && !isFinished(w))) {
      asksOf(w).forEach(({ cpu, gpu }, i) => {
        const free = room[flavorsOf(w)[i].cpu];
        Object.assign(free, { cpu: free.cpu - cpu, gpu: free.gpu - gpu });
      });
    }
    const least = Math.min(...Object.values(room).flatMap(Object.values));
    const due = [];
    const waiting = workloads.filter((w) => !w.status);
    for (const w of waiting.sort((a, b) => b.spec.priority - a.spec.priority)) {
      const left = place(w, room);
      if (left) due.push(w.metadata.name);
      else if (strict && place(w, quotas)) break;
      room = left ?? room;
    }
    return { due, least };
  }

  test('admissions match a plain model, stay within quota, and keep totals equal to a recount', () => {
    let admissions = 0;
    fc.assert(
      fc.property(history, ({ quotas, strict, steps }) => {
        const queue = clusterQueue([quotas], {
          queueingStrategy: strict ? 'StrictFIFO' : 'BestEffortFIFO',
        });
        const byName = new Map();
        const kept = [
          { index: lines, key: 'team/main', bucket: lines.empty() },
          { index: clusterQueueUsage, key: 'pool', bucket: clusterQueueUsage.empty() },
        ];
        const store = (name, next) => {
          const last = byName.get(name);
          for (const { index, bucket } of kept) {
            if (last && index.keys(last).length > 0) index.remove(bucket, last);
            if (next && index.keys(next).length > 0) index.add(bucket, next);
          }
          if (next) byName.set(name, next);
          else byName.delete(name);
        };

        steps.forEach((step, time) => {
          const all = [...byName.values()];
          const picked = all[(step.finish ?? step.remove ?? step.reprioritise) % all.length];
          const name = picked?.metadata.name;
          if (step.submit) {
            const sets = step.submit.map(({ count, ...requests }, i) =>
              podSet(requests, { name: `s${i}`, count }),
            );
            store(
              `w${time}`,
              workload(`w${time}`, sets, { priority: step.priority, ...aged(100 - time) }),
            );
          } else if (step.schedule) {
            const view = viewOf([queue, ...SURROUNDINGS]);
            const bucket = (index, key) =>
              kept.find((k) => k.index === index)?.bucket ?? view.bucket(index, key);
            const { writes = [] } = clusterQueueController.decide(queue, { ...view, bucket });
            expect(names(writes.map(({ target }) => target))).toEqual(
              model(quotas, strict, all).due,
            );
            for (const { target, status } of writes)
              store(target.metadata.name, { ...target, status });
            admissions += writes.length;
          } else if (picked && 'finish' in step) {
            const conditions = [
              ...(picked.status?.conditions ?? []),
              condition('Finished', 'True'),
            ];
            store(name, { ...picked, status: { ...picked.status, conditions } });
          } else if (picked) {
            store(
              name,
              'remove' in step
                ? undefined
                : { ...picked, spec: { ...picked.spec, priority: step.priority } },
            );
          }

          const now = [...byName.values()];
          expect(model(quotas, strict, now).least).toBeGreaterThanOrEqual(0);
          for (const { index, key, bucket } of kept)
            expect(bucket).toEqual(viewOf(now).bucket(index, key));
        });
      }),
      { ...SEEDED, numRuns: 150 },
    );
    expect(admissions).toBeGreaterThan(150);
  });
});
