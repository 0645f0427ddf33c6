import { expect, test } from '@jest/globals';
import { hoursText, inWords, ordinal, percent, roughly, share, withoutUids } from './format.js';

test.each([
  [-5, '0 s'],
  [119_999, '119 s'],
  [120_000, '2 min'],
  [7_199_000, '119 min'],
  [47 * 3_600_000, '47 h'],
  [400 * 86_400_000, '400 d'],
])('%d ms is roughly %s', (ms, text) => expect(roughly(ms)).toBe(text));

test.each([
  ['ImagePullFailed', 'Image pull failed'],
  ['OOMKilled', 'OOM killed'],
  ['CRDNotInstalled', 'CRD not installed'],
  ['WaitingForReplacementPods', 'Waiting for replacement Pods'],
  ['LocalQueueDoesNotExist', 'LocalQueue does not exist'],
  ['AutoscalerServiceAccountNotFound', 'Autoscaler ServiceAccount not found'],
  ['', ''],
])('%s in words is "%s"', (reason, text) => expect(inWords(reason)).toBe(text));

test.each([
  ['nvidia.com/gpu', 34, 24, '34 of 24'],
  ['cpu', 0.25, 2000, '0.25 of 2,000'],
  ['memory', 2 ** 39, 2 ** 41, '0.5 of 2 TiB'],
  ['memory', 3 * 2 ** 30, 0, '3 of 0 GiB'],
  ['memory', 0, undefined, '0 B'],
  ['hugepages-2Mi', 2 ** 21, undefined, '2 MiB'],
])('%s: %d of %d is "%s"', (resource, part, whole, text) =>
  expect(share(resource, part, whole)).toBe(text),
);

test('places, hours and shares', () => {
  expect([1, 2, 3, 11, 22, 1001].map(ordinal)).toEqual([
    '1st',
    '2nd',
    '3rd',
    '11th',
    '22nd',
    '1,001st',
  ]);
  expect([0, 0.004, 12.345, 12_345.6].map(hoursText)).toEqual(['0.00', '0.00', '12.35', '12,346']);
  expect([percent(1, 3), percent(0, 0)]).toEqual(['33%', '0%']);
});

test("a preemption's UIDs are left out", () => {
  expect(withoutUids('For a/b (UID: 1, JobUID: 2) of c (low).')).toBe('For a/b of c (low).');
});
