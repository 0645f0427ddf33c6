import { afterAll, expect, test } from '@jest/globals';
import { cleanUp, root, start } from '../cli/headway.fixture.js';

afterAll(cleanUp);

test('the RayJob example runs on two nodes', async () => {
  const args = ['tools/headway.mjs', 'run', '--pods=process', 'examples/ray-job.yaml'];
  const { code, stdout, stderr } = await start(process.execPath, args, { cwd: root }).ended;
  expect({ code, stdout, stderr }).toEqual({ code: 0, stdout, stderr });
  expect(stdout).toContain('| pi is about 3.14, say 2 nodes\n');
  expect(stdout).toContain('1 of 1 job succeeded');
});
