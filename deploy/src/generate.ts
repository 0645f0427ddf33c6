import { mkdirSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { ARGOCD_RULES, argoCdRules } from './argocd.js';
import { chartOf, defaultRuntimesFile, type Files } from './chart.js';
import { withFlagTables } from './flag-tables.js';
import { manifestsOf } from './manifests.js';
import { PACKAGINGS } from './operators.js';
import { withPermissions } from './permissions-page.js';
import { troubleshootingPage, withStallRules } from './reason-pages.js';

const FLAG_PAGES = [
  'docs/bad-nodes.md',
  'docs/configuration.md',
  'docs/ray-cluster.md',
  'docs/training.md',
  'docs/queue-scheduling.md',
];

function replaceFolder(folder: string, files: Files): void {
  rmSync(folder, { recursive: true, force: true });
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/** The single files that are generated, wholly or in part, by their paths from the root. */
export async function generatedPages(root: string): Promise<Files> {
  const read = (path: string) => readFileSync(join(root, path), 'utf8');
  return {
    [ARGOCD_RULES]: argoCdRules(root),
    'packages/training-operator/runtimes/default-runtimes.yaml': defaultRuntimesFile(),
    ...Object.fromEntries(FLAG_PAGES.map((path) => [path, withFlagTables(read(path))])),
    'deploy/RIGHTS.md': await withPermissions(read('deploy/RIGHTS.md'), root),
    'docs/stalls.md': withStallRules(read('docs/stalls.md')),
    'docs/troubleshooting.md': troubleshootingPage(),
  };
}

/** Rewrites every chart, the plain manifests, and the generated pages. */
export async function generate(root: string, helm: string, registry?: string): Promise<void> {
  for (const packaging of PACKAGINGS) {
    const folder = join(root, 'packages', `${packaging.name}-operator`);
    const chart = join(folder, 'chart');
    replaceFolder(chart, await chartOf(packaging, root, registry));
    replaceFolder(join(folder, 'manifests'), manifestsOf(packaging, chart, helm));
  }
  for (const [path, text] of Object.entries(await generatedPages(root)))
    writeFileSync(join(root, path), text);
}
