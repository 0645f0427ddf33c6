import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { FIRST_WAIT_MS, LivePlaces, REFRESH_MS } from './live-places.js';

const workload = (name, status = {}) => ({
  metadata: { namespace: 'team', name, uid: name },
  spec: { queueName: 'main' },
  status,
});

let answers, onChange, places;
beforeEach(() => {
  jest.useFakeTimers();
  answers = [];
  onChange = jest.fn();
  const connection = {
    client: { request: () => new Promise((resolve) => answers.push(resolve)) },
    discovery: { kindsIn: () => [{ version: 'v1beta2' }] },
  };
  places = new LivePlaces(connection, onChange);
});
afterEach(() => jest.useRealTimers());

function answer(...names) {
  const items = names.map((name, index) => ({ metadata: { name }, positionInClusterQueue: index }));
  answers.at(-1)({ items });
  return jest.advanceTimersByTimeAsync(0);
}

const placeOf = async (one) => (await places.of([one])).get(one);

async function startSecondInLine() {
  const first = placeOf(workload('a'));
  await answer('other', 'a');
  expect(await first).toBe(2);
  onChange.mockClear();
}

test('many changes share one request, and a move is found with no further change', async () => {
  await startSecondInLine();
  for (let change = 0; change < 5; change++) expect(await placeOf(workload('a'))).toBe(2);
  await jest.advanceTimersByTimeAsync(REFRESH_MS - 1);
  expect(answers).toHaveLength(1);
  await jest.advanceTimersByTimeAsync(1);
  await answer('other', 'a');
  expect(onChange).not.toHaveBeenCalled();
  await jest.advanceTimersByTimeAsync(REFRESH_MS);
  await answer('a');
  expect(onChange).toHaveBeenCalledTimes(1);
  expect(await placeOf(workload('a'))).toBe(1);
});

test('a slow answer holds up only the first list, and briefly', async () => {
  const first = placeOf(workload('a'));
  await jest.advanceTimersByTimeAsync(FIRST_WAIT_MS);
  expect(await first).toBeUndefined();
  await answer('a');
  expect(onChange).toHaveBeenCalledTimes(1);
  await jest.advanceTimersByTimeAsync(10 * REFRESH_MS);
  expect(answers).toHaveLength(2);
  expect(await placeOf(workload('a'))).toBe(1);
});

test('an admitted Workload loses its place at once, and is not asked about', async () => {
  await startSecondInLine();
  const conditions = [{ type: 'QuotaReserved', status: 'True' }];
  expect(await placeOf(workload('a', { admission: {}, conditions }))).toBeUndefined();
  await jest.advanceTimersByTimeAsync(10 * REFRESH_MS);
  expect(answers).toHaveLength(1);
});

test.each([0, REFRESH_MS])('a stop after %d ms leaves no timer', async (ms) => {
  await startSecondInLine();
  await jest.advanceTimersByTimeAsync(ms);
  places.stop();
  await answer('a');
  expect(jest.getTimerCount()).toBe(0);
});
