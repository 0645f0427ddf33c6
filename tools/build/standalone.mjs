// Builds `headway` as one executable for this platform, from the Node that runs this, and packs it
// as Krew expects. Run `npm run setup` first. Usage: standalone.mjs [FOLDER]
import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { copyFileSync, mkdirSync, mkdtempSync, readdirSync, readFileSync } from 'node:fs';
import { chmodSync, existsSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join, relative, resolve } from 'node:path';
import { fileURLToPath } from 'node:url';
import { inject } from 'postject';

const here = (path) => fileURLToPath(new URL(path, import.meta.url));
const dist = here('../../packages/cli/dist');
const out = resolve(process.argv[2] ?? join(dist, 'standalone'));
const work = mkdtempSync(join(tmpdir(), 'headway-standalone-'));
const inWork = (name) => join(work, name);
const run = (program, ...args) => execFileSync(program, args, { stdio: ['ignore', 2, 2] });

const nodeLicense = ['../LICENSE', '../share/doc/nodejs/LICENSE']
  .map((path) => join(dirname(process.execPath), path))
  .find(existsSync);
if (!nodeLicense)
  throw new Error("the archive must carry Node's licence: use a Node from nodejs.org");

const files = ['bin', 'page']
  .flatMap((name) => readdirSync(join(dist, name), { recursive: true, withFileTypes: true }))
  .filter((entry) => entry.isFile())
  .map((entry) => relative(dist, join(entry.parentPath, entry.name)))
  .sort();
const hash = createHash('sha256');
for (const file of files) hash.update(file).update(readFileSync(join(dist, file)));
writeFileSync(inWork('index'), JSON.stringify({ digest: hash.digest('hex').slice(0, 16), files }));

const assets = Object.fromEntries(files.map((file) => [file, join(dist, file)]));
const settings = {
  main: here('standalone-main.cjs'),
  output: inWork('blob'),
  disableExperimentalSEAWarning: true,
  assets: { ...assets, index: inWork('index') },
};
writeFileSync(inWork('sea.json'), JSON.stringify(settings));
run(process.execPath, '--experimental-sea-config', inWork('sea.json'));

const binary = inWork('headway');
const isMac = process.platform === 'darwin';
copyFileSync(process.execPath, binary);
chmodSync(binary, 0o755);
if (isMac) run('codesign', '--remove-signature', binary);
await inject(binary, 'NODE_SEA_BLOB', readFileSync(inWork('blob')), {
  sentinelFuse: 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2',
  machoSegmentName: 'NODE_SEA',
});
if (isMac) run('codesign', '--sign', '-', binary);

const notices = [
  join(dist, 'bin/THIRD-PARTY-NOTICES.txt'),
  join(dist, 'page/THIRD-PARTY-NOTICES.txt'),
  nodeLicense,
];
writeFileSync(
  inWork('THIRD-PARTY-NOTICES.txt'),
  notices.map((file) => readFileSync(file)).join('\n'),
);
copyFileSync(here('../../LICENSE'), inWork('LICENSE'));
mkdirSync(out, { recursive: true });
const arch = process.arch === 'x64' ? 'amd64' : process.arch;
const archive = join(out, `headway-${process.platform}-${arch}.tar.gz`);
run('tar', '-czf', archive, '-C', work, 'headway', 'LICENSE', 'THIRD-PARTY-NOTICES.txt');
rmSync(work, { recursive: true });
console.log(archive);
