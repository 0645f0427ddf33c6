import { expect, test } from '@jest/globals';
import { withResources } from './resources.js';

const usage = [
  { resource: 'cpu', used: '1', quota: '8' },
  { resource: 'memory', used: '4Gi', quota: '4Gi' },
  { resource: 'nvidia.com/gpu', used: '0', quota: '8' },
];

test.each([
  [undefined, usage, 'memory nvidia.com/gpu'],
  [undefined, usage.slice(0, 2), 'cpu memory'],
  ['gpu', usage, 'nvidia.com/gpu'],
  ['cpu', usage, 'cpu'],
  ['all', usage, 'cpu memory nvidia.com/gpu'],
])('the choice %s', (choice, given, shown) => {
  const [{ members }] = withResources(
    [{ usage: [], members: [{ usage: given, members: [] }] }],
    choice,
  );
  expect(members[0].usage.map(({ resource }) => resource).join(' ')).toBe(shown);
});
