import { fileURLToPath } from 'node:url';
import { afterAll, expect, test } from '@jest/globals';
import { cleanUp, headway, root } from './headway.fixture.js';

afterAll(cleanUp);

const CONFIGURATION = fileURLToPath(new URL('kueue-defaults.yaml', import.meta.url));

test("the racks example runs under Kueue's default settings, and its third job says what comes nearest", async () => {
  const flags = ['--racks', '1x2x3', '--pods', 'simulated', '--config', CONFIGURATION];
  const { code, stdout, stderr } = await headway(['run', `${root}/examples/racks.yaml`, ...flags])
    .ended;
  expect({ code, stdout, stderr }).toMatchObject({ code: 0, stdout, stderr });
  expect(stdout).toMatch(
    /needs 16 nvidia.com\/gpu for 2 Pods in one rack; the best, r1, has 8 free[^]*3 of 3 jobs succeeded/,
  );
});
