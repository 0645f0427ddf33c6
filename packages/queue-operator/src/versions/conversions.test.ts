import { expect, test } from '@jest/globals';
import { CONVERSIONS } from './conversions.js';

function converted(kind, direction, object) {
  const draft = JSON.parse(JSON.stringify(object));
  CONVERSIONS.find((conversion) => conversion.kind.kind === kind)[direction](draft);
  return draft;
}

const placed = (topologyAssignment) => ({
  status: {
    admission: { podSetAssignments: [{ name: 'main', topologyAssignment }, { name: 'other' }] },
  },
});
const levels = ['rack', 'host'];
const domains = [
  { values: ['a', 'node-1.x'], count: 2 },
  { values: ['a', 'node-2.x'], count: 2 },
];

test.each([
  ['Workload', {}, {}],
  [
    'Workload',
    {
      spec: {
        priorityClassName: 'high',
        priorityClassSource: 'scheduling.k8s.io/priorityclass',
        podSets: [{ novel: [1] }],
      },
      status: { accumulatedPastExexcutionTimeSeconds: 0 },
    },
    {
      spec: {
        priorityClassRef: { group: 'scheduling.k8s.io', kind: 'PriorityClass', name: 'high' },
        podSets: [{ novel: [1] }],
      },
      status: { accumulatedPastExecutionTimeSeconds: 0 },
    },
  ],
  [
    'Workload',
    placed({ levels, domains }),
    placed({
      levels,
      slices: [
        {
          domainCount: 2,
          valuesPerLevel: [
            { universal: 'a' },
            { individual: { prefix: 'node-', suffix: '.x', roots: ['1', '2'] } },
          ],
          podCounts: { universal: 2 },
        },
      ],
    }),
  ],
  [
    'ClusterQueue',
    { spec: { cohort: 'all', novel: true } },
    { spec: { cohortName: 'all', novel: true } },
  ],
  [
    'LocalQueue',
    { status: { flavorUsage: [{ name: 'a' }] } },
    { status: { flavorsUsage: [{ name: 'a' }] } },
  ],
])('a %s goes both ways: %j', (kind, earlier, stored) => {
  expect(converted(kind, 'upgrade', earlier)).toEqual(stored);
  expect(converted(kind, 'downgrade', stored)).toEqual(earlier);
});

test.each([
  ['Workload', { priorityClassName: 'high', priorityClassSource: '' }, {}],
  ['ClusterQueue', { cohort: '', admissionChecks: [] }, {}],
  [
    'ClusterQueue',
    {
      admissionChecks: ['a'],
      admissionChecksStrategy: {
        admissionChecks: [{ name: 'a', onFlavors: ['x'] }, { name: 'b' }],
      },
    },
    { admissionChecksStrategy: { admissionChecks: [{ name: 'a' }, { name: 'b' }] } },
  ],
  [
    'ClusterQueue',
    { flavorFungibility: { whenCanBorrow: 'Borrow', whenCanPreempt: 'Preempt' } },
    { flavorFungibility: { whenCanBorrow: 'MayStopSearch', whenCanPreempt: 'MayStopSearch' } },
  ],
])('a %s with %j is stored in its one form', (kind, earlier, stored) => {
  expect(converted(kind, 'upgrade', { spec: earlier })).toEqual({ spec: stored });
});

test("Kueue's compact topologyAssignment is spelt out", () => {
  const hosts = { individual: { prefix: 'node-', suffix: '.x', roots: ['1', '2'] } };
  const slice = {
    domainCount: 2,
    valuesPerLevel: [{ universal: 'a' }, hosts],
    podCounts: { universal: 2 },
  };
  expect(converted('Workload', 'downgrade', placed({ levels, slices: [slice] }))).toEqual(
    placed({ levels, domains }),
  );
});

test('two billion domains that have no values are not spelt out', () => {
  const slice = { domainCount: 2e9, valuesPerLevel: [{ universal: 'a' }], podCounts: {} };
  expect(() => converted('Workload', 'downgrade', placed({ levels, slices: [slice] }))).toThrow(
    'no values for its domainCount of 2000000000',
  );
});
