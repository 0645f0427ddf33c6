// The scheduler against brute force, on small random cohort trees. HEADWAY_FUZZ_RUNS asks for more.
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { DEFAULT_SETTINGS } from '../config/settings.js';
import { storedVerdict } from '../model/workload/verdict.js';
import { cohort, condition, flavor, podSet, SEEDED, workload } from '../objects.fixture.js';
import { fair, FINAL, INITIAL, team, TestCluster } from './cluster.fixture.js';
import { FLAVORS_OF, Oracle } from './oracle.fixture.js';
import { pendingStatusOf } from './pending/status.js';

const QUEUES = ['w', 'x', 'y', 'z'];
const FLAVORS = Object.values(FLAVORS_OF).flat();
const runs = (usual) => ({
  ...SEEDED,
  numRuns: Number(process.env.HEADWAY_FUZZ_RUNS ?? usual),
  endOnFailure: true,
});

const oneOf = fc.constantFrom;
const rarely = (...values) => oneOf(...Array(4 * values.length).fill(undefined), ...values);
const forEach = (names, arbitrary) =>
  fc.record(Object.fromEntries(names.map((n) => [n, arbitrary])));

function node(parents, nominals) {
  const quota = fc
    .record({ nominal: oneOf(...nominals), borrow: rarely(1, 3), lend: rarely(0, 1) })
    .map((one) => ({ ...one, lend: one.lend && Math.min(one.lend, one.nominal) }));
  const unlimited = fc.record({ nominal: oneOf(...nominals) });
  return fc.record({
    parent: oneOf(...parents),
    weight: oneOf(1, 1, 1, 1, 2, 3, 0),
    quotas: forEach(FLAVORS, parents[0] ? quota : unlimited),
  });
}

const job = fc.record({
  queue: oneOf(...QUEUES),
  priority: oneOf(0, 0, 1, 2),
  podSets: fc.array(
    fc.record({
      count: oneOf(1, 1, 1, 1, 2, 0),
      cpu: oneOf(1, 1, 2, 3, 0),
      gpu: oneOf(0, 0, 1, 2),
      zone: rarely('east', 'west'),
    }),
    { minLength: 1, maxLength: 3 },
  ),
  luck: fc.nat(63),
});

const anyQueue = node(['root', 'root', 'left', 'left', 'right', 'deep'], [0, 0, 0, 1, 2]);
const world = fc.record({
  tree: fc.record({
    root: node([undefined], [0, 1, 2, 4]),
    left: node(['root'], [0, 0, 2]),
    right: node(['root'], [0, 0, 1]),
    deep: node(['left'], [0, 0, 1]),
    ...Object.fromEntries(QUEUES.map((name) => [name, anyQueue])),
  }),
  zones: forEach(FLAVORS, oneOf(undefined, undefined, 'east', 'west')),
  strategies: oneOf([FINAL], [INITIAL], [FINAL, INITIAL], [FINAL, INITIAL], undefined),
  within: oneOf('LowerPriority', 'LowerPriority', 'Never'),
  reclaim: oneOf('Any', 'Any', 'Any', 'LowerPriority'),
  jobs: fc.array(job, { minLength: 14, maxLength: 14 }),
});

function clusterOf({ tree, zones, strategies, within, reclaim }) {
  const preemption = {
    withinClusterQueue: within,
    reclaimWithinCohort: reclaim,
    borrowWithinCohort: { policy: 'LowerPriority' },
  };
  const objects = Object.entries(tree).map(([name, { parent, weight, quotas }]) => {
    const quotaOf = ({ nominal, borrow, lend }) => ({
      nominalQuota: nominal,
      borrowingLimit: borrow,
      lendingLimit: lend,
    });
    const groups = Object.entries(FLAVORS_OF).map(([resource, flavors]) =>
      Object.fromEntries(flavors.map((one) => [one, { [resource]: quotaOf(quotas[one]) }])),
    );
    const fairSharing = { weight };
    return QUEUES.includes(name)
      ? team(name, groups, { cohortName: parent, fairSharing, preemption })
      : cohort(name, groups, { parentName: parent, fairSharing });
  });
  const flavors = FLAVORS.map((name) =>
    flavor(name, { nodeLabels: zones[name] && { zone: zones[name] } }),
  );
  return new TestCluster([flavors, ...objects], strategies && fair(...strategies));
}

function pending(name, { queue, priority, podSets }) {
  const sets = podSets.map(({ count, cpu, gpu, zone }, index) =>
    podSet(
      { ...(cpu && { cpu }), ...(gpu && { gpu }) },
      { name: `set${index}`, count, nodeSelector: zone && { zone } },
    ),
  );
  return workload(name, sets, { queueName: queue, priority });
}

function reserving({ name, queue, priority, usage }) {
  const podSetAssignments = Object.entries(usage).map(([one, amount]) => {
    const resource = FLAVORS_OF.cpu.includes(one) ? 'cpu' : 'gpu';
    return { name: one, flavors: { [resource]: one }, resourceUsage: { [resource]: amount } };
  });
  const status = {
    conditions: [condition('QuotaReserved', 'True')],
    admission: { clusterQueue: queue, podSetAssignments },
  };
  return workload(name, [podSet({})], { queueName: queue, priority, status });
}

