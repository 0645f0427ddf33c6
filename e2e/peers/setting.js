import { existsSync } from 'node:fs';
import { join, resolve } from 'node:path';

/** The folder that a variable names, which must hold these paths. */
function folderIn(variable, holds, paths) {
  const value = process.env[variable];
  if (!value) throw new Error(`Set ${variable} to a folder that holds ${holds}.`);
  const folder = resolve(process.env.INIT_CWD ?? '.', value);
  const missing = paths.filter((path) => !existsSync(join(folder, path)));
  if (missing.length > 0) throw new Error(`${variable}: ${folder} lacks ${missing.join(', ')}.`);
  return folder;
}

/** A test needs only the files of the peers that it uses. */
export function peerFile(path) {
  const holds =
    "upstream's operators as bin/<operator> and their install manifests as manifests/<operator>.yaml";
  return join(folderIn('HEADWAY_PEERS', holds, [path]), path);
}

export const upstreamFolder = () =>
  folderIn(
    'HEADWAY_UPSTREAM',
    "upstream's sample manifests in samples/<operator>/ and its CRDs in crds/<operator>/",
    ['samples', 'crds'],
  );

/** Jest's global setup: one plain line, where each test would fail with a stack. */
export default function requirePeers() {
  try {
    for (const folder of ['bin', 'manifests']) peerFile(folder);
  } catch (error) {
    console.error(`\nheadway: ${error.message} See e2e/peers/README.md.`);
    process.exit(1);
  }
}
