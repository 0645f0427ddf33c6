import { basename } from 'node:path';
import { fileURLToPath } from 'node:url';

/** Imports a TypeScript module of `e2e/`, by way of a bundle. */
export async function load(module) {
  // Setup installs esbuild, so neither can be imported ahead.
  await import('./setup.mjs');
  const { build } = await import('esbuild');

  const bundle = new URL(`../e2e/dist/${basename(module, '.ts')}.js`, import.meta.url);
  await build({
    entryPoints: [fileURLToPath(new URL(`../e2e/${module}`, import.meta.url))],
    outfile: fileURLToPath(bundle),
    bundle: true,
    platform: 'node',
    format: 'esm',
    conditions: ['@headway-k8s/source'],
    external: ['testcontainers', '@testcontainers/k3s'],
    banner: {
      js: "import { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);\nprocess.noDeprecation = true;",
    },
  });
  return import(bundle.href);
}