function holderOf({ metadata: { name }, spec, status }) {
  const usage = {};
  for (const { flavors, resourceUsage } of status.admission.podSetAssignments) {
    for (const [resource, one] of Object.entries(flavors))
      usage[one] = (usage[one] ?? 0) + Number(resourceUsage[resource]);
  }
  return { name, queue: spec.queueName, priority: spec.priority, usage };
}

const waysOf = (oracle, { queue, priority, podSets }) =>
  oracle.usagesOf(podSets).map((usage) => ({ queue, priority, usage }));

/** Fills the tree with up to seven of these jobs, each on any flavors that fit. */
function fill(oracle, jobs) {
  const holders = [];
  for (const [index, one] of jobs.entries()) {
    const small = { ...one, podSets: one.podSets.slice(0, 1 + (one.luck % 2)) };
    const ways = waysOf(oracle, small).filter(
      (way) => Object.keys(way.usage).length > 0 && oracle.fits(holders, way),
    );
    if (ways.length > 0 && holders.length < 7)
      holders.push({ ...ways[one.luck % ways.length], name: `held${index}` });
  }
  return holders;
}

function expectSeen(counts, outcomes) {
  if (process.env.HEADWAY_FUZZ_RUNS) console.log(counts);
  expect(outcomes.filter((outcome) => !counts[outcome])).toEqual([]);
}

function checkNewcomer(setup, cluster, holders, newcomer, seen) {
  const oracle = new Oracle(setup.tree, setup.zones);
  const ways = waysOf(oracle, newcomer);
  cluster.put(...holders.map(reserving), pending('new', newcomer));
  const evicted = cluster.schedule().victims();
  const victims = holders.filter(({ name }) => name in evicted);

  const fits = ways.some((way) => oracle.fits(holders, way));
  expect(cluster.running().includes('new')).toBe(fits);
  const isNever = !ways.some((way) => oracle.fits([], way));
  const { reason } = pendingStatusOf(cluster.get('new'), cluster.view(), DEFAULT_SETTINGS).wait;
  expect(['ExceedsMaxQuota', 'NoMatchingFlavor'].includes(reason)).toBe(isNever);
  if (fits || isNever) seen(fits ? 'fit' : 'never');
  else if (setup.strategies) {
    const canPreempt = ways.some((way) => oracle.hasFairPreemption(holders, way, setup));
    expect(victims.length > 0).toBe(canPreempt);
    expect(ways.some((way) => oracle.isFairPreemption(holders, way, victims, setup))).toBe(
      canPreempt,
    );
    seen(canPreempt ? 'fair preemption' : 'no fair preemption');
    for (const why of new Set(Object.values(evicted))) seen(why);
  } else seen('without fair sharing');
  if (!fits && victims.length === 0) {
    const owned = ways.filter((way) => oracle.isWithinNominal(holders, way));
    expect(setup.reclaim === 'Any' ? owned : []).toEqual([]);
    return;
  }

  for (const { name } of victims) cluster.finish(name);
  const admitted = holderOf(cluster.schedule().get('new'));
  expect(ways.map(({ usage }) => usage)).toContainEqual(admitted.usage);
  expect(
    oracle.fits(
      holders.filter((one) => !victims.includes(one)),
      admitted,
    ),
  ).toBe(true);
}

test('it admits, gives up on and preempts for just the Workloads that brute force does', () => {
  const counts = {};
  const seen = (what) => (counts[what] = (counts[what] ?? 0) + 1);
  fc.assert(
    fc.property(world, (setup) => {
      const holders = fill(new Oracle(setup.tree, setup.zones), setup.jobs);
      const cluster = clusterOf(setup);
      for (const newcomer of setup.jobs) checkNewcomer(setup, cluster, holders, newcomer, seen);
    }),
    runs(60),
  );
  expectSeen(counts, [
    ...['fit', 'never', 'fair preemption', 'no fair preemption'],
    ...['InClusterQueue', 'InCohortReclamation', 'InCohortFairSharing'],
  ]);
}, 3_600_000);

test('preemption ends, with nothing left waiting that fits or that its queue could reclaim', () => {
  const counts = {};
  const seen = (what) => (counts[what] = (counts[what] ?? 0) + 1);
  fc.assert(
    fc.property(world, (setup) => {
      const oracle = new Oracle(setup.tree, setup.zones);
      const cluster = clusterOf(setup);
      for (const [index, one] of setup.jobs.entries()) {
        cluster.now += 1000;
        cluster.put(pending(`job${index}`, one));
        // Some arrive while victims are still stopping. `settle` throws if preemption goes on.
        if (one.luck % 3 === 0) cluster.schedule();
        else if (one.luck % 3 === 1) cluster.settle();
      }

      const holders = cluster.settle().reserving().map(holderOf);
      for (const [index, one] of setup.jobs.entries()) {
        const stored = cluster.get(`job${index}`);
        if (stored.status?.schedulingStats) seen('preempted');
        if (stored.status?.admission) continue;
        const ways = waysOf(oracle, one);
        expect(ways.filter((way) => oracle.fits(holders, way))).toEqual([]);
        if (setup.reclaim === 'Any')
          expect(ways.filter((way) => oracle.isWithinNominal(holders, way))).toEqual([]);
        seen(storedVerdict(stored)?.reason ?? 'waiting');
      }
    }),
    runs(30),
  );
  expectSeen(counts, ['preempted', 'waiting']);
}, 3_600_000);
