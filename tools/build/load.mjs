import { renameSync } from 'node:fs';
import { fileURLToPath } from 'node:url';

/** Bundles a TypeScript module, named from the root, and gives the bundle's URL. */
export async function bundle(
  module,
  { name = module.replace(/\.ts$/, '').replaceAll('/', '-'), plugins = [] } = {},
) {
  const { build } = await import('esbuild');
  const output = new URL(`../dist/${name}.js`, import.meta.url);
  // Another run may be reading the last one.
  const draft = `${fileURLToPath(output)}.${process.pid}`;
  await build({
    entryPoints: [fileURLToPath(new URL(`../../${module}`, import.meta.url))],
    outfile: draft,
    bundle: true,
    platform: 'node',
    format: 'esm',
    conditions: ['@headway-k8s/source'],
    external: ['testcontainers', '@testcontainers/k3s', 'playwright-core'],
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);\nprocess.noDeprecation = true;",
    },
    plugins,
  });
  renameSync(draft, output);
  return output;
}

/** Imports such a module. */
export async function load(module) {
  // Setup installs esbuild, so neither can be imported ahead.
  await import('../setup.mjs');
  return import((await bundle(module)).href);
}
