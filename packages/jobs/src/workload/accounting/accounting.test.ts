import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { advance, emptyAccount } from './account.js';
import { recordOf } from './record.js';
import { currentAccount, replay, totalsSince } from './replay.js';
import { gpuTimeOf } from './summary.js';
import { timelineOf } from './timeline.js';

const START = Date.UTC(2030, 0);
const stamp = (second) => new Date(START + second * 1000).toISOString().replace('.000', '');
/** The time that a timestamp is taken to mean. */
const time = (second) => START + second * 1000 + 500;
const condition = (type, second, reason = type) => ({
  type,
  status: 'True',
  reason,
  lastTransitionTime: stamp(second),
});

/** Four Pods of two GPUs each, reserved from second 0. */
const workload = (conditions = [], count = 4) => ({
  metadata: {},
  spec: { podSets: [{ name: 'main', count }] },
  status: {
    conditions: [condition('QuotaReserved', 0), ...conditions],
    admission: {
      clusterQueue: 'lab',
      podSetAssignments: [
        {
          name: 'main',
          count: 4,
          flavors: { 'amd.com/gpu': 'mi300' },
          resourceUsage: { 'amd.com/gpu': '8' },
        },
      ],
    },
  },
});

function pod(uid, { created = 0, ready = created, ended = undefined, phase = 'Failed' } = {}) {
  const terminated = ended !== undefined && { startedAt: stamp(ready), finishedAt: stamp(ended) };
  return {
    metadata: {
      uid,
      creationTimestamp: stamp(created),
      labels: { 'kueue.x-k8s.io/podset': 'main' },
    },
    spec: { containers: [{ name: 'main' }] },
    status: terminated
      ? { phase, containerStatuses: [{ name: 'main', restartCount: 0, state: { terminated } }] }
      : { phase: 'Running', conditions: [condition('Ready', ready)] },
  };
}

const totalsAt = (second, subject) =>
  gpuTimeOf(
    currentAccount(timelineOf({ workload: workload(), ...subject }), undefined, time(second)),
  );

test.each([
  [
    'a Pod starts, and three never come',
    { pods: [pod('a', { created: 10, ready: 30 })] },
    { starting: 40, running: 140, noPod: 620 },
  ],
  [
    'one Pod fails, and one succeeds',
    { pods: [pod('a', { ended: 40 }), pod('b', { ended: 50, phase: 'Succeeded' })] },
    { running: 180, lostToFailure: 80 },
  ],
  [
    'it is preempted',
    { workload: workload([condition('Evicted', 60, 'Preempted')]), pods: [pod('a')] },
    { running: 120, stopping: 320, lostToPreemption: 120 },
  ],
  [
    'its owner suspends it',
    { workload: workload([condition('Evicted', 60, 'Deactivated')]), pods: [pod('a')] },
    { stopping: 320, lostToFailure: 0, lostToPreemption: 0 },
  ],
  [
    'it finishes',
    { workload: workload([condition('Finished', 50, 'Failed')]), pods: [pod('a')] },
    { reserved: 400, lostToFailure: 100 },
  ],
  ['its count is lowered in the spec', { workload: workload([], 1), pods: [] }, { reserved: 800 }],
  [
    'it has more Pods than its grant',
    { pods: [...'abcdef'].map((uid) => pod(uid)) },
    { reserved: 800, running: 800 },
  ],
])('in 100 s, when %s', (_, subject, totals) => {
  expect(totalsAt(100, subject)).toMatchObject(totals);
});

test.each([
  [false, 100],
  [true, 0],
])(
  'a Pod that is deleted and followed by another is lost unless the job is elastic (%s)',
  (isElastic, lostToFailure) => {
    const steps = [
      [0, [pod('a')]],
      [50, []],
      [60, [pod('b')]],
    ];
    const account = steps.reduce(
      (before, [second, pods]) =>
        advance(
          before,
          { ...timelineOf({ workload: workload(), pods }).at(), isElastic },
          time(second),
        ),
      emptyAccount(time(0)),
    );
    expect(gpuTimeOf(account)).toMatchObject({ running: 100, lostToFailure });
  },
);

test('the states add up, losses are part of the run time, and a restart changes no total', () => {
  const second = fc.nat(300);
  const life = fc.tuple(
    second,
    second,
    fc.option(second, { nil: undefined }),
    fc.constantFrom('Failed', 'Succeeded'),
  );
  fc.assert(
    fc.property(
      fc.array(life, { maxLength: 4 }),
      fc.nat(1000),
      fc.nat(1000),
      (lives, stored, cut) => {
        const pods = lives
          .map(([created, start, run, phase], index) =>
            pod(String(index), {
              created,
              ready: created + start,
              ended: run && created + start + run,
              phase,
            }),
          )
          .filter((_, index) => lives[index][2] !== 0);
        const timeline = timelineOf({ workload: workload(), pods });
        const whole = gpuTimeOf(currentAccount(timeline, undefined, time(1000)));
        expect(whole.running + whole.starting + whole.noPod).toBeCloseTo(8000);
        expect(whole.lostToFailure).toBeLessThanOrEqual(whole.running);

        const record = recordOf(replay(timeline, undefined, time(stored)));
        expect(gpuTimeOf(currentAccount(timeline, record, time(1000)))).toEqual(whole);
        const before = gpuTimeOf(replay(timeline, undefined, time(cut)));
        const after = gpuTimeOf(totalsSince(time(cut), timeline, record, time(1000)));
        for (const field of Object.keys(whole))
          expect(before[field] + after[field]).toBeCloseTo(whole[field]);
      },
    ),
    { seed: 1, numRuns: 200 },
  );
});
