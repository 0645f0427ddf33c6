// Spoils each field of each kind in turn, and runs every admission rule, index and decision on it.
// It needs no cluster. HEADWAY_INPUT_SEED picks the fields and the values: see walk.ts.
import { fileURLToPath } from 'node:url';
import { beforeAll, expect, test } from '@jest/globals';
import { bundle } from '../../tools/build/load.mjs';
import { run } from '../harness/run.js';
import { SCHEMAS } from './storing.js';

const SEED = process.env['HEADWAY_INPUT_SEED'] ?? '1';
const TIMEOUT_MS = Number(SEED) ? 600_000 : 7_200_000;
const A_RAYJOBS_CLUSTER = 'RayCluster of a RayJob';

let results;
beforeAll(async () => {
  // A process of its own has a heap that can be capped, and can be ended in the midst of a loop.
  const script = fileURLToPath(await bundle('e2e/input/walk.ts'));
  const flags = ['--max-old-space-size=256', '--min-semi-space-size=32'];
  const output = await run(process.execPath, [...flags, script, SEED], {
    timeout: TIMEOUT_MS,
  });
  const lines = output.trim().split('\n');
  results = new Map(lines.map((line) => JSON.parse(line)).map((one) => [one.kind, one]));
  if (!Number(SEED)) console.log(lines.join('\n'));
}, TIMEOUT_MS);

test.each([...SCHEMAS.keys(), 'Job', A_RAYJOBS_CLUSTER])('no field of a %s does harm', (kind) => {
  expect(results.get(kind).faults).toEqual([]);
  expect(results.get(kind).tried).toBeGreaterThan(0);
});

test('dashboards were asked for, so their addresses were checked', () => {
  for (const kind of ['RayJob', A_RAYJOBS_CLUSTER])
    expect(results.get(kind).calls).toBeGreaterThan(100);
  expect(results.get('RayService').calls).toBeGreaterThan(50);
});

test.each(['JobSet', 'RayCluster', 'RayJob', 'RayService', 'PyTorchJob', 'MPIJob', 'MPIJobV2'])(
  'a bad %s got as far as its Pods, so their manifests were checked',
  (kind) => expect(results.get(kind).withPods).toBeGreaterThan(5),
);
