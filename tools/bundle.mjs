// Bundles each `src/bin/*.ts` of a package into `dist/bin`. Run it in the package's folder.
import { mkdirSync, readdirSync, renameSync, writeFileSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { build } from 'esbuild';

const directory = resolve(process.argv[2] ?? '.');
const sources = join(directory, 'src/bin');

const { outputFiles } = await build({
  entryPoints: readdirSync(sources)
    .filter((name) => !name.endsWith('.test.ts'))
    .map((name) => join(sources, name)),
  outdir: join(directory, 'dist/bin'),
  bundle: true,
  platform: 'node',
  format: 'esm',
  target: 'node20',
  conditions: ['@headway-k8s/source'],
  // They hold native addons, and only the k3s backend loads them.
  external: ['testcontainers', '@testcontainers/k3s'],
  // Bundled CommonJS dependencies still call `require` for Node's own modules, and one of them
  // for `punycode`, whose deprecation warning is nothing that a user can act on.
  banner: {
    js: "#!/usr/bin/env node\nimport { createRequire as requireFrom } from 'node:module';\nconst require = requireFrom(import.meta.url);\nprocess.noDeprecation ||= true;",
  },
  write: false,
});

// A rename never leaves half a file for a process that starts meanwhile.
for (const { path, contents } of outputFiles) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(`${path}.${process.pid}`, contents, { mode: 0o755 });
  renameSync(`${path}.${process.pid}`, path);
}
