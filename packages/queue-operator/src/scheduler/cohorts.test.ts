import { describe, expect, test } from '@jest/globals';
import { timestamp } from '@headway-k8s/core';
import { DEFAULT_SETTINGS } from '../config/settings.js';
import { cohortController } from '../controllers/queues/cohort.js';
import { cohort, condition, NOW } from '../objects.fixture.js';
import { fair, FINAL, team, TestCluster } from './cluster.fixture.js';

const quota = (nominalQuota, limits) => ({ nominalQuota, ...limits });
const cpu = (amount) => [{ a: { cpu: amount } }];
const grantOf = (cluster, name) => cluster.get(name).status.admission.podSetAssignments[0];

describe('how much a queue can get', () => {
  const nested = (limits) => [
    team('x', 1, { cohortName: 'inner' }),
    team('y', 2, { cohortName: 'inner' }),
    cohort('inner', cpu(quota(4, limits)), { parentName: 'all' }),
    team('z', 8),
  ];

  test.each([
    ['all that its cohort has', [team('x', 2), team('y', 10)], 'x', 12],
    ['nothing from another cohort', [team('x', 2), team('y', 10, { cohortName: 'far' })], 'x', 2],
    [
      'up to its borrowing limit',
      [team('x', quota(2, { borrowingLimit: 3 })), team('y', 10)],
      'x',
      5,
    ],
    [
      "up to the other's lending limit",
      [team('x', 2), team('y', quota(10, { lendingLimit: 4 }))],
      'x',
      6,
    ],
    ['what it keeps, too', [team('x', 2), team('y', quota(10, { lendingLimit: 4 }))], 'y', 12],
    ["a Cohort's own quota", [team('x', 0), cohort('all', cpu(7))], 'x', 7],
    ['what a stopped queue lends', [team('x', 1), team('w', 2, { stopPolicy: 'Hold' })], 'x', 3],
    ['from the whole tree', nested({}), 'x', 15],
    ["up to its cohort's borrowing limit", nested({ borrowingLimit: 1 }), 'x', 8],
    ["up to another cohort's lending limit", nested({ lendingLimit: 5 }), 'z', 13],
  ])('%s', (_, objects, queue, most) => {
    const cluster = new TestCluster(objects).run(`${queue}-over`, `${most}001m`);
    expect(cluster.messageOf(`${queue}-over`)).toContain(`where flavor a has ${most} cpu`);
    expect(cluster.run(`${queue}-all`, most).run(`${queue}-more`, '1m').running()).toEqual([
      `${queue}-all`,
    ]);
  });
});

describe('within a cohort', () => {
  test('an owner goes before a borrower, and borrowers go by priority', () => {
    const cluster = new TestCluster([team('x', 2), team('y', 1), team('z', 1)]);
    cluster.submit('y1', 2).submit('z1', 2, { priority: 1 }).submit('x1', 2);
    expect(cluster.settle().running()).toEqual(['x1', 'z1']);
  });

  test.each([
    ['StrictFIFO', ['x1']],
    ['BestEffortFIFO', ['x1', 'y1']],
  ])(
    'with the head of a %s queue waiting for its own quota, %j run',
    (queueingStrategy, running) => {
      const cluster = new TestCluster([team('x', 4, { queueingStrategy }), team('y', 0)]).run(
        'x1',
        2,
      );
      expect(cluster.submit('x2', 4).run('y1', 1).running()).toEqual(running);
    },
  );

  test('an admission in flight counts, though its queue has moved and another decides', () => {
    const cluster = new TestCluster([
      team('x', 0, { cohortName: 'old' }),
      cohort('old', cpu(2)),
      team('w', 2),
    ]);
    cluster.inFlight = cluster.submit('x1', 2).plan();
    cluster.put(...team('x', 0));
    cluster.submit('w1', 2);
    expect(cluster.plan().map(({ target }) => target.metadata.name)).toEqual(['x1']);
  });

  test('a deleted queue keeps its finalizer while an admission to it is in flight', () => {
    const cluster = new TestCluster([team('x', 2)]);
    cluster.inFlight = cluster.submit('x1', 2).plan();
    const queue = cluster.get('x', 'ClusterQueue');
    cluster.put({ ...queue, metadata: { ...queue.metadata, deletionTimestamp: timestamp(NOW) } });
    expect(cluster.plan()).toEqual([]);
    cluster.inFlight = [];
    expect(cluster.plan()).toMatchObject([{ patch: { metadata: { finalizers: [] } } }]);
  });
});

