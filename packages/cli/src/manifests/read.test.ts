import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname, join } from 'node:path';
import { afterAll, describe, expect, test } from '@jest/globals';
import { readCrdFolder } from './crd-folder.js';
import { readManifests } from './read.js';

const folder = mkdtempSync(join(tmpdir(), 'manifests-'));
afterAll(() => rmSync(folder, { recursive: true }));

function write(name, content) {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
const read = (content) => readManifests([write('f.yaml', content)]);

const objects = ['a', 'b'].map((name) => ({ apiVersion: 'v1', kind: 'Pod', metadata: { name } }));
const yaml =
  'apiVersion: v1\nkind: Pod\nmetadata:\n  name: a\n---\napiVersion: v1\nkind: Pod\nmetadata:\n  name: b\n';
const list = (items) => ({ apiVersion: 'v1', kind: 'List', items });

test.each([
  ['CRLF', yaml.replaceAll('\n', '\r\n')],
  ['a BOM', `\ufeff${yaml}`],
  ['empty documents', `---\n# nothing\n---\n${yaml}---\n\n---\n`],
  ['a List in JSON', JSON.stringify(list(objects), null, '\t')],
  ['Lists within a List', JSON.stringify(list([list([objects[0]]), list(null), objects[1]]))],
])('a file with %s gives the same objects', async (_, content) => {
  expect((await read(content)).map(({ object }) => object)).toEqual(objects);
});

test.each([
  ['# nothing\n', 'f.yaml holds no Kubernetes object'],
  ['just words', 'f.yaml:1: expected a Kubernetes object'],
  [`${yaml}---\nkind: Pod`, 'f.yaml:11: apiVersion is missing'],
  ['{apiVersion: v1, kind: Pod, metadata: {}}', 'metadata.name is missing'],
  ['{apiVersion: v1, kind: Pod, metadata: {name: 2024}}', 'metadata.name must be text'],
  ['{kind: List, items: [{apiVersion: v1}]}', 'f.yaml:1 items[0]: kind is missing'],
  ['{apiVersion: v1, kind: Pod, metadata: {name: a, annotations: a=b}}', 'must be a map'],
  ['{kind: List, items: none}', 'items must be a list'],
  ['&me {kind: List, items: [*me]}', 'f.yaml:1'],
])('%j is refused', async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

describe('a folder of CRDs', () => {
  const crd = (name) =>
    `{apiVersion: v1, kind: CustomResourceDefinition, metadata: {name: ${name}}}`;

  test('is read with its subfolders', async () => {
    write('crds/a.yaml', crd('a'));
    write('crds/deep/er/b.yml', crd('b'));
    write('crds/README.md', 'Not YAML: [');
    write('crds/kustomization.yaml', 'resources: [a.yaml]');
    expect(
      (await readCrdFolder(join(folder, 'crds'))).map(({ metadata }) => metadata.name),
    ).toEqual(['a', 'b']);
  });

  test('is refused if it defines one twice', async () => {
    for (const name of ['a', 'b']) write(`twice/${name}.yaml`, crd('same'));
    await expect(readCrdFolder(join(folder, 'twice'))).rejects.toThrow(
      /b.yaml:1: .* same is also at .*a.yaml:1/,
    );
  });
});
