import { readFileSync } from 'node:fs';
import { join, normalize } from 'node:path';
import { expect, test } from '@jest/globals';
import { OPERATORS, PACKAGES, readJson, root } from '../packages/npm.fixture.js';

const pathsIn = (entry) =>
  typeof entry === 'string' ? [normalize(entry)] : Object.values(entry ?? {}).flatMap(pathsIn);
const read = (...path) => readFileSync(join(root, ...path), 'utf8');

export function contentsScenarios(tarballs) {
  test.each(PACKAGES)('%s ships all that its manifest points at, and no tests', (name) => {
    const { files } = tarballs[name];
    const { exports, imports, bin, publishConfig } = readJson(
      root,
      'packages',
      name,
      'package.json',
    );
    const promised = ['LICENSE', 'README.md', ...pathsIn([exports, imports, bin])];
    expect(promised.filter((path) => !files.includes(path))).toEqual([]);
    const unwanted = /\.(test|fixture|scenarios)\.|tsbuildinfo|tsconfig|node_modules|\.tgz$/;
    expect(files.filter((path) => unwanted.test(path))).toEqual([]);
    expect(read('packages', name, 'LICENSE')).toBe(read('LICENSE'));
    expect(publishConfig).toEqual({ access: 'public', provenance: true });
  });

  test.each(OPERATORS)('the %s operator ships its chart and manifests', (name) => {
    expect(tarballs[`${name}-operator`].files).toEqual(
      expect.arrayContaining(['chart/Chart.yaml', 'manifests/operator.yaml']),
    );
  });

  test("the CLI ships its web page, with the notices of the page's libraries", () => {
    const legal = ['THIRD-PARTY-NOTICES.txt', 'sbom.cdx.json'].map((name) => `dist/page/${name}`);
    expect(tarballs.cli.files).toEqual(expect.arrayContaining(['dist/page/index.html', ...legal]));
    for (const file of legal) expect(read('packages/cli', file)).toMatch(/chart\.js[^]*react-dom/);
  });

  const bundled = ['cli', 'cluster', ...OPERATORS.map((name) => `${name}-operator`)];
  test.each(bundled)('%s has a notice and an SBOM entry for each bundled library', (name) => {
    const shipped = (file) => {
      expect(tarballs[name].files).toContain(file);
      return read('packages', name, file);
    };
    // esbuild heads the code of each file with its path.
    const code = tarballs[name].files.filter((file) => /^dist\/bin\/.*\.js$/.test(file));
    const headings = code
      .map(shipped)
      .join('')
      .matchAll(/^\/\/ \S*node_modules\/((?:@[^/]+\/)?[^/]+)\//gm);
    const libraries = new Set([...headings].map(([, library]) => library));
    expect(libraries).toContain('winston');

    const { components } = JSON.parse(shipped('dist/bin/sbom.cdx.json'));
    expect(new Set(components.map((component) => component.name))).toEqual(libraries);
    const notices = shipped('dist/bin/THIRD-PARTY-NOTICES.txt');
    const unnoticed = components.filter(
      (one) => !notices.includes(`\n${one.name} ${one.version} (`),
    );
    expect(unnoticed).toEqual([]);
    expect(notices.includes(read('node_modules/winston/LICENSE').trim())).toBe(true);
  });
}
