import { expect, test } from '@jest/globals';
import { viewOf } from '@headway-k8s/core/internal';
import fc from 'fast-check';
import { storedVerdict } from '../model/workload/verdict.js';
import { cohort, SEEDED } from '../objects.fixture.js';
import { conditionOf, fair, FINAL, INITIAL, isTrue, team, TestCluster } from './cluster.fixture.js';
import { allocationOf, ReferenceModel, waysToRun } from './model.fixture.js';

const QUEUES = ['w', 'x', 'y', 'z'];
const oneOf = fc.constantFrom;
const evenly = (max) => oneOf(...Array.from({ length: max + 1 }, (_, number) => number));
const sometimes = (arbitrary) =>
  fc.oneof({ weight: 3, arbitrary: fc.constant(undefined) }, arbitrary);
const queue = oneOf(...QUEUES);

function quotas(most, hasParent) {
  const limit = hasParent ? sometimes(evenly(3)) : fc.constant(undefined);
  const quota = fc
    .tuple(evenly(most), limit, limit)
    .map(([nominalQuota, borrowingLimit, lent]) => ({
      nominalQuota,
      borrowingLimit,
      lendingLimit: lent && Math.min(lent, nominalQuota),
    }));
  const flavor = fc.record({ cpu: quota, gpu: quota });
  return fc.tuple(fc.record({ a: flavor, b: flavor }));
}

const fairSharing = fc.record({ weight: oneOf(1, 1, 2, '0.5', 0) });
const TRY = { whenCanBorrow: 'TryNextFlavor', whenCanPreempt: 'TryNextFlavor' };
const queueSetup = oneOf('root', 'root', 'left', 'left', 'right', 'deep', undefined).chain(
  (cohortName) =>
    fc.tuple(
      quotas(4, cohortName),
      fc.record({
        cohortName: fc.constant(cohortName),
        fairSharing,
        queueingStrategy: oneOf(...Array(5).fill('BestEffortFIFO'), 'StrictFIFO'),
        flavorFungibility: oneOf({}, { whenCanPreempt: 'MayStopSearch' }, TRY, {
          ...TRY,
          preference: 'PreemptionOverBorrowing',
        }),
        preemption: fc
          .tuple(
            oneOf('Never', 'LowerPriority', 'LowerOrNewerEqualPriority'),
            oneOf('Never', 'LowerPriority', 'Any', 'Any'),
            oneOf('Never', 'LowerPriority'),
          )
          .map(([withinClusterQueue, reclaimWithinCohort, policy]) => ({
            withinClusterQueue,
            reclaimWithinCohort,
            borrowWithinCohort: { policy: reclaimWithinCohort === 'Never' ? 'Never' : policy },
          })),
      }),
    ),
);
const cohortUnder = (name, parentName) =>
  fc
    .tuple(quotas(1, true), fairSharing)
    .map(([groups, fairSharing]) => cohort(name, groups, { parentName, fairSharing }));

const step = fc.oneof(
  {
    weight: 10,
    arbitrary: fc.record({
      submit: queue,
      cpu: oneOf(1, 1, 2, 3),
      gpu: evenly(2),
      count: oneOf(1, 1, 2, 3),
      minCount: sometimes(fc.constant(1)),
      priority: evenly(3),
    }),
  },
  // A cycle's writes all land, or each may be lost to a crash or be slow.
  {
    weight: 8,
    arbitrary: fc.record({
      cycle: oneOf('lands', 'lands', 'lands', 'crashes', 'lags'),
      luck: evenly(7),
    }),
  },
  { weight: 2, arbitrary: fc.record({ stop: fc.nat() }) },
  fc.record({ finish: fc.nat() }),
  fc.record({ reclaimPod: fc.nat() }),
  fc.record({ redefine: queue, setup: queueSetup }),
);
const history = fc.record({
  settings: oneOf({}, {}, {}, fair(FINAL), fair(INITIAL), fair(FINAL, INITIAL)),
  cohorts: fc.tuple(
    cohortUnder('left', 'root'),
    cohortUnder('right', 'root'),
    cohortUnder('deep', 'left'),
  ),
  setups: fc.tuple(...QUEUES.map(() => queueSetup)),
  steps: fc.array(step, { minLength: 40, maxLength: 60 }),
});

const nameOf = (w) => w.metadata.name;
const isAdmission = ({ target, status }) => status.admission && !target.status?.admission;
const isEviction = ({ target }) => target.status?.admission;
const verdictOn = (w) => storedVerdict(w)?.reason;
const isPromised = (w) => verdictOn(w) === 'WaitingForPreemptedWorkloads';
const admittedBy = (writes) =>
  writes.filter(isAdmission).map(({ target, status }) => allocationOf(target, status.admission));

