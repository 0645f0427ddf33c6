import { expect, test } from '@jest/globals';
import { describeFieldErrors } from '../objects/field-errors.js';
import { plainHelp, readFlags, readGates, Takes } from './settings.js';

const FLAGS = {
  isOn: { name: 'on', ...Takes.boolean, default: 'true', field: 'enabled' },
  tries: { name: 'tries', ...Takes.count },
  waitMs: {
    name: 'wait',
    ...Takes.duration({ aboveZero: true, bareSeconds: true }),
    default: '2s',
  },
  kinds: { name: 'kind', ...Takes.someOf('kind', ['a', 'b', 'c']) },
};

function read(settings) {
  const errors = [];
  const values = readFlags(FLAGS, settings, errors);
  return errors.length > 0 ? describeFieldErrors(errors) : values;
}

test.each([
  [{}, { isOn: true, tries: undefined, waitMs: 2000, kinds: undefined }],
  [{ fields: { enabled: false } }, { isOn: false }],
  [{ fields: { enabled: false }, flags: { on: ['True'] } }, { isOn: true }],
  [{ flags: { tries: ['1', '4', ''], wait: ['45'] } }, { tries: 4, waitMs: 45_000 }],
  [{ flags: { kind: ['A,b', 'c'] } }, { kinds: ['a', 'b', 'c'] }],
])('%j gives %j', (settings, values) => expect(read(settings)).toMatchObject(values));

test.each([
  [{ fields: { enabled: 1 } }, 'enabled: must be true or false, not "1"'],
  [{ flags: { tries: ['1.5'] } }, '--tries: must be a whole number above 0'],
  [{ flags: { wait: ['0'] } }, '--wait: must be a duration above 0'],
  [{ flags: { kind: ['a', 'd'] } }, '--kind: must be among a, b, c, not "a,d"'],
])('%j is refused as %s', (settings, words) => expect(read(settings)).toContain(words));

test.each([
  [{ Free: false, Core: true, FarAway: false }, ''],
  [{ Core: false }, 'featureGates.Core: cannot be turned off'],
  [{ FarAway: true }, 'featureGates.FarAway: is not supported'],
  [{ constructor: true }, 'featureGates.constructor: is not a known feature gate'],
])('the gates %j give the errors "%s"', (featureGates, words) => {
  const errors = [];
  const gates = { defaults: { Free: true }, alwaysOn: ['Core'], alwaysOff: ['Far…'] };
  expect(readGates(gates, { featureGates }, errors).Free).toBe(featureGates.Free ?? true);
  expect(describeFieldErrors(errors)).toBe(words);
});

test('help loses its links and code marks', () => {
  expect(plainHelp('See [the `policy`](stalls.md#rules).')).toBe('See the policy.');
});
