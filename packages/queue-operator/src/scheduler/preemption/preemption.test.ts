import { describe, expect, test } from '@jest/globals';
import { DEFAULT_SETTINGS } from '../../config/settings.js';
import { cohort, condition, localQueue, podSet, workload } from '../../objects.fixture.js';
import { conditionOf, fair, FINAL, INITIAL, team, TestCluster } from '../cluster.fixture.js';
import { pendingGroupsOf } from '../pending/groups.js';
import { CohortTrees } from '../quota/cohort-trees.js';
import { ReferenceChecks } from './references.js';

const within = (withinClusterQueue) => ({ preemption: { withinClusterQueue } });
const reclaim = (reclaimWithinCohort, more = {}) => ({
  preemption: { reclaimWithinCohort, ...more },
});
const at = (priority) => ({ priority });

/** Runs Workloads of `[name, cpu, priority]`, one after another. */
function busy(objects, workloads, settings?) {
  const cluster = new TestCluster(objects, settings);
  for (const [name, cpu, priority] of workloads) cluster.run(name, cpu, { priority });
  return cluster;
}
const victimsOf = (cluster, ...submission) =>
  cluster
    .submit(...submission)
    .schedule()
    .victims();

describe('within a queue', () => {
  const full = (policy) =>
    busy(
      [team('x', 6, within(policy))],
      [
        ['x1', 1, 0],
        ['x2', 3, 1],
        ['x3', 1, 2],
        ['x4', 1, 2],
      ],
    );

  test.each([
    ['nobody under Never', 'Never', 1, 9, []],
    ['the lowest priority', 'LowerPriority', 1, 9, ['x1']],
    ['not one that it can spare', 'LowerPriority', 3, 9, ['x2']],
    ['the last admitted among equals', 'LowerPriority', 5, 9, ['x1', 'x2', 'x4']],
    ['nobody if all that it may take is too little', 'LowerPriority', 5, 2, []],
    ['no equal that is older', 'LowerOrNewerEqualPriority', 5, 2, []],
  ])('it takes %s', (_, policy, cpu, priority, names) => {
    expect(victimsOf(full(policy), 'x-new', cpu, { priority })).toEqual(
      Object.fromEntries(names.map((name) => [name, 'InClusterQueue'])),
    );
  });

  test.each([
    ['LowerPriority', ['x3']],
    ['LowerOrNewerEqualPriority', ['x2']],
  ])('under %s, an old Workload and a newer one that passed it leave %j', (policy, running) => {
    const cluster = busy(
      [team('x', 3, within(policy))],
      [
        ['x1', 2],
        ['x2', 3],
        ['x3', 1],
      ],
    );
    expect(cluster.finish('x1').settle().running()).toEqual(running);
  });

  test('it takes nobody while one that is stopping anyway frees enough, and names that one', () => {
    const cluster = full('LowerPriority').setConditions('x3', [condition('Evicted', 'True')]);
    expect(Object.keys(victimsOf(cluster, 'x-new', 1, at(1)))).toEqual(['x3']);
    expect(cluster.messageOf('x-new')).toMatch(/stopped: Workload team\/x3\. Pods/);
  });

  test('it preempts for as many Pods as it can get, if it can do with fewer', () => {
    const cluster = full('LowerPriority').run('x-new', 1, { priority: 2, count: 9, minCount: 2 });
    expect(cluster.get('x-new').status.admission.podSetAssignments[0].count).toBe(4);
  });
});

