// Bundles each `src/bin/*.ts` of a package into `dist/bin`. Run it in the package's folder.
import { mkdirSync, readdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { build } from 'esbuild';
import { asOneByteText, slimming } from './slim.mjs';
import { librariesOf, noticesOf, sbomOf } from './third-party.mjs';

const directory = resolve(process.argv[2] ?? '.');
const manifest = JSON.parse(readFileSync(join(directory, 'package.json'), 'utf8'));
const outdir = join(directory, 'dist/bin');

const programsOf = (folder) =>
  readdirSync(join(folder, 'src/bin'))
    .filter((name) => !name.endsWith('.test.ts'))
    .map((name) => join(folder, 'src/bin', name));

// A program that holds `cluster` is installed without that package, so it takes along the
// supervisor that `cluster` starts, and looks for it in its own folder.
const holdsCluster = '@headway-k8s/cluster' in (manifest.devDependencies ?? {});
const folders = holdsCluster ? [directory, join(directory, '../cluster')] : [directory];
const withOwnSupervisor = (code) =>
  code.replaceAll('"@headway-k8s/cluster/supervisor"', '"./supervisor.js"');

const { outputFiles, metafile } = await build({
  entryPoints: folders.flatMap(programsOf),
  entryNames: '[name]',
  outdir,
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
  plugins: slimming,
  metafile: true,
  write: false,
});

// A rename never leaves half a file for a process that starts meanwhile.
function write(path, text, mode) {
  writeFileSync(`${path}.${process.pid}`, text, { mode });
  renameSync(`${path}.${process.pid}`, path);
}

const libraries = librariesOf(
  Object.values(metafile.outputs)
    .flatMap(({ inputs }) => Object.entries(inputs))
    .flatMap(([path, { bytesInOutput }]) => (bytesInOutput > 0 ? path : [])),
);
mkdirSync(outdir, { recursive: true });
write(join(outdir, 'THIRD-PARTY-NOTICES.txt'), noticesOf(libraries), 0o644);
write(join(outdir, 'sbom.cdx.json'), sbomOf(manifest, libraries), 0o644);
for (const { path, text } of outputFiles)
  write(path, asOneByteText(withOwnSupervisor(text)), 0o755);
