import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { ApiClient } from '@headway-k8s/core/internal';
import { EventRecorder, MAX_ROUTINE_WAITING, routine, warning } from './event-recorder.js';

beforeEach(() => {
  jest.useFakeTimers();
});
afterEach(() => {
  jest.useRealTimers();
});
const pass = (seconds) => jest.advanceTimersByTimeAsync(seconds * 1000);

/** A recorder whose API server answers with each of `codes` in turn, and then with success. */
function start(...codes) {
  const requests = [];
  const send = async ({ method, body }) => {
    requests.push({ method, ...JSON.parse(body) });
    return { status: codes.shift() ?? 200, headers: {}, body: ['{}'] };
  };
  const recorder = new EventRecorder(new ApiClient({ send }));
  const on = (name) =>
    recorder.on({ kind: 'Pod', metadata: { name, namespace: 'a', uid: name } }, 'node');
  return { requests, on };
}

test('5,000 healthy Pods cost a bounded number of writes, and hold up no Warning', async () => {
  const { requests, on } = start();
  for (let pod = 0; pod < 5000; pod++) on(`pod-${pod}`)(routine('Started', 'Started'));
  const troubled = on('troubled');
  troubled(warning('FailedMount', 'no'));
  troubled(routine('Pulled', 'at last'));
  await pass(1);
  expect(requests.map(({ reason }) => reason)).toEqual(
    expect.arrayContaining(['FailedMount', 'Pulled']),
  );
  expect(requests.length).toBeLessThan(120);
  await pass(3600);
  expect(requests).toHaveLength(MAX_ROUTINE_WAITING + 2);
});

test('a repeat updates its Event, which is made again if it has expired', async () => {
  const { requests, on } = start(200, 200, 404);
  const record = on('pod');
  for (let time = 0; time < 3; time++) {
    record(warning('Unhealthy', 'no'));
    await pass(1);
  }
  expect(requests.map(({ method, count }) => `${method} ${count}`)).toEqual([
    'POST 1',
    'PATCH 2',
    'PATCH 3',
    'POST 3',
  ]);
  expect(requests[0].source).toEqual({ component: 'kubelet', host: 'node' });
});

test.each([
  ['an Event is retried through an outage', [503, 404], ['POST', 'PATCH', 'POST']],
  ['a forbidden Event is not retried', [403], ['POST']],
])('%s', async (_, codes, methods) => {
  const { requests, on } = start(...codes);
  on('pod')(warning('Failed', 'no'));
  await pass(60);
  expect(requests.map(({ method }) => method)).toEqual(methods);
});
