import { expect, test } from '@jest/globals';
import { readSchedule, ticksSince } from './schedule.js';

const at = (text) => Date.parse(`${text}Z`);
const NOW = at('2030-01-01T00:00');

function ticks(text, timeZone, last, now) {
  const { due, skipped } = ticksSince(readSchedule(text, timeZone, NOW), at(last), at(now));
  return [due && new Date(due).toISOString().slice(0, 16), skipped];
}

test.each([
  ['*/5 * * * *', 'UTC', '2030-01-01T00:00', '2030-01-01T00:04:59', undefined, 0],
  ['5/15 * * * ?', 'UTC', '2030-01-01T00:05', '2030-01-01T00:20', '2030-01-01T00:20', 0],
  [' @hourly\n', 'UTC', '2030-01-01T00:00', '2030-01-01T03:30', '2030-01-01T03:00', 2],
  [
    '0 9 * jan MON-FRI',
    'Asia/Tokyo',
    '2030-01-04T00:00',
    '2030-01-07T00:00',
    '2030-01-07T00:00',
    0,
  ],
  ['0 0 2 * 5', 'UTC', '2030-01-01T00:00', '2030-01-04T00:00', '2030-01-04T00:00', 1],
  ['@every 90m', 'UTC', '2030-01-01T00:10', '2030-01-01T03:20', '2030-01-01T03:10', 1],
  ['* * * * *', 'UTC', '2020-01-01T00:00', '2030-01-01T12:34:56', '2030-01-01T12:34', 100],
  ['* 3 * * *', 'UTC', '2020-01-01T00:00', '2030-01-01T12:34', '2030-01-01T03:59', 100],
  // The clocks skip 02:30 in March, and pass 01:30 twice in November.
  ['30 2 * * *', 'America/New_York', '2030-03-09T07:30', '2030-03-10T12:00', '2030-03-10T07:30', 0],
  ['30 1 * * *', 'America/New_York', '2030-11-03T05:30', '2030-11-03T12:00', undefined, 0],
])('%j in %s from %s to %s', (text, timeZone, last, now, due, skipped) => {
  expect(ticks(text, timeZone, last, now)).toEqual([due, skipped]);
});

test.each([
  '',
  '* * * *',
  '* * * * * *',
  'H * * * *',
  '0 0 L * *',
  '61 * * * *',
  '0 0 30 2 *',
  'TZ=UTC * * * * *',
  '@every 5s',
  '@every 99999999999999m',
  '@often',
])('the schedule %j is refused', (text) => {
  expect(readSchedule(text, undefined, NOW).field).toBe('spec.schedule');
});

test('an unknown time zone is refused', () => {
  expect(readSchedule('@daily', 'Mars/Olympus', NOW).field).toBe('spec.timeZone');
});
