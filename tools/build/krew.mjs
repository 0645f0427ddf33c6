// Prints the Krew manifest of the archives that standalone.mjs has made.
// Usage: krew.mjs FOLDER https://github.com/OWNER/REPOSITORY
import { createHash } from 'node:crypto';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

const [folder, homepage] = process.argv.slice(2);
const manifest = new URL('../../packages/cli/package.json', import.meta.url);
const { version } = JSON.parse(readFileSync(manifest, 'utf8'));
const downloads = `${homepage}/releases/download/${encodeURIComponent(`cli@${version}`)}`;

const platforms = (homepage ? readdirSync(folder).sort() : []).flatMap((file) => {
  const [, os, arch] = /^headway-(\w+)-(\w+)\.tar\.gz$/.exec(file) ?? [];
  if (!os) return [];
  const sha256 = createHash('sha256')
    .update(readFileSync(join(folder, file)))
    .digest('hex');
  return {
    selector: { matchLabels: { os, arch } },
    uri: `${downloads}/${file}`,
    sha256,
    bin: 'headway',
  };
});
if (platforms.length === 0) {
  console.error(
    'krew: give a folder that has headway-OS-ARCH.tar.gz, and the URL of the repository.',
  );
  process.exit(1);
}

const plugin = {
  apiVersion: 'krew.googlecontainertools.github.com/v1alpha2',
  kind: 'Plugin',
  metadata: { name: 'headway' },
  spec: {
    version: `v${version}`,
    homepage,
    shortDescription: 'Say why a batch ML job waits, and what to do',
    description:
      'Lists Ray, JobSet, Kubeflow and queued jobs, follows a wait to its cause,\nand shows logs, quota and GPU-hours.\n',
    platforms,
  },
};
// JSON is YAML, so this needs no dependency to be installed.
console.log(JSON.stringify(plugin, null, 2));
