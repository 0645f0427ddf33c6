import { expect, test } from '@jest/globals';
import { borrowedResources } from './borrowing.js';

const podSet = { flavors: { cpu: 'any' }, resourceUsage: { cpu: '1500m' } };
const workload = { status: { admission: { podSetAssignments: [podSet, podSet] } } };
const cpu = (fields) => [{ name: 'any', resources: [{ name: 'cpu', ...fields }] }];

test.each([
  [3, '0', []],
  [2, '0', ['cpu']],
  [3, '500m', ['cpu']],
])('3 CPUs, of a quota of %d with %s borrowed, borrow %j', (nominalQuota, borrowed, expected) => {
  const spec = { resourceGroups: [{ flavors: cpu({ nominalQuota }) }] };
  const status = { flavorsReservation: cpu({ borrowed }) };
  expect(borrowedResources(workload, { spec, status })).toEqual(expected);
});
