import { describe, expect, test } from '@jest/globals';
import { clusterWith, settingsWith } from '../cluster.fixture.js';
import { runningJob } from '../rayjob/job.fixture.js';
import { childrenOf, decide, withChildren } from './decisions.fixture.js';

const TAIL = 'x'.repeat(49);
const named = (name, more = {}) =>
  clusterWith({
    rayVersion: '2.52.0',
    authOptions: { mode: 'token' },
    enableInTreeAutoscaling: true,
    head: { enableIngress: true },
    workerGroupSpecs: [],
    ...more,
    metadata: { name, uid: `uid-${name}`, ...more.metadata },
  });
const nameOf = (cluster, objects, kind) => childrenOf(cluster, objects, kind).at(-1)?.metadata.name;

function expectOwnChildren(cluster, objects) {
  const [{ spec }] = childrenOf(cluster, objects, 'Pod');
  const tokens = spec.containers.map(({ env }) =>
    env.find(({ name }) => name === 'RAY_AUTH_TOKEN'),
  );
  const secret = nameOf(cluster, objects, 'Secret');
  expect(tokens.map(({ valueFrom }) => valueFrom.secretKeyRef.name)).toEqual([secret, secret]);
  expect(spec.serviceAccountName).toBe(nameOf(cluster, objects, 'ServiceAccount'));
  expect(childrenOf(cluster, objects, 'RoleBinding').at(-1)).toMatchObject({
    subjects: [{ name: spec.serviceAccountName }],
    roleRef: { name: nameOf(cluster, objects, 'Role') },
  });
  expect(childrenOf(cluster, objects, 'Ingress')).toHaveLength(1);
}

describe.each([
  ['two long names', `dev-${TAIL}`, `prd-${TAIL}`],
  ['a long name, and the name that it is shortened to', `dev-${TAIL}`, `r${TAIL}`],
])('%s', (_, ...names) => {
  const [first, second] = names.map((name) => named(name));

  test('each cluster has children of its own', () => {
    const objects = withChildren([first, second]);
    expectOwnChildren(first, objects);
    expectOwnChildren(second, objects);
  });

  test("the first has KubeRay's names, and the second keeps its own when the first has gone", () => {
    const objects = withChildren([first, second]);
    for (const kind of ['Secret', 'ServiceAccount', 'Role', 'RoleBinding'])
      expect(nameOf(first, objects, kind)).toBe(`r${TAIL}`);
    expect(decide(first, objects).writes).toEqual([]);
    const left = objects.filter(({ metadata }) => metadata.ownerReferences[0].name === names[1]);
    expect(decide(second, left).writes).toEqual([]);
  });

  test("a RoleBinding to the other's ServiceAccount gets a successor", () => {
    const [account] = childrenOf(first, withChildren([first]), 'ServiceAccount');
    const rights = withChildren([second]).filter(({ kind }) => kind.startsWith('Role'));
    expectOwnChildren(second, withChildren([second], [account, ...rights]));
  });
});

test('heads with fixed names do not collide', () => {
  const settings = settingsWith({ flags: { 'enable-deterministic-head-pod-name': 'true' } });
  const clusters = [named(`${TAIL}x-a`), named(`${TAIL}x-b`)];
  const objects = withChildren(clusters, [], settings);
  expect(clusters.map((one) => childrenOf(one, objects, 'Pod').length)).toEqual([1, 1]);
});

test('Redis cleanup Jobs do not collide', () => {
  const deleted = {
    gcsFaultToleranceOptions: { redisAddress: 'redis:6379' },
    metadata: {
      deletionTimestamp: '2029-12-31T23:59:50Z',
      finalizers: ['ray.io/gcs-ft-redis-cleanup-finalizer'],
    },
  };
  const clusters = [named(`dev-${TAIL}`, deleted), named(`prd-${TAIL}`, deleted)];
  const objects = withChildren(clusters);
  expect(clusters.map((one) => nameOf(one, objects, 'Job')?.length)).toEqual([63, 63]);
});

test('no head runs as the ServiceAccount of an earlier cluster of its name', () => {
  const accounts = withChildren([named('c')]).filter(({ kind }) => kind === 'ServiceAccount');
  const again = named('c', { metadata: { uid: 'again' } });
  expect(decide(again, withChildren([again], accounts)).outcome.reason).toBe('NameTaken');
});

test("a RayJob asks and submits with its own cluster's token", () => {
  const first = named(`dev-${TAIL}`);
  const second = named(`prd-${TAIL}`);
  const fixture = runningJob();
  fixture.select(second.metadata.name);
  fixture.enter('Running');
  fixture.job.spec.submissionMode = 'K8sJobMode';
  fixture.job.status.rayClusterName = second.metadata.name;
  fixture.objects = [second, ...withChildren([first, second])];
  const { manifest } = fixture.decide().writes.find(({ kind }) => kind.kind === 'Job');
  const name = nameOf(second, fixture.objects, 'Secret');
  expect(manifest.spec.template.spec.containers[0].env).toContainEqual({
    name: 'RAY_AUTH_TOKEN',
    valueFrom: { secretKeyRef: { name, key: 'auth_token' } },
  });
  expect(fixture.read.filter((read) => read.startsWith('Secret')).at(-1)).toBe(`Secret ${name}`);
});

test("a cluster that KubeRay started with the other's token is given no second one", () => {
  const first = named(`dev-${TAIL}`);
  const second = named(`prd-${TAIL}`);
  const running = childrenOf(second, withChildren([second]), 'Pod');
  const objects = withChildren([second], [...withChildren([first]), ...running]);
  expect(childrenOf(second, objects, 'Secret')).toEqual([]);
});
