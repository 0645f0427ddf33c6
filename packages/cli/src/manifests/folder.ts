import { readdir } from 'node:fs/promises';
import { join } from 'node:path';

const MANIFEST = /\.(ya?ml|json)$/i;
const LEFT_OUT = /^(\.|node_modules$|kustomiz.*\.(ya?ml|json)$)/;

/** The YAML and JSON files in a folder and its subfolders, less hidden ones and Kustomizations. */
export async function manifestFilesIn(folder: string): Promise<string[]> {
  const entries = await readdir(folder, { withFileTypes: true });
  const files: string[] = [];
  for (const entry of entries.filter(({ name }) => !LEFT_OUT.test(name))) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) files.push(...(await manifestFilesIn(path)));
    else if (MANIFEST.test(entry.name)) files.push(path);
  }
  return files.sort();
}
