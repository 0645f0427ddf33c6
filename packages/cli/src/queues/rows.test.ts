import { expect, test } from '@jest/globals';
import { treeOf } from '@headway-k8s/inspect';
import { plainly } from '../terminal/paint.js';
import { Table } from '../terminal/table.js';
import { bar } from '../terminal/bar.js';
import { rowsOf } from './rows.js';

const gpus = (fields) => [{ name: 'a100', resources: [{ name: 'gpu', ...fields }] }];
const quota = (nominalQuota, limits = {}) => [{ flavors: gpus({ nominalQuota, ...limits }) }];
const statusOf = (total, pendingWorkloads = 0) => ({
  conditions: [{ type: 'Active', status: 'True' }],
  pendingWorkloads,
  admittedWorkloads: Number(total > 0),
  flavorsReservation: gpus({ total }),
});
const cohort = (name, parentName, resourceGroups = undefined) => ({
  metadata: { name },
  spec: { parentName, resourceGroups },
});
const queue = (name, cohortName, resourceGroups, status) => ({
  metadata: { name },
  spec: { cohortName, resourceGroups },
  status,
});
const local = (name, clusterQueue, status) => ({
  metadata: { name, namespace: 'team' },
  spec: { clusterQueue },
  status,
});
const tree = (given) =>
  treeOf({ cohorts: [], clusterQueues: [], localQueues: [], isWhole: true, ...given });
const shown = (given, withNamespaces = false) =>
  `\n${new Table(plainly).format(rowsOf(tree(given), withNamespaces))}`;
const outline = (nodes) =>
  nodes
    .map(({ name, trouble, members }) =>
      [name, trouble && `!${trouble.reason}`, members.length > 0 && `(${outline(members)})`]
        .filter(Boolean)
        .join(''),
    )
    .join(' ');

test('a tree sums its members, and says who borrows', () => {
  const given = {
    cohorts: [cohort('lab', 'org', quota(2))],
    clusterQueues: [
      queue('vision', 'lab', quota(4, { borrowingLimit: 6 }), statusOf(8, 3)),
      queue('prod', 'org', quota(10), statusOf(1, 1)),
      queue('alone', undefined, quota(1), undefined),
    ],
    localQueues: [local('main', 'vision', statusOf(8, 3)), local('idle', 'vision', statusOf(0))],
  };
  expect(shown(given, true)).toBe(`
NAME                            PENDING   ADMITTED   FLAVOR   RESOURCE   USED                 BORROWED   NOTE
Cohort org                      4         2          a100     gpu        9/16   █████░░░░░
├─ Cohort lab                   3         1          a100     gpu        8/6    ██████████+   2
│  └─ ClusterQueue vision       3         1          a100     gpu        8/4    ██████████+   4/6
│     ├─ LocalQueue team/idle   0         0
│     └─ LocalQueue team/main   3         1          a100     gpu        8
└─ ClusterQueue prod            1         1          a100     gpu        1/10   █░░░░░░░░░
ClusterQueue alone              -         -          a100     gpu        0/1    ░░░░░░░░░░               NoStatus: No queue operator has reported on it.
`);
});

test('a cohort borrows what its members will not lend each other', () => {
  const [{ members }] = tree({
    cohorts: [cohort('lab', 'org')],
    clusterQueues: [
      queue('miser', 'lab', quota(10, { lendingLimit: 1 }), statusOf(2)),
      queue('guest', 'lab', quota(0), statusOf(4)),
    ],
  });
  expect(members[0].usage).toMatchObject([{ used: '6', quota: '10', borrowed: '3' }]);
});

test('a queue over a lowered quota borrows nothing if it has no cohort', () => {
  const [{ usage }] = tree({ clusterQueues: [queue('q', undefined, quota(1), statusOf(4))] });
  expect(usage).toEqual([{ flavor: 'a100', resource: 'gpu', used: '4', quota: '1' }]);
});

test.each([
  [
    'a ring of cohorts',
    { cohorts: [cohort('b', 'c'), cohort('c', 'b'), cohort('a', 'c'), cohort('self', 'self')] },
    'b!CohortCycle(c(a)) self!CohortCycle',
  ],
  [
    'a missing ClusterQueue',
    { localQueues: [local('l', 'gone', statusOf(0))] },
    'gone!NotFound(l)',
  ],
  [
    'a ClusterQueue that may not be read',
    { localQueues: [local('l', 'secret', statusOf(0))], isWhole: false },
    'secret!NotVisible(l)',
  ],
  [
    'a LocalQueue that leads nowhere',
    { localQueues: [local('l', undefined, { conditions: [{ type: 'Active', reason: 'Lost' }] })] },
    'l!Lost',
  ],
])('%s is shown', (_, given, expected) => {
  expect(outline(tree(given))).toBe(expected);
});

test('a cohort that is seen in part has no totals', () => {
  const clusterQueues = [queue('q', 'org', quota(4), statusOf(2, 1))];
  const [org] = tree({ clusterQueues, isWhole: false });
  expect([org.pending, org.usage, org.members[0].pending]).toEqual([undefined, [], 1]);
});

test.each([
  [0n, 0n, '░░░░░░░░░░'],
  [1n, 1000n, '█░░░░░░░░░'],
  [999n, 1000n, '█████████░'],
  [5n, 5n, '██████████'],
  [1n, 0n, '██████████+'],
])('%s of %s is %s', (used, all, drawn) => {
  expect(bar(used, all)).toBe(drawn);
});
