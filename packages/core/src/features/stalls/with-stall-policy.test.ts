import { expect, test } from '@jest/globals';
import { waiting } from '../../decision/outcome.js';
import { create } from '../../decision/plan.js';
import { publishedWaits, withNote } from '../../decision/wait-annotation.js';
import { Job, Pod } from '../../objects/built-in-kinds.js';
import { viewOf } from '../../offline/view-of.js';
import { withStallPolicy } from './with-stall-policy.js';

const SINCE = '2030-01-01T00:00:00Z';
const CAUSE = 'No Node fits.';
const NOTE = 'Stall policy: it will be suspended at 2030-01-01T00:30:00Z.';
const POD = { metadata: { namespace: 'n', name: 'p' }, spec: { containers: [] } };

function decide({ shown, record, tolerates }, own, options) {
  const annotations = {
    'waiting.headway.dev/test': shown && JSON.stringify({ since: SINCE, uid: 'u', ...shown }),
    'stall.headway.dev/record': record && JSON.stringify({ version: 1, uid: 'u', ...record }),
  };
  const job = { kind: 'Job', metadata: { namespace: 'n', name: 'j', uid: 'u', annotations } };
  const controller = {
    kind: Job,
    decide: own,
    job: () => ({ phase: 'running', queue: 'q', pods: () => [], suspend: () => [], tolerates }),
  };
  const { controllers } = withStallPolicy({
    name: 'test',
    build: () => ({ controllers: [controller] }),
  }).build({ flags: { 'stall-policy': ['action: Recommended'] } });
  const decision = controllers[0].decide(job, viewOf([], options));
  return { ...decision, shown: withNote(decision.outcome, decision.note).message };
}

const unschedulable = () => ({ outcome: waiting('PodUnschedulable', CAUSE) });
const echo = (job) => ({ outcome: waiting('PodUnschedulable', publishedWaits(job)[0].message) });
const RELEASED = { reason: 'PodUnschedulable', message: `${CAUSE} ${NOTE}` };
const CURRENT = { ...RELEASED, note: NOTE };
const LEADER = { watchedSince: 0 };

test.each([
  ['the leader', RELEASED, unschedulable, LEADER],
  ['the leader, repeating an annotation of release 0.1.0', RELEASED, echo, LEADER],
  [
    'the leader, repeating an outdated note',
    withNote({ ...RELEASED, message: CAUSE }, 'Old.'),
    echo,
    LEADER,
  ],
  [
    'the leader, repeating an outdated note of release 0.1.0',
    { ...RELEASED, message: `${CAUSE} Stall policy: it will be failed.` },
    echo,
    LEADER,
  ],
  [
    'anyone else, from an annotation of release 0.1.0 with an earlier cause',
    { ...RELEASED, message: `No Node is free. ${NOTE}` },
    unschedulable,
    {},
  ],
  ['anyone else', CURRENT, unschedulable, {}],
  ['anyone else, from an annotation of release 0.1.0', RELEASED, unschedulable, {}],
])('the note shows once for %s', (_, shown, own, options) => {
  expect(decide({ shown }, own, options).shown).toBe(`${CAUSE} ${NOTE}`);
});

test('the end of an earlier cause is not taken for a note', () => {
  const shown = { reason: 'PodUnschedulable', message: `${CAUSE} So do 3 other Pods.` };
  expect(decide({ shown }, unschedulable, {}).shown).toBe(CAUSE);
});

test('a failed write is a stall, and shows in the gauges', () => {
  const failedWrite = { reason: 'FailedCreatePod', message: 'over quota' };
  const { note, samples } = decide({ shown: failedWrite }, unschedulable, {
    ...LEADER,
    failedWrite,
  });
  const labels = { kind: 'Job', namespace: 'n', name: 'j', queue: 'q', reason: 'FailedCreatePod' };
  expect(note).toBe('Stall policy: it will be suspended at 2030-01-01T00:15:00Z.');
  expect(samples).toEqual([
    { gauge: 'headway_stalled_job_gpus', labels, value: 0 },
    { gauge: 'headway_stalled_job_seconds', labels, since: Date.parse(SINCE) },
  ]);
});

test('offline, new Pods avoid the same Nodes as under the leader, and no stall is recorded', () => {
  const own = () => ({ ...unschedulable(), writes: [create(Pod, POD)] });
  const stored = { shown: CURRENT, record: { avoid: ['bad'] } };
  const [recorded, ...byLeader] = decide(stored, own, LEADER).writes;
  expect([recorded.verb, JSON.stringify(byLeader)]).toEqual([
    'patch',
    expect.stringContaining('bad'),
  ]);
  expect([...decide(stored, own, {}).writes]).toEqual(byLeader);
});

test('a new leader keeps the stall of a failed write, beside a wait that the job tolerates', () => {
  const shown = { reason: 'FailedCreatePod', message: 'over quota' };
  const record = { stall: { reason: shown.reason, since: Date.parse(SINCE) } };
  const { writes } = decide({ shown, record, tolerates: () => true }, unschedulable, LEADER);
  expect([...writes]).toEqual([]);
});
