import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { Screen } from '../terminal/screen.js';
import { follow } from './follow.js';

beforeEach(() => {
  jest.useFakeTimers();
});
afterEach(() => {
  jest.useRealTimers();
});
const pass = (seconds) => jest.advanceTimersByTimeAsync(seconds * 1000);
const completed = { conditions: [{ type: 'Completed', status: 'True' }] };

/** Follows one JobSet into a pipe. The test changes what the observer sees. */
function following(fields = {}) {
  const job = {
    apiVersion: 'jobset.x-k8s.io/v1alpha2',
    kind: 'JobSet',
    metadata: { name: 'j', uid: 'u' },
    ...fields,
  };
  const observed = { job, isGone: false, pods: [], warnings: [] };
  const observer = {
    takeChanges: () => false,
    observedJobs: () => [observed],
    confirm: async () => undefined,
  };
  const lines = [];
  const screen = new Screen({ write: (line) => lines.push(line.trimEnd()) });
  const logs = { update: () => undefined };
  const succeeded = follow({
    jobs: [{ job }],
    observer,
    logs,
    screen,
    signal: new AbortController().signal,
  });
  return { observed, observer, lines, succeeded };
}

test('a job that nobody attends to is mentioned every 15 s', async () => {
  const { lines } = following();
  await pass(31);
  const words = 'JobSet j: no controller has reported on it yet; is its operator running?';
  expect(lines).toEqual([`0:15  ${words}`, `0:30  ${words}`]);
});

test('a lost connection is said, repeated and taken back', async () => {
  const { observer, lines } = following();
  observer.trouble = 'cannot watch jobsets';
  await pass(20);
  observer.trouble = undefined;
  await pass(2);
  expect(lines.map((line) => line.slice(6))).toEqual([
    'cannot watch jobsets',
    'cannot watch jobsets; still trying',
    'In touch with the cluster again.',
  ]);
});

test('a long TTL is not waited for, and a short one not for ever', async () => {
  const long = following({ spec: { ttlSecondsAfterFinished: 3600 }, status: completed });
  const short = following({ spec: { ttlSecondsAfterFinished: 5 }, status: completed });
  await pass(1);
  expect(await long.succeeded).toBe(1);
  await pass(60);
  expect(await short.succeeded).toBe(1);
  expect(short.lines.at(-1)).toMatch(/^0:5\d .*still there long after its TTL/);
});

test('the same trouble on a thousand Pods takes four lines', async () => {
  const { observed, lines } = following();
  observed.warnings = Array.from({ length: 1000 }, (_, index) => ({
    involvedObject: { kind: 'Pod', name: `p${index}` },
    reason: 'FailedScheduling',
    message: 'no room',
  }));
  await pass(5);
  expect(lines).toHaveLength(4);
  expect(lines[0]).toContain('JobSet j: Pod p0: FailedScheduling: no room');
});
