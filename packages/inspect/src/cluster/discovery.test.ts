import { expect, test } from '@jest/globals';
import { Discovery } from './discovery.js';

const resource = (kind, shortNames = []) => ({
  resource: `${kind.toLowerCase()}s`,
  singularResource: kind.toLowerCase(),
  responseKind: { kind },
  scope: 'Namespaced',
  shortNames,
});
const group = (name, versions, ...resources) => ({
  metadata: { name },
  versions: versions.map((version) => ({ version, resources })),
});
const discovery = new Discovery([
  group(undefined, ['v1'], resource('Pod', ['po'])),
  group('batch', ['v1'], resource('Job')),
  group('kueue.x-k8s.io', ['v1beta2', 'v1beta1'], resource('LocalQueue', ['lq', 'queue'])),
  group('batch.volcano.sh', ['v1alpha1'], resource('Job', ['vcjob']), resource('Queue')),
]);

test.each([
  ['po', '/v1 Pod'],
  ['JOBS', 'batch/v1 Job'],
  ['jobs.batch', 'batch/v1 Job'],
  ['job.batch.volcano.sh', 'batch.volcano.sh/v1alpha1 Job'],
  ['lq', 'kueue.x-k8s.io/v1beta2 LocalQueue'],
  ['localqueue.kueue', 'kueue.x-k8s.io/v1beta2 LocalQueue'],
  ['localqueues.v1beta1.kueue.x-k8s.io', 'kueue.x-k8s.io/v1beta1 LocalQueue'],
  ['queue', 'batch.volcano.sh/v1alpha1 Queue'],
])('%s is %s', (typed, expected) => {
  const { group, version, kind } = discovery.resolve(typed);
  expect(`${group}/${version} ${kind}`).toBe(expected);
});

test.each(['', 'jo', 'jobs.bat', 'pods.batch', 'constructor'])('"%s" is no kind', (typed) => {
  expect(() => discovery.resolve(typed)).toThrow('has no kind');
});

test('a missing version is told from a missing CRD', () => {
  const kind = discovery.resolve('lq');
  expect(discovery.notInstalled(kind)).toBeUndefined();
  expect(discovery.notInstalled({ ...kind, version: 'v1' }).message).toMatch(
    'serves v1beta2, v1beta1',
  );
  expect(discovery.notInstalled({ ...kind, group: 'other' }).reason).toBe('CRDNotInstalled');
});
