import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { nameOf, storedVerdict } from '../model/workload/verdict.js';
import { cohort, SEEDED, viewOf } from '../objects.fixture.js';
import { conditionOf, fair, FINAL, holds, INITIAL, Site, team } from './cluster.fixture.js';
import { Model, tenantOf, waysToRun } from './model.fixture.js';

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
  writes.filter(isAdmission).map(({ target, status }) => tenantOf(target, status.admission));

/** Whether a strict queue in the same tree may be keeping its own quota from borrowers. */
function mayBeSaved(site, model, queue) {
  return QUEUES.some(
    (other) =>
      other !== queue &&
      model.lineage(other).at(-1) === model.lineage(queue).at(-1) &&
      model.spec(other).queueingStrategy === 'StrictFIFO' &&
      Model.line(site.all('Workload'), other).length > 0,
  );
}

function couldRun(site, model, tenants, w) {
  const isSaved = mayBeSaved(site, model, w.spec.queueName);
  const ways = waysToRun(w).filter((way) => model.fits(tenants, way));
  return ways.length > 0 && !(isSaved && ways.some((way) => model.borrows([...tenants, way], way)));
}

function checkAdmissions(site, writes, seen) {
  const model = new Model(site.all());
  const underWay = admittedBy(site.inFlight.filter((write) => site.mayLand(write)));
  const tenants = site.holders().map((w) => tenantOf(w));
  for (const one of underWay) if (!tenants.some(({ name }) => name === one.name)) tenants.push(one);
  const fresh = admittedBy(writes).filter((one) => !underWay.some(({ name }) => name === one.name));

  for (const one of fresh) {
    const before = model.overruns(tenants, one);
    tenants.push(one);
    expect(model.overruns(tenants, one)).toEqual(before);
    seen(model.borrows(tenants, one) ? 'borrowed' : 'nominal');
    if (one.count < site.get(one.name).spec.podSets[0].count) seen('partial');
    if (underWay.length > 0) seen('beside one in flight');
  }

  const told = writes.map(({ target, status }) => ({ ...target, status }));
  const isCalm =
    Object.keys(site.victims()).length === 0 &&
    ![...site.all('Workload'), ...told].some(isPromised);
  for (const one of isCalm ? fresh : []) {
    const line = Model.line(site.all('Workload'), one.queue);
    const passed = line
      .slice(0, line.indexOf(site.get(one.name)))
      .filter((w) => !tenants.some(({ name }) => name === nameOf(w)));
    for (const w of passed) {
      expect(
        couldRun(
          site,
          model,
          tenants.filter((other) => other !== one),
          w,
        ),
      ).toBe(false);
      const canEver = waysToRun(w).some((way) => model.fits([], way));
      expect(canEver && model.spec(one.queue).queueingStrategy).not.toBe('StrictFIFO');
      seen('passed');
    }
  }
}

