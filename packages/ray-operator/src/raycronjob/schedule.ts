// When a RayCronJob is due.
import { parseDuration, type FieldError } from '@headway-k8s/core';
import { CronExpressionParser } from 'cron-parser';
import { plainExpression } from './cron-fields.js';

interface CronSchedule {
  /** The first tick after this time. */
  after(time: number): number;
}

const DESCRIPTORS = new Map([
  ['@yearly', '0 0 1 1 *'],
  ['@annually', '0 0 1 1 *'],
  ['@monthly', '0 0 1 * *'],
  ['@weekly', '0 0 * * 0'],
  ['@daily', '0 0 * * *'],
  ['@midnight', '0 0 * * *'],
  ['@hourly', '0 * * * *'],
]);
const MINUTE_MS = 60_000;
const MAX_PERIOD_MS = 100 * 365 * 24 * 60 * MINUTE_MS;
/** Ticks that are counted one by one. A longer gap is jumped. */
export const MAX_COUNTED = 100;

function every(text: string): CronSchedule {
  const period = parseDuration(text) ?? 0;
  // A RayJob is named after its minute.
  if (period < MINUTE_MS) throw new Error('@every needs a duration of at least 1m');
  if (period > MAX_PERIOD_MS) throw new Error('@every needs a duration of at most 100 years');
  return { after: (time) => time + Math.floor(period / 1000) * 1000 };
}

function parse(text: string, tz: string | undefined): CronSchedule {
  if (text.includes('TZ')) throw new Error('put the time zone in spec.timeZone');
  if (text.startsWith('@every ')) return every(text.slice('@every '.length).trim());
  const expression = plainExpression(DESCRIPTORS.get(text) ?? text);
  return {
    after: (currentDate) =>
      CronExpressionParser.parse(expression, { currentDate, tz }).next().getTime(),
  };
}

export function readSchedule(
  text: string,
  timeZone: string | undefined,
  now: number,
): CronSchedule | FieldError {
  try {
    new Intl.DateTimeFormat('en', { timeZone });
  } catch {
    return {
      field: 'spec.timeZone',
      message: `${JSON.stringify(timeZone)} is not an IANA time zone`,
    };
  }
  try {
    const schedule = parse(text.trim(), timeZone);
    schedule.after(now);
    return schedule;
  } catch (error) {
    return {
      field: 'spec.schedule',
      message: `is not a cron schedule: ${(error as Error).message}`,
    };
  }
}

/** The last tick since `last` that has come, how many came before it, and the next. */
export function ticksSince(schedule: CronSchedule, last: number, now: number) {
  let due = undefined as number | undefined;
  let count = 0;
  let next = schedule.after(last);
  for (; next <= now; next = schedule.after(due)) {
    due = next;
    // Halve the gap for as long as a tick is left in the later half.
    if (++count > MAX_COUNTED) {
      const middle = due + Math.floor((now - due) / 2 / MINUTE_MS) * MINUTE_MS;
      if (middle > due && schedule.after(middle) <= now) due = middle;
    }
  }
  return { due, skipped: Math.min(Math.max(0, count - 1), MAX_COUNTED), next };
}
