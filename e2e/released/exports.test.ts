import { readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, test } from '@jest/globals';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const read = (...path) => readFileSync(join(ROOT, ...path), 'utf8');

/** What the docs of 56b5212 import or name. A name leaves this list only with a step in CHANGELOG.md. */
const RELEASED = {
  api: 'crds',
  cluster: 'installOperator startCluster startLocalCluster stopLocalCluster NamespacesRefused',
  core: `ConfigMap KubeObject Node Pod PodSpec controllerReference create defineController defineKind
    defineOperator deleteAfterTtl elapsed hasLabel isControlledBy podTrouble progressing publishedWaits
    settled timestamp waiting warningEvents withStallPolicy act Controller Kind Source`,
  'core/runtime': 'WorkQueue connect runOperator watchKind',
  testing:
    'FaultyTransport consistently eventually podScript scriptPods startScriptedDashboard startTcpProxy',
};

const namesIn = (list) =>
  list
    .split(',')
    .map((item) => item.trim().replace(/^type /, ''))
    .filter(Boolean);

/** From the source, as a type is gone at run time. `tsc` checks that each of them exists. */
function exportsOf(file) {
  const text = read(file);
  return [
    ...[...text.matchAll(/^export (?:type )?\{([^}]*)\}/gm)].flatMap(([, list]) =>
      namesIn(list).map((name) => name.split(' as ').at(-1)),
    ),
    ...[...text.matchAll(/^export (?:async )?(?:const|function|class|interface|type) (\w+)/gm)].map(
      ([, name]) => name,
    ),
    ...[...text.matchAll(/^export \* from '(.*)\.js'/gm)].flatMap(([, path]) =>
      exportsOf(join(dirname(file), `${path}.ts`)),
    ),
  ];
}

function missingFrom(entry, names) {
  const [name, subpath] = entry.split('/');
  const { exports } = JSON.parse(read('packages', name, 'package.json'));
  const exported = exportsOf(
    join('packages', name, exports[subpath ? `./${subpath}` : '.']['@headway-k8s/source']),
  );
  return names.filter((one) => !exported.includes(one));
}

test.each(Object.entries(RELEASED))(
  '%s exports all that the released docs show',
  (entry, names) => {
    expect(missingFrom(entry, names.split(/\s+/))).toEqual([]);
  },
);

const PAGES = [
  'README.md',
  ...readdirSync(join(ROOT, 'docs'))
    .filter((name) => name.endsWith('.md'))
    .map((name) => `docs/${name}`),
  ...readdirSync(join(ROOT, 'packages')).map((name) => `packages/${name}/README.md`),
];
const IMPORTS = PAGES.flatMap((page) =>
  [...read(page).matchAll(/import (?:type )?\{([^}]*)\} from '@headway-k8s\/([^']+)'/g)].map(
    ([, list, entry]) => [page, entry, namesIn(list)],
  ),
);

test.each(IMPORTS)('what %s imports from %s is exported: %j', (_page, entry, names) => {
  expect(missingFrom(entry, names)).toEqual([]);
});
