import { expect, test } from '@jest/globals';
import { ProgressReporter } from './progress-reporter.js';

const wait = { reason: 'NameTaken', message: 'Job j-0 is not ours.' };
const eventOf = (said, uid = 'u') => ({ involvedObject: { kind: 'Pod', name: 'p', uid }, ...said });

function observed({ waits = {}, warnings = [], conditions = undefined, status = {} }) {
  const annotations = Object.fromEntries(
    Object.entries(waits).map(([operator, said]) => [
      `waiting.headway.dev/${operator}`,
      JSON.stringify({ ...said, since: '2030-01-01T00:00:00Z', uid: 'u' }),
    ]),
  );
  const metadata = { name: 'j', uid: 'u', annotations };
  return {
    job: { apiVersion: 'jobset.x-k8s.io/v1alpha2', kind: 'JobSet', metadata, status },
    workload: conditions && { spec: { queueName: 'main' }, status: { conditions } },
    isGone: false,
    pods: [],
    warnings,
  };
}

/** One step a second, and then the last again for a while. */
function told(...steps) {
  const lines = [];
  const reporter = new ProgressReporter((text) => lines.push(text));
  [...steps, ...Array(9).fill(steps.at(-1))].forEach((step, index) =>
    reporter.tell(observed(step), index * 1000),
  );
  return lines;
}

const annotated = { waits: { jobset: wait } };
const announced = { warnings: [eventOf(wait)] };
const both = { ...annotated, ...announced };

test.each([
  ['together', [both]],
  ['the annotation first', [annotated, both]],
  ['the Event first', [announced, both]],
  ['and the Event outlives it', [both, announced]],
])('a wait is told once when its annotation and its Event come %s', (_, steps) => {
  expect(told(...steps)).toEqual([
    'waiting, says the jobset operator: NameTaken: Job j-0 is not ours.',
  ]);
});

test('an Event still carries a wait whose annotation cannot be written', () => {
  expect(told(announced)).toEqual(['NameTaken: Job j-0 is not ours.']);
});

test("a job's Event is not held past its end, nor a Pod's at all", () => {
  const lines = [];
  const reporter = new ProgressReporter((text) => lines.push(text));
  reporter.tell(observed({ warnings: [eventOf(wait, 'pod')] }), 0);
  const status = { conditions: [{ type: 'Completed', status: 'True' }] };
  reporter.tell(observed({ ...announced, status }), 0);
  expect(lines).toEqual([
    'Pod p: NameTaken: Job j-0 is not ours.',
    'NameTaken: Job j-0 is not ours.',
    'completed',
  ]);
});

const unreserved = (message) => ({ type: 'QuotaReserved', status: 'False', message });

test.each([
  ['LocalQueueDoesNotExist', 'No such queue.', [unreserved('No such queue.')], 1],
  [
    'Preempted',
    'Preempted for big. Its turn comes.',
    [
      unreserved('Its turn comes.'),
      { type: 'Preempted', status: 'True', message: 'Preempted for big.' },
    ],
    2,
  ],
])(
  "the queue's %s is not told again when it is published",
  (reason, message, conditions, count) => {
    const said = { reason, message };
    const before = told({ conditions });
    expect(before).toHaveLength(count);
    expect(
      told({ conditions }, { conditions, waits: { queue: said }, warnings: [eventOf(said)] }),
    ).toEqual(before);
  },
);

test("a wait of the queue's that the Workload does not show is told", () => {
  const said = { reason: 'WorkloadWriteRefused', message: 'It is refused.' };
  expect(told({ conditions: [unreserved('Its turn comes.')], waits: { queue: said } })).toEqual([
    'waiting in queue main: Its turn comes.',
    'waiting, says the queue operator: WorkloadWriteRefused: It is refused.',
  ]);
});

test('nor is it told late, when the Workload has moved on and the annotation has not', () => {
  const waits = { queue: { reason: 'LocalQueueDoesNotExist', message: 'No such queue.' } };
  const steps = ['No such queue.', 'Its turn comes.'].map((text) => ({
    conditions: [unreserved(text)],
    waits,
  }));
  expect(told(...steps)).toEqual([
    'waiting in queue main: No such queue.',
    'waiting in queue main: Its turn comes.',
  ]);
});
