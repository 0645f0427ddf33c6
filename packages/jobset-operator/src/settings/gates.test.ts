import { expect, test } from '@jest/globals';
import { readSettings } from './gates.js';

test.each([
  [{}, { InPlaceRestart: false, RestartJob: true }, []],
  [{}, { InPlaceRestart: true }, ['featureGates.InPlaceRestart']],
  [{}, { RestartJobs: false }, ['featureGates.RestartJobs']],
  [{ namespace: 'x' }, {}, ['namespace']],
])('fields %j and gates %j are refused at %j', (fields, featureGates, expected) => {
  expect(readSettings({ fields, featureGates }).errors.map(({ field }) => field)).toEqual(expected);
});