describe('across a cohort', () => {
  const borrowing = (spec) =>
    busy(
      [team('x', 2, spec), team('y', 2), team('z', 1)],
      [
        ['z1', 1, 0],
        ['y1', 2, 5],
        ['y2', 2, 3],
      ],
    );
  const toBorrow = (maxPriorityThreshold?) =>
    reclaim('Any', { borrowWithinCohort: { policy: 'LowerPriority', maxPriorityThreshold } });

  test.each([
    ['Never takes nothing back', reclaim('Never'), 2, 9, {}],
    ['Any takes from the borrower alone', reclaim('Any'), 2, 0, { y2: 'InCohortReclamation' }],
    ['LowerPriority spares an equal', reclaim('LowerPriority'), 2, 3, {}],
    ['LowerPriority takes a lower', reclaim('LowerPriority'), 2, 4, { y2: 'InCohortReclamation' }],
    ['no queue is taken below its own quota', toBorrow(), 3, 9, {}],
  ])('%s', (_, spec, cpu, priority, victims) => {
    expect(victimsOf(borrowing(spec), 'x1', cpu, { priority })).toEqual(victims);
  });

  test.each([
    [reclaim('Any'), 9, {}],
    [toBorrow(), 9, { y1: 'InCohortReclaimWhileBorrowing' }],
    [toBorrow(), 3, {}],
    [toBorrow(3), 9, { y1: 'InCohortReclaimWhileBorrowing' }],
    [toBorrow(2), 9, {}],
  ])('to borrow, under %j at priority %d, it takes %j', (spec, priority, victims) => {
    const cluster = busy([team('x', 1, spec), team('y', 0), team('z', 1)], [['y1', 2, 3]]);
    expect(victimsOf(cluster, 'x1', 2, { priority })).toEqual(victims);
  });

  test('a borrower does not take one that would be within its own quota, and take it back', () => {
    const teams = [team('x', 0, toBorrow()), team('y', 4, reclaim('Any')), team('z', 2)];
    expect(
      victimsOf(
        busy(teams, [
          ['y1', 5, 2],
          ['y2', 1, 1],
        ]),
        'x1',
        6,
        at(3),
      ),
    ).toEqual({});
  });

  test('a Workload is not taken because its queue borrows a resource that it does not use', () => {
    const quota = (cpu, gpu) => [{ a: { cpu, gpu } }];
    const teams = [
      team('x', quota(1, 1), reclaim('Any')),
      team('y', quota(1, 0)),
      team('z', quota(0, 0)),
    ];
    const cluster = busy(teams, [
      ['y-cpu', 1, 0],
      ['y-gpu', { gpu: 1 }, 1],
      ['z1', 1, 2],
    ]);
    expect(Object.keys(victimsOf(cluster, 'x1', { cpu: 1, gpu: 1 }))).toEqual(['y-gpu', 'z1']);
  });

  test('borrowers go before its own queue', () => {
    const spec = reclaim('Any', { withinClusterQueue: 'LowerPriority' });
    const cluster = busy(
      [team('x', 2, spec), team('y', 0)],
      [
        ['x1', 1, 0],
        ['y1', 1, 5],
      ],
    );
    expect(victimsOf(cluster, 'x2', 1, at(1))).toEqual({ y1: 'InCohortReclamation' });
  });

  const inner = { cohortName: 'inner' };
  const tree = (spec) => [
    cohort('inner', [{ a: { cpu: 2 } }], { parentName: 'all' }),
    team('x', 0, { ...inner, ...spec }),
  ];

  test("a queue with no quota reclaims its cohort's from outside", () => {
    const cluster = busy([...tree(reclaim('Any')), team('y', 0)], [['y1', 2, 9]]);
    expect(victimsOf(cluster, 'x1', 2)).toEqual({ y1: 'InCohortReclamation' });
  });

  test('a queue that borrows only within its own cohort is safe from outside', () => {
    const teams = [...tree({}), team('y', 1, reclaim('Any')), team('z', 0)];
    const cluster = busy(teams, [
      ['x1', 2, 0],
      ['z1', 1, 9],
    ]);
    expect(victimsOf(cluster, 'y1', 1)).toEqual({ z1: 'InCohortReclamation' });
  });
});

