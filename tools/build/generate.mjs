// Writes the CRDs, charts, plain manifests and generated docs. `--registry` becomes the default of
// the charts' images.
import { spawnSync } from 'node:child_process';
import { fileURLToPath } from 'node:url';
import { parseArgs } from 'node:util';
import { load } from './load.mjs';

const { values } = parseArgs({ options: { registry: { type: 'string' } } });
if (spawnSync('helm', ['version']).status !== 0) {
  console.error('generate: the plain manifests are rendered by helm, which is not on PATH.');
  process.exit(1);
}
const root = fileURLToPath(new URL('../..', import.meta.url));
const { generate } = await load('deploy/src/generate.ts');
await generate(root, 'helm', values.registry);
