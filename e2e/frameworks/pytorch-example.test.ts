import { afterAll, expect, test } from '@jest/globals';
import { cleanUp, root, start } from '../cli/headway.fixture.js';

afterAll(cleanUp);

test('the PyTorchJob example trains one model on three ranks', async () => {
  const args = ['tools/headway.mjs', 'run', '--pods=process', 'examples/pytorch-job.yaml'];
  const { code, stdout, stderr } = await start(process.execPath, args, { cwd: root }).ended;
  expect({ code, stdout, stderr }).toEqual({ code: 0, stdout, stderr });

  for (const [rank, pod] of ['master-0', 'worker-0/pytorch', 'worker-1/pytorch'].entries()) {
    const says = `regression-${pod} |`;
    expect(stdout).toContain(`${says} rank ${rank} of 3: all-reduce of rank + 1 gives 6\n`);
    expect(stdout).toContain(`${says} weights 2.00 -3.00 5.00\n`);
  }
  const losses = [...stdout.matchAll(/step \d+: loss (\S+)/g)].map(([, loss]) => Number(loss));
  expect(losses).toHaveLength(4);
  expect(losses.at(-1)).toBeLessThan(losses[0] / 1000);
  expect(stdout).toContain('1 of 1 job succeeded');
});
