import { execFileSync } from 'node:child_process';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** An operator's image as a folder: the Dockerfile's files and entry command, on this machine's Node. */
export function imageOf(name: string, root: string) {
  execFileSync(process.execPath, [join(ROOT, 'tools/build/image-files.mjs'), name, root]);
  const dockerfile = readFileSync(join(ROOT, 'deploy/Dockerfile'), 'utf8');
  const entrypoint: string[] = JSON.parse(/^ENTRYPOINT (.*)$/m.exec(dockerfile)![1])
    // This machine's Node may be too old for the flag that sizes the heap.
    .filter((word) => !word.startsWith('--max-old-space-size'));
  // All that the base image gives.
  const node = join(root, '/nodejs/bin/node');
  mkdirSync(dirname(node), { recursive: true });
  writeFileSync(node, `#!/bin/sh\nexec '${process.execPath}' "$@"\n`, { mode: 0o755 });
  return { root, entrypoint };
}