function checkEvictions(site, writes, seen) {
  const model = new Model(site.all());
  const evictions = writes.filter(isEviction);
  const preemptorOf = (write) =>
    site.get(/team\/(\w+)/.exec(conditionOf(write, 'Preempted').message)[1]);
  const underWay = admittedBy(site.inFlight.filter((write) => site.mayLand(write)));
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

  // With one preemptor, and nothing else on the move, the model knows all that it has to fit beside.
  const [preemptor, ...others] = site.all('Workload').filter(isPromised);
  const hasCompany =
    others.length + underWay.length > 0 || writes.some((write) => !isEviction(write));
  if (evictions.length === 0 || hasCompany || mayBeSaved(site, model, preemptor.spec.queueName))
    return;
  const victims = evictions.map(({ target }) => tenantOf(target));
  const staying = site.running().map((name) => tenantOf(site.get(name)));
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

function checkAtRest(site, seen) {
  const model = new Model(site.all());
  const tenants = site.holders().map((w) => tenantOf(w));
  for (const queue of QUEUES) {
    const line = Model.line(site.all('Workload'), queue);
    const possible = line.filter((w) => waysToRun(w).some((way) => model.fits([], way)));
    for (const w of line) {
      expect(isPromised(w)).toBe(false);
      expect(verdictOn(w) === 'ExceedsMaxQuota').toBe(!possible.includes(w));
      seen(possible.includes(w) ? 'waiting' : 'never');
    }
    const next =
      model.spec(queue).queueingStrategy === 'StrictFIFO' ? possible.slice(0, 1) : possible;
    for (const w of next) expect(couldRun(site, model, tenants, w)).toBe(false);
  }
}

function cycle(site, seen) {
  const writes = site.plan();
  const recount = viewOf(site.all(), { now: site.now });
  const byTarget = (all) =>
    Object.fromEntries(all.map(({ target, status }) => [nameOf(target), status]));
  // A new process would have only the stored objects.
  expect(byTarget(site.plan(recount))).toEqual(byTarget(writes));
  checkAdmissions(site, writes, seen);
  checkEvictions(site, writes, seen);
  return writes;
}

/** Weeks pass between cycles, so that a rest which only some timer keeps is no rest. */
function comeToRest(site, seen) {
  for (let cycles = 0; ; cycles++) {
    site.now += 30 * 86_400_000;
    expect(cycles).toBeLessThan(200);
    const writes = cycle(site, seen);
    const [stopping] = Object.keys(site.victims());
    for (const write of writes) site.land(write);
    if (writes.length === 0 && stopping) site.stop(stopping);
    else if (writes.length === 0) break;
  }
}

function play(site, step, time, seen) {
  const pick = (all, number) => all[number % all.length];
  if (step.submit) {
    const { submit, cpu, gpu, ...spec } = step;
    site.submit(`${submit}${time}`, { cpu, gpu }, spec);
  } else if (step.cycle) {
    const writes = cycle(site, seen);
    const isLate = (_, index) => step.cycle !== 'lands' && (step.luck >> (index % 3)) & 1;
    const late = writes.filter(isLate);
    for (const write of writes) if (!late.includes(write)) site.land(write);
    site.inFlight = step.cycle === 'crashes' ? [] : [...site.inFlight, ...late];
    if (step.cycle === 'crashes') site.indexes.clear();
    if (late.length > 0) seen(step.cycle);
  } else if (step.redefine) {
    site.put(...team(step.redefine, ...step.setup));
  } else if ('stop' in step) {
    const name = pick(Object.keys(site.victims()), step.stop);
    if (name) site.stop(name);
  } else {
    const name = pick(site.running(), step.finish ?? step.reclaimPod);
    if (name && 'finish' in step) site.finish(name);
    else if (name) site.setConditions(name, [], { reclaimablePods: [{ name: 'main', count: 1 }] });
  }
}

test('over random trees and histories, limits hold, order holds, and preemption is sparing and ends', () => {
  const counts = {};
  const seen = (what) => (counts[what] = (counts[what] ?? 0) + 1);
  fc.assert(
    fc.property(history, ({ settings, cohorts, setups, steps }) => {
      const teams = setups.map((setup, index) => team(QUEUES[index], ...setup));
      const site = new Site([cohorts, ...teams], settings);
      steps.forEach((step, time) => play(site, step, time, seen));

      comeToRest(site, seen);
      checkAtRest(site, seen);
      if (site.all('Workload').some((w) => holds(w, 'Admitted') && conditionOf(w, 'Preempted')))
        seen('resumed');

      const recount = viewOf(site.all());
      for (const [index, buckets] of site.indexes) {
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
      const site = new Site([team('x', [{ a: { cpu, gpu: 0 } }], { preemption })], settings);
      held.forEach((size, priority) =>
        site.submit(`x${priority}`, { cpu: size, gpu: 0 }, { priority }),
      );
      site.schedule().submit('x9', { cpu: wanted, gpu: 0 }, { priority: 9 });
      comeToRest(site, (what) => (several += Number(what === 'several victims')));
    }),
    { ...SEEDED, numRuns: 40 },
  );
  expect(several).toBeGreaterThan(0);
});

test('among rivals that may all take from each other, preemption ends for good', () => {
  const preemption = {
    reclaimWithinCohort: 'Any',
    withinClusterQueue: 'LowerOrNewerEqualPriority',
  };
  const quota = (cpu, gpu) => [{ a: { cpu, gpu }, b: { cpu: 0, gpu: 0 } }];
  const job = fc.record({ queue: oneOf('w', 'x', 'y'), gpu: oneOf(1, 2, 3), priority: evenly(1) });
  let rings = 0;
  fc.assert(
    fc.property(
      oneOf(fair(FINAL), fair(FINAL, INITIAL), fair(INITIAL), {}),
      fc.tuple(evenly(1), evenly(1), evenly(1)),
      fc.array(job, { minLength: 3, maxLength: 7 }),
      (settings, owned, jobs) => {
        const rivals = owned.map((gpu, i) => team(QUEUES[i], quota(0, gpu), { preemption }));
        const site = new Site([...rivals, team('z', quota(3, 2))], settings);
        // CPU keeps their shares equal until one borrows many GPUs.
        for (const name of ['w', 'x', 'y'])
          site.run(`${name}base`, { cpu: 1, gpu: 0 }, { priority: 9 });
        jobs.forEach(({ queue, gpu, priority }, index) =>
          site.submit(`${queue}${index}`, { cpu: 0, gpu }, { priority }).schedule(),
        );
        comeToRest(site, () => undefined);
        const counts = site
          .all('Workload')
          .flatMap((w) => w.status?.schedulingStats?.evictions ?? []);
        rings += Number(counts.some(({ count }) => count >= 3));
      },
    ),
    { ...SEEDED, numRuns: 60, endOnFailure: true },
  );
  expect(rings).toBeGreaterThan(0);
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
      const site = new Site([owner, team('w', quota(0)), team('y', quota(0))], settings);
      borrowers.forEach(([queue, size], priority) =>
        site.submit(`${queue}${priority}`, { cpu: size, gpu: 0 }, { priority }),
      );
      site.schedule().submit('x9', { cpu: wanted, gpu: 0 }, { priority: 0 });
      comeToRest(site, (what) => (several += Number(what === 'several victims')));
      expect(site.running().includes('x9')).toBe(wanted <= cpu);
    }),
    { ...SEEDED, numRuns: 40 },
  );
  expect(several).toBeGreaterThan(0);
});
