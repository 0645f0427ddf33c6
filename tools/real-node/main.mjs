// npm run test:node -- [--real-bases] [--shell] [charts] [suite] [troubles] [causes]
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { load } from '../build/load.mjs';

/** The process namespace takes QEMU and the control plane with it, however this process ends. */
const ISOLATE = [
  ...['--pdeathsig', 'KILL', 'unshare', '--net', '--pid', '--fork', '--kill-child'],
  '--mount-proc',
];

async function main() {
  const options = { 'real-bases': { type: 'boolean' }, shell: { type: 'boolean' } };
  const { values, positionals } = parseArgs({ options, allowPositionals: true });
  if (process.platform !== 'linux' || process.arch !== 'x64' || process.getuid() !== 0) {
    throw new Error('The real Node needs Linux on x64, and root.');
  }
  const { build, runOnNode, PARTS, PARTS_WITH_IMAGES } = await load('tools/real-node/run.ts');
  const unknown = positionals.find((part) => !Object.hasOwn(PARTS, part));
  if (unknown) throw new Error(`The parts are ${Object.keys(PARTS).join(', ')}, not "${unknown}".`);

  const parts = positionals.length > 0 ? positionals : Object.keys(PARTS);
  if (!process.env.HEADWAY_TEST_NODE_ISOLATED) {
    await build(fileURLToPath(new URL('../..', import.meta.url)), {
      realBases: values['real-bases'],
      operators: parts.some((part) => PARTS_WITH_IMAGES.includes(part)),
    });
    const env = { ...process.env, HEADWAY_TEST_NODE_ISOLATED: 'true' };
    return spawnSync('setpriv', [...ISOLATE, ...process.argv], { env, stdio: 'inherit' }).status;
  }
  const tests = parts.map((part) => [part, ['npm', 'run', '-s', 'jest', '--', ...PARTS[part]]]);
  const failed = await runOnNode(values.shell ? { shell: ['bash'] } : Object.fromEntries(tests));
  if (failed.length > 0) throw new Error(`Failed: ${failed.join(', ')}`);
  return 0;
}

try {
  process.exit((await main()) ?? 1);
} catch (error) {
  console.error(`headway: ${error.message}`);
  process.exit(1);
}
