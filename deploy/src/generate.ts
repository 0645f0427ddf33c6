import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { chartOf, type Files } from './chart.js';
import { manifestsOf } from './manifests.js';
import { PACKAGINGS } from './operators.js';
import { withPermissions } from './permissions-page.js';

function replaceFolder(folder: string, files: Files): void {
  rmSync(folder, { recursive: true, force: true });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** Rewrites every chart, the plain manifests, and the tables of rights in the docs. */
export async function generate(root: string, helm: string, registry?: string): Promise<void> {
  for (const packaging of PACKAGINGS) {
    const folder = join(root, 'packages', `${packaging.name}-operator`);
    const chart = join(folder, 'chart');
    replaceFolder(chart, await chartOf(packaging, root, registry));
    replaceFolder(join(folder, 'manifests'), manifestsOf(packaging, chart, helm));
  }
  const page = join(root, 'docs/security.md');
  writeFileSync(page, await withPermissions(readFileSync(page, 'utf8')));
}