describe('under fair sharing', () => {
  const hogged = (sizes, strategies, quota = 0) =>
    busy(
      [cohort('all', [{ a: { cpu: 6 - quota } }]), team('x', quota, reclaim('Any')), team('y', 0)],
      sizes.map((cpu, index) => [`y${index}`, cpu]),
      fair(...strategies),
    );

  test.each([
    [[FINAL], [3, 3], 3, { y1: 'InCohortFairSharing' }],
    [[FINAL], [2, 4], 3, {}],
    [[FINAL], [2, 4], 2, { y1: 'InCohortFairSharing' }],
    [[FINAL], [6], 1, {}],
    [[INITIAL], [6], 5, { y0: 'InCohortFairSharing' }],
    [[INITIAL], [6], 6, {}],
    [[INITIAL], [1, 5], 1, { y1: 'InCohortFairSharing' }],
    [[FINAL, INITIAL], [5, 1], 1, { y1: 'InCohortFairSharing' }],
    [[FINAL, INITIAL], [6], 1, { y0: 'InCohortFairSharing' }],
  ])('%j, against %j, for %d: takes %j', (strategies, sizes, cpu, victims) => {
    expect(victimsOf(hogged(sizes, strategies), 'x1', cpu)).toEqual(victims);
  });

  test('a queue within its own quota needs no test of shares', () => {
    expect(victimsOf(hogged([6], [FINAL], 6), 'x1', 6)).toEqual({ y0: 'InCohortReclamation' });
  });

  const both = reclaim('Any', { withinClusterQueue: 'LowerPriority' });
  const pool = (cpu, quota = 0) => [
    cohort('all', [{ a: { cpu } }]),
    team('x', quota, both),
    team('y', 0),
  ];
  const SHARE = 'InCohortFairSharing';

  test('its own lower priorities do not keep a queue from its share', () => {
    const theirs = [0, 1, 2, 3, 4, 5].map((index) => [`y${index}`, 1]);
    const cluster = busy(pool(8), [...theirs, ['x-own', 2]], fair(FINAL, INITIAL));
    expect(victimsOf(cluster, 'x1', 4, at(1))).toEqual({
      'x-own': 'InClusterQueue',
      y4: SHARE,
      y5: SHARE,
    });
  });

  test('a queue does not end above its victim by sparing its own', () => {
    const cluster = busy(
      pool(6),
      [
        ['y0', 4],
        ['x-own', 2],
      ],
      fair(FINAL, INITIAL),
    );
    expect(victimsOf(cluster, 'x1', 3, at(1))).toEqual({});
  });

  test('a queue evicts its own to get within its quota, and so reclaims that', () => {
    const cluster = busy(
      pool(4, 4),
      [
        ['y0', 6],
        ['x-own', 2],
      ],
      fair(FINAL),
    );
    expect(victimsOf(cluster, 'x1', 4, at(1))).toEqual({
      'x-own': 'InClusterQueue',
      y0: 'InCohortReclamation',
    });
  });

  test('a small victim that comes first does not use up what a larger one needs', () => {
    const cluster = busy(
      pool(13),
      [
        ['y0', 6, 1],
        ['y1', 2, 0],
        ['y2', 5, 9],
      ],
      fair(FINAL),
    );
    cluster.put(...team('x', 0, reclaim('LowerPriority')));
    expect(victimsOf(cluster, 'x1', 6, at(5))).toEqual({ y0: SHARE });
  });

  test('a cohort reclaims its quota while it borrows another flavor', () => {
    const quotas = (a, b) => [{ a: { cpu: a }, b: { cpu: b } }];
    const tree = [
      cohort('all', quotas(0, 6)),
      cohort('inner', quotas(2, 0), { parentName: 'all' }),
      team('x', quotas(0, 0), { ...both, cohortName: 'inner' }),
      team('y', quotas(0, 0)),
    ];
    const cluster = busy(
      tree,
      [
        ['x-spot', 6],
        ['y0', 2],
      ],
      fair(FINAL, INITIAL),
    );
    expect(victimsOf(cluster, 'x1', 2)).toEqual({ y0: 'InCohortReclamation' });
  });

  test('the highest share gives first, whatever its priority', () => {
    const teams = [team('x', 1, reclaim('Any')), team('y', 0), team('z', 0), team('w', 2)];
    const cluster = busy(
      teams,
      [
        ['y1', 1, 9],
        ['y2', 1, 9],
        ['z1', 1, 0],
      ],
      fair(FINAL),
    );
    expect(victimsOf(cluster, 'x1', 1)).toEqual({ y2: 'InCohortReclamation' });
  });
});

