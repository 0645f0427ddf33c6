// A program: spoils each field of each kind in turn, and prints what harm that does, by kind.
// Its first argument is a seed, which picks every fourth field and one odd value for each, or `all`, or `large`.
// Any others are the kinds to keep to.
import { deepEqual, ok } from 'node:assert/strict';
import fc from 'fast-check';
import { harmDoneBy, trespassesOn } from './harm.js';
import { spoilersOf, withMetadata } from './mutations.js';
import { HOME_WORKLOAD, JOBS, SURROUNDINGS } from './samples.js';
import { Stage } from './stage.js';
import { SCHEMAS } from './storing.js';
import { largeValues, oddValues } from './values.js';

const [SEED, ...ONLY] = process.argv.slice(2);
/** By etcd, as it is usually run. */
const MAX_STORED = 1.5 * 2 ** 20;
const SEEDS_FOR_ALL_FIELDS = 4;
const isSampled = !['all', 'large'].includes(SEED);
const valuesFor = SEED === 'large' ? largeValues : oddValues;
const dice = fc.sample(fc.noBias(fc.nat()), { seed: Number(SEED) || 0, numRuns: 2000 });
const rollFor = (index: number) => dice[index % dice.length];

/** A seed tries a field in one of the `states`, and a status in the last, where the job runs. */
function isTurnOf(field: string, index: number, state: number, states: number) {
  const isStatus = field.startsWith('status');
  // No job's owner writes a status.
  if (!isSampled) return SEED === 'all' || !isStatus;
  const isInState = state === (isStatus ? states - 1 : rollFor(index) % states);
  // The first is always taken, as a kind may have fewer fields than that.
  return isInState && (index === 1 || (index + Number(SEED)) % SEEDS_FOR_ALL_FIELDS === 0);
}

/** `starts` are the states to spoil it in. Gives each distinct fault, with its first cause. */
function walk(starts: { stage: Stage; object: object; isEdit: boolean }[]) {
  const faults = new Map<string, string>();
  const tally = { tried: 0, withPods: 0, calls: 0, slowest: { ms: 0, cause: '' } };
  for (const [state, { stage, object, isEdit }] of starts.entries()) {
    let index = 0;
    for (const [field, values, spoil] of spoilersOf(object, valuesFor)) {
      index++;
      if (!isTurnOf(field, index, state, starts.length)) continue;
      const first = (rollFor(index) >> 8) % values.length;
      for (const value of [...values.slice(first), ...values.slice(0, first)]) {
        if (JSON.stringify(value)?.length > MAX_STORED) continue;
        const before = process.cpuUsage();
        const harm = harmDoneBy(stage, spoil(value), isEdit ? object : undefined);
        if (!harm) continue;
        const ms = Math.round(process.cpuUsage(before).user / 1000);
        const cause = `${field} = ${JSON.stringify(value)?.slice(0, 80)}`;
        if (ms > tally.slowest.ms) tally.slowest = { ms, cause };
        tally.tried++;
        tally.withPods += Number(harm.plansPods);
        tally.calls += harm.calls;
        for (const fault of harm.faults) if (!faults.has(fault)) faults.set(fault, cause);
        if (isSampled) break;
      }
    }
  }
  return { ...tally, faults: [...faults].map(([fault, cause]) => `${cause}: ${fault}`) };
}

const empty = new Stage();
for (const object of SURROUNDINGS) empty.put(object);
empty.settle();

function running(sample) {
  const stage = empty.fork();
  const { object, errors } = stage.admit(stage.put(sample));
  deepEqual(errors, []);
  stage.put(object);
  // Long enough for a schedule to come due.
  stage.now += 61_000;
  stage.settle();
  const isRunning = stage
    .all(sample.kind === 'RayCronJob' ? 'RayJob' : 'Workload')
    .some(({ status }) => status?.admission ?? status?.jobStatus);
  ok(isRunning, `the sample ${sample.kind} does not start`);
  deepEqual(trespassesOn(stage), []);
  return stage;
}

function startsFor(kind: string) {
  if (kind === 'RayCluster of a RayJob') {
    const stage = running(JOBS.RayJob);
    return [{ stage, object: stage.all('RayCluster')[0], isEdit: true }];
  }
  const sample = JOBS[kind];
  const stage = running(sample ?? HOME_WORKLOAD);
  if (!sample) stage.put(withMetadata(HOME_WORKLOAD, { name: 'next' }));
  const edit = { stage, object: stage.all(sample?.kind ?? kind)[0], isEdit: true };
  if (!sample) return [edit];
  // Outside a queue, nothing keeps a new job from its Pods.
  const fresh = [sample, withMetadata(sample, { labels: {} })];
  return [
    ...fresh.map((one) => ({ stage: empty, object: empty.fork().put(one), isEdit: false })),
    edit,
  ];
}

const KINDS = [...SCHEMAS.keys(), 'Job', 'RayCluster of a RayJob'];
for (const kind of ONLY.length > 0 ? ONLY : KINDS) {
  console.log(JSON.stringify({ kind, ...walk(startsFor(kind)) }));
}
