import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { parse } from 'yaml';
import { describeWith } from '../harness/tools.js';
import { readJson, root, run } from './npm.fixture.js';

const folder = join(root, '.github/workflows');

describeWith('actionlint', 'the GitHub workflows', (actionlint) => {
  test.each(readdirSync(folder))('%s passes actionlint', async (file) => {
    expect(await run(root, [actionlint, join(folder, file)])).toBe('');
  });
});

describe('the release workflow', () => {
  test('pastes no expression into a script', () => {
    const { jobs } = parse(readFileSync(join(folder, 'release.yml'), 'utf8'));
    const scripts = Object.values(jobs).flatMap(({ steps }) =>
      steps.flatMap((step) => step.run ?? []),
    );
    expect(scripts).not.toEqual([]);
    expect(scripts.filter((script) => script.includes('${{'))).toEqual([]);
  });

  const readTag = (tag) =>
    run(root, [process.execPath, 'tools/build/read-tag.mjs', tag, 'Some-Owner']);
  const versionOf = (name) => readJson(root, 'packages', name, 'package.json').version;

  test.each([
    ['ray-operator', 'ray'],
    ['core', ''],
  ])('reads a tag of %s', async (name, operator) => {
    const version = versionOf(name);
    expect((await readTag(`${name}@${version}`)).split('\n')).toEqual(
      expect.arrayContaining([
        `folder=packages/${name}`,
        `version=${version}`,
        `operator=${operator}`,
        'registry=ghcr.io/some-owner',
      ]),
    );
  });

  test.each([
    ['e2e@0.1.0', 'must be <package>@<version>'],
    ['../deploy@0.0.0', 'must be <package>@<version>'],
    ['core@99.0.0', `core is at ${versionOf('core')}`],
  ])('refuses the tag %s', (tag, words) => expect(readTag(tag)).rejects.toThrow(words));
});
