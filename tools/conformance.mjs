// Plays upstream's sample manifests against our operators: `npm run conformance -- <folder> [operator]`.
import { resolve } from 'node:path';
import { fileURLToPath } from 'node:url';

const [folder, operator, ...rest] = process.argv.slice(2);
if (!folder || folder.startsWith('-') || rest.length > 0) {
  console.error('usage: npm run conformance -- <folder with samples/ and crds/> [operator]');
  process.exit(2);
}

// Setup installs esbuild, so neither can be imported ahead.
await import('./setup.mjs');
const { build } = await import('esbuild');

const bundle = new URL('../e2e/dist/conformance.js', import.meta.url);
await build({
  entryPoints: [fileURLToPath(new URL('../e2e/conformance/run.ts', import.meta.url))],
  outfile: fileURLToPath(bundle),
  bundle: true,
  platform: 'node',
  format: 'esm',
  conditions: ['@headway-k8s/source'],
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);\nprocess.noDeprecation = true;",
  },
});

const { run } = await import(bundle.href);
process.exitCode = await run(resolve(process.env.INIT_CWD ?? '.', folder), operator);