/** Whether a strict queue in the same tree may be keeping its own quota from borrowers. */
function mayBeSetAside(cluster, model, queue) {
  return QUEUES.some(
    (other) =>
      other !== queue &&
      model.lineage(other).at(-1) === model.lineage(queue).at(-1) &&
      model.spec(other).queueingStrategy === 'StrictFIFO' &&
      ReferenceModel.pending(cluster.all('Workload'), other).length > 0,
  );
}

function couldRun(cluster, model, allocations, w) {
  const isSetAside = mayBeSetAside(cluster, model, w.spec.queueName);
  const ways = waysToRun(w).filter((way) => model.fits(allocations, way));
  return (
    ways.length > 0 &&
    !(isSetAside && ways.some((way) => model.borrows([...allocations, way], way)))
  );
}

function checkAdmissions(cluster, writes, seen) {
  const model = new ReferenceModel(cluster.all());
  const inFlight = admittedBy(cluster.inFlight.filter((write) => cluster.mayLand(write)));
  const allocations = cluster.reserving().map((w) => allocationOf(w));
  for (const one of inFlight)
    if (!allocations.some(({ name }) => name === one.name)) allocations.push(one);
  const fresh = admittedBy(writes).filter((one) => !inFlight.some(({ name }) => name === one.name));

  for (const one of fresh) {
    const before = model.overruns(allocations, one);
    allocations.push(one);
    expect(model.overruns(allocations, one)).toEqual(before);
    seen(model.borrows(allocations, one) ? 'borrowed' : 'nominal');
    if (one.count < cluster.get(one.name).spec.podSets[0].count) seen('partial');
    if (inFlight.length > 0) seen('beside one in flight');
  }

  const told = writes.map(({ target, status }) => ({ ...target, status }));
  const isCalm =
    Object.keys(cluster.victims()).length === 0 &&
    ![...cluster.all('Workload'), ...told].some(isPromised);
  for (const one of isCalm ? fresh : []) {
    const pending = ReferenceModel.pending(cluster.all('Workload'), one.queue);
    const passed = pending
      .slice(0, pending.indexOf(cluster.get(one.name)))
      .filter((w) => !allocations.some(({ name }) => name === nameOf(w)));
    for (const w of passed) {
      expect(
        couldRun(
          cluster,
          model,
          allocations.filter((other) => other !== one),
          w,
        ),
      ).toBe(false);
      const canEver = waysToRun(w).some((way) => model.fits([], way));
      expect(canEver && model.spec(one.queue).queueingStrategy).not.toBe('StrictFIFO');
      seen('passed');
    }
  }
}

function checkEvictions(cluster, writes, seen) {
  const model = new ReferenceModel(cluster.all());
  const evictions = writes.filter(isEviction);
  const preemptorOf = (write) =>
    cluster.get(/team\/(\w+)/.exec(conditionOf(write, 'Preempted').message)[1]);
  const inFlight = admittedBy(cluster.inFlight.filter((write) => cluster.mayLand(write)));
  for (const write of evictions) {
    const victim = write.target.spec;
    const by = preemptorOf(write).spec;
    const { withinClusterQueue, reclaimWithinCohort } = model.spec(by.queueName).preemption;
    const policy = victim.queueName === by.queueName ? withinClusterQueue : reclaimWithinCohort;
    const leastLead = {
      Never: Infinity,
      LowerPriority: 1,
      LowerOrNewerEqualPriority: 0,
      Any: -Infinity,
    };
    expect(by.priority - victim.priority).toBeGreaterThanOrEqual(leastLead[policy]);
    expect(model.lineage(victim.queueName).at(-1)).toBe(model.lineage(by.queueName).at(-1));
    seen(conditionOf(write, 'Preempted').reason);
  }

  // With one preemptor, and nothing else on the move, the model knows all that it has to fit
  // beside.
  const [preemptor, ...others] = cluster.all('Workload').filter(isPromised);
  const hasCompany =
    others.length + inFlight.length > 0 || writes.some((write) => !isEviction(write));
  if (
    evictions.length === 0 ||
    hasCompany ||
    mayBeSetAside(cluster, model, preemptor.spec.queueName)
  )
    return;
  const victims = evictions.map(({ target }) => allocationOf(target));
  const staying = cluster.running().map((name) => allocationOf(cluster.get(name)));
  const rest = staying.filter(({ name }) => !victims.some((victim) => victim.name === name));
  // After a quota was lowered, a limit may be passed with or without the preemptor.
  if (waysToRun(preemptor).some((way) => model.overruns(staying, way).some(Boolean))) return;
  const isNeeded = (way, victim) =>
    !model.fits([...rest, victim], way) ||
    (model.borrows([...rest, victim, way], way) && !model.borrows([...rest, way], way));
  expect(
    waysToRun(preemptor).some(
      (way) => model.fits(rest, way) && victims.every((v) => isNeeded(way, v)),
    ),
  ).toBe(true);
  for (const victim of victims.filter(({ queue }) => queue !== preemptor.spec.queueName)) {
    expect(model.borrows(staying, victim)).toBe(true);
  }
  seen(victims.length > 1 ? 'several victims' : 'one victim');
}