describe('flavor fungibility', () => {
  const both = (a, b) => [{ a: { cpu: a }, b: { cpu: b } }];
  const preemption = { withinClusterQueue: 'LowerPriority' };
  const TRY = { whenCanBorrow: 'TryNextFlavor', whenCanPreempt: 'TryNextFlavor' };
  const clusters = {
    'borrows a or has b': (spec) =>
      new TestCluster([team('x', both(0, 1), spec), team('y', both(1, 0))]),
    'preempts in a or has b': (spec) =>
      new TestCluster([team('x', both(1, 1), spec)]).run('x-low', 1),
    'preempts in a or borrows b': (spec) =>
      new TestCluster([team('x', both(1, 0), spec)]).run('x-low', 1),
  };

  test.each([
    ['borrows a or has b', {}, 'a'],
    ['borrows a or has b', { whenCanBorrow: 'TryNextFlavor' }, 'b'],
    ['preempts in a or has b', {}, 'b'],
    ['preempts in a or has b', { whenCanPreempt: 'MayStopSearch' }, 'a'],
    ['preempts in a or borrows b', {}, 'b'],
    ['preempts in a or borrows b', TRY, 'b'],
    ['preempts in a or borrows b', { ...TRY, preference: 'BorrowingOverPreemption' }, 'b'],
    ['preempts in a or borrows b', { ...TRY, preference: 'PreemptionOverBorrowing' }, 'a'],
  ])('one that %s, under %j, gets %s', (scenario, flavorFungibility, flavor) => {
    const cluster = clusters[scenario]({ flavorFungibility, preemption });
    cluster.put(cohort('all', both(0, 1)));
    expect(grantOf(cluster.run('x1', 1, { priority: 1 }), 'x1').flavors).toEqual({ cpu: flavor });
  });

  test('a flavor with no one to preempt never stops the search', () => {
    const spec = { preemption, flavorFungibility: { whenCanPreempt: 'MayStopSearch' } };
    const cluster = new TestCluster([team('x', both(1, 1), spec)]).run('x-high', 1, {
      priority: 9,
    });
    expect(grantOf(cluster.run('x-low', 1).run('x1', 1, { priority: 1 }), 'x1').flavors.cpu).toBe(
      'b',
    );
  });
});

describe('fair sharing', () => {
  const weighing = (weight) => ({ fairSharing: { weight } });
  const flood = (cluster, ...queues) => {
    for (const queue of queues) for (let i = 0; i < 12; i++) cluster.submit(`${queue}${i}`, 1);
    const running = cluster.settle().running();
    return queues.map((queue) => running.filter((name) => name.startsWith(queue)).length);
  };
  const spare = cohort('all', cpu(12));

  test.each([
    [1, [6, 6]],
    [3, [3, 9]],
    ['0.5', [8, 4]],
    [0, [12, 0]],
  ])('against a weight of 1, a weight of %s splits spare quota %j', (weight, split) => {
    const cluster = new TestCluster(
      [spare, team('x', 0), team('y', 0, weighing(weight))],
      fair(FINAL),
    );
    expect(flood(cluster, 'x', 'y')).toEqual(split);
  });

  test('is off unless configured', () => {
    expect(flood(new TestCluster([spare, team('x', 0), team('y', 0)]), 'x', 'y')).toEqual([12, 0]);
  });

  test('splits between cohorts first, and reports the shares', () => {
    const inner = { cohortName: 'inner' };
    const tree = [team('x', 0), team('y', 0, inner), team('z', 0, { ...inner, ...weighing(2) })];
    const cluster = new TestCluster(
      [spare, cohort('inner', [], { parentName: 'all' }), ...tree],
      fair(FINAL),
    );
    expect(flood(cluster, 'x', 'y', 'z')).toEqual([6, 2, 4]);
    expect(cluster.decide(cluster.get('z', 'ClusterQueue')).status).toMatchObject({
      fairSharing: { weightedShare: 167 },
      flavorsUsage: [{ resources: [{ total: '4', borrowed: '4' }] }],
    });
    const controller = cohortController({ ...DEFAULT_SETTINGS, ...fair(FINAL) });
    const { status } = controller.decide(cluster.get('inner', 'Cohort'), cluster.view());
    expect(status).toEqual({ fairSharing: { weightedShare: 500 } });
  });
});

test('blockAdmission lets one Workload start at a time, in one order over all queues', () => {
  const alone = { cohortName: undefined };
  const settings = { waitForPodsReady: { blockAdmission: true } };
  const cluster = new TestCluster([team('x', 9, alone), team('y', 9, alone)], settings);
  expect(cluster.submit('y1', 1).submit('x1', 1).run('y2', 1).running()).toEqual(['y1']);
  expect(cluster.messageOf('x1')).toMatch(/are ready: Workload team\/y1/);
  cluster.setConditions('y1', [condition('PodsReady', 'True')]);
  expect(cluster.settle().running()).toEqual(['x1', 'y1']);
});
