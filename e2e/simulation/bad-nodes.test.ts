import { readFileSync } from 'node:fs';
import { expect, test } from '@jest/globals';
import { describeFailure, runSeeds } from '../../tools/simulate/seeds.js';
import { BAD_NODE_MUTATIONS } from './bad-node-mutations.js';

const LONG = 900_000;

test(
  'a bad Node is found within five failures and no healthy one is suspect, whatever else fails',
  async () => {
    const { counts, failures } = await runSeeds({ scenario: 'bad-nodes', count: 36 });
    expect(failures.map(describeFailure)).toEqual([]);
    expect(Object.keys(counts).filter((name) => counts[name] === 0)).toEqual([]);
  },
  LONG,
);

// `npm run simulate -- --scenario bad-nodes --mutations` shows that each is also caught.
test.each(BAD_NODE_MUTATIONS)('"$name" still applies', ({ edits: [{ file, from }] }) => {
  expect(readFileSync(new URL(`../../packages/${file}`, import.meta.url), 'utf8')).toContain(from);
});