function checkAtRest(cluster, seen) {
  const model = new ReferenceModel(cluster.all());
  const allocations = cluster.reserving().map((w) => allocationOf(w));
  for (const queue of QUEUES) {
    const pending = ReferenceModel.pending(cluster.all('Workload'), queue);
    const possible = pending.filter((w) => waysToRun(w).some((way) => model.fits([], way)));
    for (const w of pending) {
      expect(isPromised(w)).toBe(false);
      expect(verdictOn(w) === 'ExceedsMaxQuota').toBe(!possible.includes(w));
      seen(possible.includes(w) ? 'waiting' : 'never');
    }
    const next =
      model.spec(queue).queueingStrategy === 'StrictFIFO' ? possible.slice(0, 1) : possible;
    for (const w of next) expect(couldRun(cluster, model, allocations, w)).toBe(false);
  }
}

function cycle(cluster, seen) {
  const writes = cluster.plan();
  const recount = viewOf(cluster.all(), { now: cluster.now });
  const byTarget = (all) =>
    Object.fromEntries(all.map(({ target, status }) => [nameOf(target), status]));
  // A new process would have only the stored objects.
  expect(byTarget(cluster.plan(recount))).toEqual(byTarget(writes));
  checkAdmissions(cluster, writes, seen);
  checkEvictions(cluster, writes, seen);
  return writes;
}

function comeToRest(cluster, seen) {
  for (let cycles = 0; ; cycles++) {
    cluster.now += 1000;
    expect(cycles).toBeLessThan(200);
    const writes = cycle(cluster, seen);
    const [stopping] = Object.keys(cluster.victims());
    for (const write of writes) cluster.land(write);
    if (writes.length === 0 && stopping) cluster.stop(stopping);
    else if (writes.length === 0) break;
  }
}

function play(cluster, step, time, seen) {
  const pick = (all, number) => all[number % all.length];
  if (step.submit) {
    const { submit, cpu, gpu, ...spec } = step;
    cluster.submit(`${submit}${time}`, { cpu, gpu }, spec);
  } else if (step.cycle) {
    const writes = cycle(cluster, seen);
    const isLate = (_, index) => step.cycle !== 'lands' && (step.luck >> (index % 3)) & 1;
    const late = writes.filter(isLate);
    for (const write of writes) if (!late.includes(write)) cluster.land(write);
    cluster.inFlight = step.cycle === 'crashes' ? [] : [...cluster.inFlight, ...late];
    if (step.cycle === 'crashes') cluster.indexes.clear();
    if (late.length > 0) seen(step.cycle);
  } else if (step.redefine) {
    cluster.put(...team(step.redefine, ...step.setup));
  } else if ('stop' in step) {
    const name = pick(Object.keys(cluster.victims()), step.stop);
    if (name) cluster.stop(name);
  } else {
    const name = pick(cluster.running(), step.finish ?? step.reclaimPod);
    if (name && 'finish' in step) cluster.finish(name);
    else if (name)
      cluster.setConditions(name, [], { reclaimablePods: [{ name: 'main', count: 1 }] });
  }
}

test('over random trees and histories, limits hold, order holds, and preemption is sparing and ends', () => {
  const counts = {};
  const seen = (what) => (counts[what] = (counts[what] ?? 0) + 1);
  fc.assert(
    fc.property(history, ({ settings, cohorts, setups, steps }) => {
      const teams = setups.map((setup, index) => team(QUEUES[index], ...setup));
      const cluster = new TestCluster([cohorts, ...teams], settings);
      steps.forEach((step, time) => play(cluster, step, time, seen));

      comeToRest(cluster, seen);
      checkAtRest(cluster, seen);
      if (cluster.all('Workload').some((w) => isTrue(w, 'Admitted') && conditionOf(w, 'Preempted')))
        seen('resumed');

      const recount = viewOf(cluster.all());
      for (const [index, buckets] of cluster.indexes) {
        for (const [key, bucket] of buckets) expect(bucket).toEqual(recount.bucket(index, key));
      }
    }),
    { ...SEEDED, numRuns: 40, endOnFailure: true },
  );

  const expected = [
    ...['nominal', 'borrowed', 'partial', 'passed', 'waiting', 'never', 'resumed'],
    ...['InClusterQueue', 'InCohortReclamation', 'InCohortReclaimWhileBorrowing'],
    ...['InCohortFairSharing', 'one victim', 'several victims'],
    ...['crashes', 'lags', 'beside one in flight'],
  ];
  expect(expected.filter((what) => !counts[what])).toEqual([]);
}, 120_000);

