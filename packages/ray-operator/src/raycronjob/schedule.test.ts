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

// 2030 begins on a Tuesday. The ticks are those of robfig/cron v3.0.1, which KubeRay uses.
test.each([
  ['0 8-12,12-17 * * *', '01-01T08:00', '01-01T09:00'],
  ['*/15,30 * * * *', '01-01T00:15', '01-01T00:30'],
  ['5,,5, * * * *', '01-01T00:05', '01-01T01:05'],
  ['+5 0 * * *', '01-01T00:05', '01-02T00:05'],
  ['0 0 */1 * 1', '01-07T00:00', '01-14T00:00'],
  ['0 0 3,* * 1', '01-07T00:00', '01-14T00:00'],
  ['0 0 5 * ?/1', '01-05T00:00', '02-05T00:00'],
  ['0 0 */2 * 3', '01-02T00:00', '01-03T00:00'],
  ['0 0 1-31 * 1', '01-02T00:00', '01-03T00:00'],
  ['0 0 5 * 0-6', '01-02T00:00', '01-03T00:00'],
  ['0 0 * * fri/2', '01-04T00:00', '01-11T00:00'],
  ['0 0 30 2 mon', '02-04T00:00', '02-11T00:00'],
])('%j ticks at %s and %s', (text, first, second) => {
  const { after } = readSchedule(text, 'UTC', NOW);
  expect([after(NOW), after(after(NOW))]).toEqual([at(`2030-${first}`), at(`2030-${second}`)]);
});

test('7 is Sunday too', () => {
  expect(readSchedule('0 0 * * 0,7', 'UTC', NOW).after(NOW)).toBe(at('2030-01-06T00:00'));
});

test.each([
  '',
  '* * * *',
  '* * * * * *',
  'H * * * *',
  '0 0 L * *',
  '61 * * * *',
  '5-1 * * * *',
  '*/0 * * * *',
  '1-2-3 * * * *',
  ', * * * *',
  '0 0 * mon *',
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