describe('freed quota', () => {
  /** x-new takes both of y's Workloads, and the first has stopped. */
  function halfFreed(spec, settings?) {
    const teams = [team('x', 2, spec), team('y', 0), team('z', 2)];
    const cluster = busy(
      teams,
      [
        ['y1', 2, 5],
        ['y2', 2, 5],
      ],
      settings,
    );
    cluster.submit('x-new', 4, at(6)).schedule();
    expect(cluster.messageOf('x-new')).toMatch(/: Workload team\/y1, Workload team\/y2\. Pods/);
    expect(conditionOf(cluster.get('y1'), 'Evicted').message).toContain('Workload team/x-new');
    return cluster.stop('y1').schedule();
  }
  const spec = reclaim('Any', { borrowWithinCohort: { policy: 'LowerPriority' } });

  test('is held for the preemptor until its last victim has stopped', () => {
    const cluster = halfFreed(spec).submit('x-small', 1, at(6)).submit('y3', 1, at(9)).schedule();
    expect(cluster.running()).toEqual([]);
    expect(cluster.messageOf('x-new')).toMatch(/: Workload team\/y2\. Pods/);
    expect(cluster.stop('y2').schedule().running()).toEqual(['x-new']);
  });

  test.each([
    ['a higher priority of its own queue', 'x-urgent', 7],
    ['a queue that it would be borrowed from', 'z-owner', 0],
  ])('may go to %s, and the promise is then withdrawn', (_, name, priority) => {
    const cluster = halfFreed(spec).submit(name, 2, { priority }).schedule();
    expect(cluster.running()).toEqual([name]);
    expect(cluster.messageOf('x-new')).toContain('Waiting its turn');
  });

  test('stays promised in a strict queue whose new head cannot use it', () => {
    const strict = { ...within('LowerPriority'), queueingStrategy: 'StrictFIFO' };
    const cluster = busy(
      [team('x', 3, strict)],
      [
        ['x-top', 1, 9],
        ['x-low', 2, 0],
      ],
    );
    cluster.submit('x-new', 2, at(1)).schedule();
    expect(cluster.run('x-huge', 3, at(2)).running()).toEqual(['x-new', 'x-top']);
  });

  test('is given up for another flavor only if the preemptor can start there at once', () => {
    const flavors = [{ a: { cpu: 1 }, b: { cpu: 1 } }];
    const cluster = busy(
      [team('x', flavors, within('LowerPriority'))],
      [
        ['x-high', 1, 9],
        ['x-low', 1, 0],
      ],
    );
    cluster.submit('x-new', 1, at(1)).schedule();
    cluster.setConditions('x-high', [condition('Evicted', 'True')]).schedule();
    expect(cluster.messageOf('x-new')).toMatch(/team\/x-low\. .* Flavors: b\.$/);
    expect(cluster.finish('x-high').schedule().running()).toEqual(['x-new']);
  });

  test('stays held when a victim runs again before the preemptor hears that it stopped', () => {
    const cluster = new TestCluster([team('x', 2, reclaim('Any')), team('y', 1), team('z', 0)]);
    cluster.run('y0', 1).run('y1', 1).run('z1', 1).submit('x-new', 2).schedule();
    cluster.now += 5000;
    for (const write of cluster.stop('y1').finish('y0').plan()) {
      if (write.target.metadata.name === 'y1') cluster.land(write);
    }
    expect(cluster.running()).toEqual(['y1']);
    const queue = cluster.get('x', 'ClusterQueue');
    const [group] = pendingGroupsOf(
      queue,
      new CohortTrees(cluster.view()).addTreeOf(queue).nodeFor(queue),
      cluster.view(),
      DEFAULT_SETTINGS,
      new ReferenceChecks(cluster.view(), DEFAULT_SETTINGS),
    );
    expect(group.isPromiseInForce).toBe(true);
  });

  test('is free for others once the preemptor has gone', () => {
    const cluster = halfFreed(spec);
    cluster.remove(cluster.get('x-new'));
    expect(cluster.schedule().running()).toEqual(['y1']);
  });

  test('does not keep others from what the preemptor will not need', () => {
    const cluster = busy([team('x', 6, within('LowerPriority'))], [['x1', 4, 0]]);
    cluster.submit('x-new', 4, at(1)).submit('x-small', 2).schedule();
    expect([cluster.running(), Object.keys(cluster.victims())]).toEqual([['x-small'], ['x1']]);
  });
});

test('a malformed neighbour that the CRDs of Kueue let in stops no other queue', () => {
  const cluster = new TestCluster([
    team('x', 1, reclaim('Any')),
    team('y', 1, { admissionChecksStrategy: {} }),
  ]);
  const status = {
    conditions: [condition('QuotaReserved', 'True')],
    admission: { clusterQueue: 'y' },
  };
  cluster.put(workload('y0', [podSet({ cpu: 1 })], { queueName: 'y', status }));
  expect(cluster.run('x1', 1).running()).toContain('x1');
});

test('the counts of preemptions that an earlier release stored protect nobody', () => {
  const cluster = busy([team('x', 2, reclaim('Any')), team('y', 0)], [['y1', 2]]).submit('x1', 2);
  const evictions = [{ reason: 'Preempted', underlyingCause: 'InClusterQueue', count: 99 }];
  for (const { status, ...rest } of cluster.all('Workload'))
    cluster.put({ ...rest, status: { ...status, schedulingStats: { evictions } } });
  expect(cluster.schedule().victims()).toEqual({ y1: 'InCohortReclamation' });
});

describe('under admission fair sharing', () => {
  const admissionScope = { admissionMode: 'UsageBasedAdmissionFairSharing' };
  const admissionFairSharing = { halfLifeSeconds: 600, samplingSeconds: 60, resourceWeights: {} };
  const heavy = {
    ...localQueue('h', { clusterQueue: 'q' }),
    status: { fairSharing: { admissionFairSharingStatus: { consumedResources: { cpu: 100 } } } },
  };

  test.each([
    ['its own queue', 'q-urgent', [team('q', 2, { ...within('LowerPriority'), admissionScope })]],
    ['a borrower', 'r-owner', [team('q', 1, { admissionScope }), team('r', 1, reclaim('Any'))]],
  ])('the victim in %s is of the LocalQueue that has used most', (_, preemptor, teams) => {
    const running = [
      ['h1', 1, 5],
      ['q1', 1, 0],
    ];
    const cluster = busy([...teams, heavy], running, { admissionFairSharing });
    expect(Object.keys(victimsOf(cluster, preemptor, 1, at(9)))).toEqual(['h1']);
  });
});
