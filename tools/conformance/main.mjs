// Plays upstream's sample manifests against our operators: `npm run conformance -- <folder> [operator]`.
import { resolve } from 'node:path';
import { load } from '../build/load.mjs';

const [folder, operator, ...rest] = process.argv.slice(2);
if (!folder || folder.startsWith('-') || rest.length > 0) {
  console.error('usage: npm run conformance -- <folder with samples/ and crds/> [operator]');
  process.exit(2);
}

const { run } = await load('tools/conformance/run.ts');
process.exitCode = await run(resolve(process.env.INIT_CWD ?? '.', folder), operator);
