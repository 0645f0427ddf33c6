import { expect, test } from '@jest/globals';
import { clusterWith } from '../../cluster.fixture.js';
import { runningJob } from '../../rayjob/job.fixture.js';
import { decide, withChildren } from '../decisions.fixture.js';

const KEY = 'app.kubernetes.io/name';
const before = clusterWith();
const after = clusterWith({ head: { metadata: { labels: { [KEY]: 'new' } } } });
const selectorPatches = ({ writes }) =>
  writes.flatMap(({ kind, patch }) =>
    kind.kind === 'Service' && patch ? [patch.spec.selector] : [],
  );

test('the head Service follows the labels of the head that runs, and not those of the spec', () => {
  const objects = withChildren([before]);
  expect(selectorPatches(decide(after, objects))).toEqual([]);
  const replaced = withChildren(
    [after],
    objects.filter(({ kind }) => kind !== 'Pod'),
  );
  expect(selectorPatches(decide(after, replaced))).toEqual([{ [KEY]: 'new' }]);
});

test("so does a RayJob's", () => {
  const fixture = runningJob();
  const { manifest } = fixture.decide().writes.find(({ kind }) => kind.kind === 'Service');
  fixture.objects.push({ kind: 'Service', ...manifest });
  Object.assign(fixture.head.metadata.labels, manifest.spec.selector, { [KEY]: 'new' });
  expect(selectorPatches(fixture.decide())).toEqual([{ [KEY]: 'new' }]);
});

test("a user's Service that misses the head is left alone, and the cluster says so", () => {
  const service = {
    kind: 'Service',
    metadata: { name: 'c-head-svc', namespace: 'ns' },
    spec: { selector: { 'ray.io/cluster': 'c', [KEY]: 'kuberay' } },
  };
  const decision = decide(after, withChildren([after], [service]));
  expect([decision.outcome.reason, decision.writes]).toEqual(['HeadNotSelected', []]);
});
