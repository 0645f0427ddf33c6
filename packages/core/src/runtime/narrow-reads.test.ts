import { isDeepStrictEqual } from 'node:util';
import { describe, expect, test } from '@jest/globals';
import { settled } from '../decision/outcome.js';
import { patch } from '../decision/plan.js';
import { podRequests } from '../features/pods/pod-requests.js';
import { ConfigMap, Pod } from '../objects/built-in-kinds.js';
import { ONE } from '../objects/quantity.js';
import { hasLabel } from '../objects/selectors.js';
import { usesOf } from '../operator/uses.js';
import { stored } from '../transport/scripted-server.fixture.js';
import { runController } from './manager.fixture.js';

const pod = ({ cpu = '1', ready = 'False', nodeName = 'n' } = {}) => ({
  ...stored('p', 2),
  kind: 'Pod',
  spec: { nodeName, containers: [{ name: 'main', resources: { requests: { cpu } } }] },
  status: { conditions: [{ type: 'Ready', status: ready }] },
});
const cpuOf = ({ spec }) => Number(podRequests(spec).get('cpu') / ONE);
const total = (pods) => pods.reduce((sum, one) => sum + (one ? cpuOf(one) : 0), 0);
const REQUESTS = {
  kind: Pod,
  watch: true,
  project: ['spec.nodeName', 'spec.containers.resources'],
};
const ON_NODE = { fields: { 'spec.nodeName': 'n' } };
const cpuByNode = {
  kind: Pod,
  keys: ({ spec }) => [spec.nodeName],
  empty: () => ({ cpu: 0 }),
  add: (bucket, one) => (bucket.cpu += cpuOf(one)),
  remove: (bucket, one) => (bucket.cpu -= cpuOf(one)),
  equals: isDeepStrictEqual,
};
const run = (uses, decide) =>
  runController({ kind: ConfigMap, uses, decide }, { configmaps: [stored('a', 1)], pods: [pod()] });

test.each([
  ['a list of projections', REQUESTS, (view) => total(view.list(Pod, ON_NODE))],
  ['an index of whole Pods', { kind: Pod, watch: true }, (view) => view.bucket(cpuByNode, 'n').cpu],
])("a Pod's readiness does not wake a reader of its requests, through %s", async (_, use, read) => {
  const seen = [];
  const it = await run([use], (_, view) => (seen.push(read(view)), { outcome: settled }));
  await it.change('pods', pod({ ready: 'True' }));
  expect(seen).toEqual([1]);
  await it.change('pods', pod({ cpu: '2' }));
  await it.change('pods', pod({ cpu: '2', nodeName: 'other' }));
  expect(seen).toEqual([1, 2, 0]);
});

describe('a projection', () => {
  const NAME = { namespace: 'default', name: 'p' };
  const READINESS = {
    kind: Pod,
    watch: true,
    project: ['status.conditions.status', 'spec.containers'],
  };
  const cachedBy = async (uses) =>
    (await run(uses, () => ({ outcome: settled }))).caches.of(Pod).get(NAME).value;

  test('has the fields that any use names, and no other', async () => {
    expect((await cachedBy([REQUESTS])).spec.containers).toEqual([
      { resources: { requests: { cpu: '1' } } },
    ]);
    const both = { ...pod(), status: { conditions: [{ status: 'False' }] } };
    expect(await cachedBy([REQUESTS, READINESS])).toEqual(both);
    expect(await cachedBy([READINESS, REQUESTS])).toEqual(both);
  });

  test.each([
    ['another use watches it whole', [REQUESTS, { kind: Pod, watch: true }]],
    ['another use may read it whole', [{ kind: Pod }, REQUESTS]],
    ['it may be patched', [{ ...REQUESTS, verbs: ['patch'] }]],
    ['its status may be patched', [REQUESTS, { ...REQUESTS, verbs: ['patchStatus'] }]],
  ])('gives way to the whole object if %s', async (_, uses) => {
    expect(await cachedBy(uses)).toEqual(pod());
  });

  test('follows the version, without a pass for its reader', async () => {
    const it = await run([REQUESTS], (_, view) => (view.get(Pod, NAME), { outcome: settled }));
    await it.change('pods', pod({ ready: 'True' }));
    expect(it.caches.of(Pod).get(NAME).value.metadata.resourceVersion).toBe('101');
    expect(it.wokenBy()).toEqual(['first seen']);
  });

  test.each([
    [
      'from a projection',
      (view) => [patch(Pod, view.get(Pod, NAME), ({ spec }) => spec.containers.push({}))],
    ],
    ['does not keep it', (view) => view.list(Pod, { fields: { 'status.phase': 'Running' } })],
  ])('makes an error of a write or a query that needs more: %s', async (words, writesOf) => {
    const it = await run([REQUESTS], (_, view) => ({ outcome: settled, writes: writesOf(view) }));
    expect(it.alarms).toEqual([expect.stringContaining(words)]);
    expect(it.requests.filter(({ method }) => method !== 'GET')).toEqual([]);
  });
});

describe("a selector on a controller's own kind", () => {
  const controller = {
    kind: ConfigMap,
    selector: hasLabel('x'),
    decide: () => ({ outcome: settled }),
  };

  test('narrows the watch', () => {
    const uses = [{ kind: ConfigMap, verbs: ['delete'] }];
    expect(usesOf({ controllers: [{ ...controller, uses }] })).toMatchObject([
      { watch: hasLabel('x') },
    ]);
  });

  test('still narrows what is decided when another use widens the watch', async () => {
    const labelled = (name) => stored(name, 1, { labels: { x: '' } });
    const it = await runController(
      { ...controller, uses: [{ kind: ConfigMap, watch: true }] },
      { configmaps: [labelled('a'), stored('b', 2)] },
    );
    await it.change('configmaps', stored('a', 0));
    await it.change('configmaps', labelled('b'));
    expect(it.passes.map(({ key }) => key)).toEqual(['default/a', 'default/b']);
  });
});
