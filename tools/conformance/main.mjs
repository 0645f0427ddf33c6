// Plays upstream's sample manifests against our operators.
import { resolve } from 'node:path';
import { parseArgs } from 'node:util';
import { load } from '../build/load.mjs';

const options = { field: { type: 'string' }, match: { type: 'string' } };
const { values, positionals } = parseArgs({ options, allowPositionals: true, strict: false });
const [folder, operator, ...rest] = positionals;
const isKnown = ([name, value]) => name in options && typeof value === 'string';
if (!folder || rest.length > 0 || !Object.entries(values).every(isKnown)) {
  console.error(
    'usage: npm run conformance -- <folder with samples/ and crds/> [operator] [--field=<folder>] [--match=<text>]',
  );
  process.exit(2);
}

const given = (path) => path && resolve(process.env.INIT_CWD ?? '.', path);
const { run } = await load('tools/conformance/run.ts');
process.exitCode = await run(given(folder), { ...values, operator, field: given(values.field) });