test('in a full queue of mixed sizes, a preemptor takes no victim that it could spare', () => {
  const sizes = fc.array(oneOf(1, 1, 2, 3, 5), { minLength: 3, maxLength: 6 });
  const preemption = { withinClusterQueue: 'LowerPriority' };
  let several = 0;
  fc.assert(
    fc.property(sizes, oneOf(2, 3, 4, 5), oneOf({}, fair(FINAL)), (held, wanted, settings) => {
      const cpu = held.reduce((sum, size) => sum + size);
      const cluster = new TestCluster(
        [team('x', [{ a: { cpu, gpu: 0 } }], { preemption })],
        settings,
      );
      held.forEach((size, priority) =>
        cluster.submit(`x${priority}`, { cpu: size, gpu: 0 }, { priority }),
      );
      cluster.schedule().submit('x9', { cpu: wanted, gpu: 0 }, { priority: 9 });
      comeToRest(cluster, (what) => (several += Number(what === 'several victims')));
    }),
    { ...SEEDED, numRuns: 40 },
  );
  expect(several).toBeGreaterThan(0);
});

test('among queues that may all take from each other, preemption comes to rest', () => {
  const preemption = {
    reclaimWithinCohort: 'Any',
    withinClusterQueue: 'LowerOrNewerEqualPriority',
  };
  const quota = (cpu, gpu) => [{ a: { cpu, gpu }, b: { cpu: 0, gpu: 0 } }];
  const job = fc.record({ queue: oneOf('w', 'x', 'y'), gpu: oneOf(1, 2, 3), priority: evenly(1) });
  let loops = 0;
  fc.assert(
    fc.property(
      oneOf(fair(FINAL), fair(FINAL, INITIAL), fair(INITIAL), {}),
      fc.tuple(evenly(1), evenly(1), evenly(1)),
      fc.array(job, { minLength: 3, maxLength: 7 }),
      (settings, owned, jobs) => {
        const teams = owned.map((gpu, i) => team(QUEUES[i], quota(0, gpu), { preemption }));
        const cluster = new TestCluster([...teams, team('z', quota(3, 2))], settings);
        // CPU keeps their shares equal until one borrows many GPUs.
        for (const name of ['w', 'x', 'y'])
          cluster.run(`${name}base`, { cpu: 1, gpu: 0 }, { priority: 9 });
        jobs.forEach(({ queue, gpu, priority }, index) =>
          cluster.submit(`${queue}${index}`, { cpu: 0, gpu }, { priority }).schedule(),
        );
        comeToRest(cluster, () => undefined);
        loops += Number(cluster.all('Workload').some((w) => verdictOn(w) === 'PreemptionCycle'));
      },
    ),
    { ...SEEDED, numRuns: 60, endOnFailure: true },
  );
  expect(loops).toBeGreaterThan(0);
}, 120_000);

test('a preemptor takes from other queues no victim that it could spare', () => {
  const held = fc.array(fc.tuple(oneOf('w', 'y'), oneOf(1, 1, 2, 3, 5)), {
    minLength: 3,
    maxLength: 6,
  });
  let several = 0;
  fc.assert(
    fc.property(held, oneOf(2, 3, 4, 5), oneOf({}, fair(FINAL)), (borrowers, wanted, settings) => {
      const cpu = borrowers.reduce((sum, [, size]) => sum + size, 0);
      const quota = (nominal) => [{ a: { cpu: nominal, gpu: 0 } }];
      const owner = team('x', quota(cpu), { preemption: { reclaimWithinCohort: 'Any' } });
      const cluster = new TestCluster([owner, team('w', quota(0)), team('y', quota(0))], settings);
      borrowers.forEach(([queue, size], priority) =>
        cluster.submit(`${queue}${priority}`, { cpu: size, gpu: 0 }, { priority }),
      );
      cluster.schedule().submit('x9', { cpu: wanted, gpu: 0 }, { priority: 0 });
      comeToRest(cluster, (what) => (several += Number(what === 'several victims')));
      expect(cluster.running().includes('x9')).toBe(wanted <= cpu);
    }),
    { ...SEEDED, numRuns: 40 },
  );
  expect(several).toBeGreaterThan(0);
});
