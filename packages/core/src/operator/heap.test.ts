import { execFileSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';
import { buildSync } from 'esbuild';

/** Replaces cached objects one by one, and prints the old generation's growth and the young one's size. */
const CHURN = `
  import { setImmediate } from 'node:timers/promises';
  import { getHeapSpaceStatistics } from 'node:v8';
  import { keepHeapSmall } from './heap.js';
  const space = (name) => getHeapSpaceStatistics().find((one) => one.space_name === name);
  const old = () => space('old_space').space_used_size;
  const cache = Array.from({ length: 50_000 }, (_, index) => new Array(100).fill(index));
  keepHeapSmall();
  const live = old();
  const sizes = [];
  for (let index = 0; index < 700_000; index++) {
    cache[index % cache.length] = new Array(100).fill(index);
    if (index % 1000 === 0) sizes.push(await setImmediate(old()));
  }
  // The median, since V8 now and then starts a collection late.
  const peaks = sizes.filter((size, index) => sizes[index + 1] < size * 0.9).sort((a, b) => a - b);
  const peak = peaks[peaks.length >> 1];
  console.log(JSON.stringify({ growth: peak / live, young: space('new_space').space_size / 2 ** 20 }));`;

function churn(...flags) {
  const stdin = { contents: CHURN, resolveDir: fileURLToPath(new URL('.', import.meta.url)) };
  const { outputFiles } = buildSync({
    stdin,
    bundle: true,
    platform: 'node',
    format: 'esm',
    write: false,
  });
  const input = outputFiles[0].text;
  // Marking beside the program would make the peak depend on the machine's load.
  const node = ['--no-incremental-marking', '--input-type=module', ...flags];
  return JSON.parse(execFileSync(process.execPath, node, { input }));
}

test('garbage is collected once the heap is about twice what is live', () => {
  expect(churn('--max-semi-space-size=1').growth).toBeLessThan(2.5);
});

test("Node's own flag outranks that", () => {
  expect(churn('--max-semi-space-size=1', '--heap_growing_percent=400').growth).toBeGreaterThan(4);
});

test('the young generation stays within 32 MiB, which Node 24 alone would pass', () => {
  expect(churn().young).toBeLessThanOrEqual(32);
});
