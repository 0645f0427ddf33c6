import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { buildSync } from 'esbuild';

/** Replaces cached objects one by one, and prints the old generation's peak over what is live. */
const CHURN = `
  import { getHeapSpaceStatistics } from 'node:v8';
  import { keepHeapSmall } from './heap.ts';
  const old = () => getHeapSpaceStatistics().find((one) => one.space_name === 'old_space').space_used_size;
  const cache = Array.from({ length: 50_000 }, (_, index) => new Array(100).fill(index));
  keepHeapSmall();
  const live = old();
  let peak = 0;
  for (let index = 0; index < 600_000; index++) {
    cache[index % cache.length] = new Array(100).fill(index);
    if (index % 1000 === 0) peak = Math.max(peak, old());
  }
  console.log(peak / live);`;

function growth(...flags) {
  const stdin = { contents: CHURN, resolveDir: fileURLToPath(new URL('.', import.meta.url)) };
  const { outputFiles } = buildSync({ stdin, bundle: true, platform: 'node', write: false });
  const input = outputFiles[0].text;
  // Marking beside the program would make the peak depend on the machine's load.
  const node = ['--no-incremental-marking', '--max-semi-space-size=1', ...flags];
  return Number(execFileSync(process.execPath, node, { input }));
}

test('garbage is collected once the heap is about twice what is live', () => {
  expect(growth()).toBeLessThan(2.5);
});

test("Node's own flag outranks that", () => {
  expect(growth('--heap_growing_percent=400')).toBeGreaterThan(4);
});
