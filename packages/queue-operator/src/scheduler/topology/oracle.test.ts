// Compares placement with a search of every way to spread Pods over a few Nodes.
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { HOSTNAME } from '../../model/topology/assignment.js';
import { SEEDED } from '../../objects.fixture.js';
import { LEVELS, otherPod, pods, Racks, slices } from './racks.fixture.js';

const RUNS = { ...SEEDED, numRuns: Number(process.env.HEADWAY_FUZZ_RUNS ?? 150) };
const NAMES = ['a1x', 'a1y', 'a1z', 'a2x', 'a2y', 'b1x', 'b1y'];

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** How many Pods each domain of the level at this index has. */
function totalsAt(level, places) {
  const totals = {};
  for (const [name, count] of Object.entries(places))
    if (count > 0)
      totals[name.slice(0, level + 1)] = (totals[name.slice(0, level + 1)] ?? 0) + count;
  return Object.values(totals);
}

function* spreadsOf(count, [name, ...rest] = NAMES) {
  if (rest.length === 0) return yield { [name]: count };
  for (let here = 0; here <= count; here++)
    for (const others of spreadsOf(count - here, rest)) yield { ...others, [name]: here };
}

/** `leader` is the Node of the job's leader, if it has one. */
function isValid(job, free, places, leader, mode = job.mode) {
  const { count, gpus, level, slice, leaderGpus } = job;
  const hasRoom = (name) => {
    const taken = (places[name] ?? 0) * gpus + (name === leader ? leaderGpus : 0);
    return taken === 0 || taken <= free[name];
  };
  const all = leader ? { ...places, [leader]: 1 } : places;
  return (
    sum(Object.values(places)) === count &&
    NAMES.every(hasRoom) &&
    (mode !== 'required' || totalsAt(level, all).length === 1) &&
    (!slice || totalsAt(slice.level, places).filter((total) => total % slice.size > 0).length <= 1)
  );
}

function canFit(job, free, mode = job.mode) {
  const leaders = job.leaderGpus ? NAMES : [undefined];
  for (const places of spreadsOf(job.count))
    if (leaders.some((leader) => isValid(job, free, places, leader, mode))) return true;
  return false;
}

const upTo = (min, max) => fc.integer({ min, max });
const byNode = (most) => fc.record(Object.fromEntries(NAMES.map((name) => [name, upTo(0, most)])));

const jobs = fc
  .record({
    count: upTo(1, 5),
    gpus: upTo(1, 3),
    mode: fc.constantFrom('required', 'preferred', 'unconstrained'),
    level: upTo(0, 2),
    slice: fc.option(fc.record({ level: upTo(0, 2), size: upTo(1, 3) }), { freq: 2 }),
    leaderGpus: fc.constantFrom(0, 0, 1, 3),
    priority: upTo(0, 2),
  })
  .map((job) => ({
    ...job,
    slice: job.slice && { ...job.slice, level: Math.max(job.slice.level, job.level) },
    leaderGpus: job.slice || job.mode === 'unconstrained' ? 0 : job.leaderGpus,
  }));

function podSetsOf({ count, gpus, mode, level, slice, leaderGpus }) {
  const request = {
    [mode]: mode === 'unconstrained' || LEVELS[level],
    ...(slice && slices(LEVELS[slice.level] ?? HOSTNAME, slice.size)),
    ...(leaderGpus && { podSetGroupName: 'all' }),
  };
  return [
    pods(count, gpus, request),
    ...(leaderGpus ? [pods(1, leaderGpus, request, 'leader')] : []),
  ];
}

test('no Node is overfilled, a level is kept, a job that fits is found, and none is evicted in vain', () => {
  const seen = { admitted: 0, waiting: 0, preempting: 0 };
  const check = (capacity, others, submitted) => {
    const more = NAMES.map((name) => otherPod(`on-${name}`, name, others[name]));
    const racks = new Racks(capacity, { more });
    const running = new Map();
    const freeBeside = (kept) => {
      const free = Object.fromEntries(NAMES.map((name) => [name, capacity[name] - others[name]]));
      for (const { job, places, leader } of kept) {
        for (const [name, count] of Object.entries(places)) free[name] -= count * job.gpus;
        if (leader) free[leader] -= job.leaderGpus;
      }
      return free;
    };

    for (const [index, job] of submitted.entries()) {
      const name = `q${index}`;
      const before = [...running.values()];
      const victims = Object.keys(
        racks.add(name, podSetsOf(job), { priority: job.priority }).schedule().victims(),
      );
      for (const victim of victims) {
        expect(running.get(victim).job.priority).toBeLessThan(job.priority);
        running.delete(victim);
        racks.remove(racks.get(victim));
      }
      const places = racks.schedule().placesOf(name);
      const safe = before.filter((other) => other.job.priority >= job.priority);
      expect(places !== undefined).toBe(canFit(job, freeBeside(safe)));
      expect(victims.length > 0).toBe(places !== undefined && !canFit(job, freeBeside(before)));
      seen[victims.length > 0 ? 'preempting' : places ? 'admitted' : 'waiting']++;
      if (!places) {
        racks.remove(racks.get(name));
        continue;
      }
      const [leader] = Object.keys(racks.placesOf(name, 1) ?? {});
      const free = freeBeside(running.values());
      const isTogether = job.mode === 'preferred' && canFit(job, free, 'required');
      expect(isValid(job, free, places, leader, isTogether ? 'required' : job.mode)).toBe(true);
      running.set(name, { job, places, leader });
    }
  };
  fc.assert(
    fc.property(byNode(6), byNode(1), fc.array(jobs, { minLength: 4, maxLength: 7 }), check),
    RUNS,
  );
  expect(Math.min(...Object.values(seen))).toBeGreaterThan(RUNS.numRuns / 10);
});
