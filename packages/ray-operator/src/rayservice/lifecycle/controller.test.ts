import { expect, test } from '@jest/globals';
import { controllerReference, draftOf } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { given, settingsWith, workerGroup } from '../../cluster.fixture.js';
import { decide as decideCluster, withChildren } from '../../raycluster/decisions.fixture.js';
import { jobSettingsOf } from '../../settings/job.js';
import { serviceSettingsOf } from '../../settings/service.js';
import { serviceWith } from '../service.fixture.js';
import { serviceController } from './controller.js';

const NAME = 'chat-abcde';
const STAMP = 'ray.headway.dev/stamp';
const controller = serviceController(serviceSettingsOf(jobSettingsOf(given(), settingsWith())));
const decide = (service, objects = []) => controller.decide(service, viewOf(objects));
const ofClusters = ({ writes }, verb) =>
  writes.filter((one) => one.kind?.kind === 'RayCluster' && one.verb === verb);

/** The cluster that the first generation of a service gets. */
function clusterOf(options = {}) {
  const service = serviceWith({
    ...options,
    status: { pendingServiceStatus: { rayClusterName: NAME } },
  });
  const [{ manifest }] = ofClusters(decide(service), 'create');
  return draftOf({
    ...manifest,
    apiVersion: 'ray.io/v1',
    kind: 'RayCluster',
    metadata: { ...manifest.metadata, uid: 'cluster-uid' },
  });
}

/** What becomes of an active cluster under these options, in that generation. */
function effectOf(cluster, options, generation = 2, status = {}) {
  const metadata = { generation };
  const service = serviceWith({
    ...options,
    metadata,
    status: { activeServiceStatus: { rayClusterName: NAME }, ...status },
  });
  const decision = decide(service, [cluster]);
  if (decision.status?.pendingServiceStatus.rayClusterName) return 'a new cluster';
  return ofClusters(decision, 'patch')[0].patch?.spec ?? 'nothing';
}

const AUTOSCALED = { enableInTreeAutoscaling: true };
const groups = (...fields) => ({
  workerGroupSpecs: fields.map((one) => expect.objectContaining(one)),
});
const tolerations = [{ operator: 'Exists' }];

// prettier-ignore
test.each([
  ['an image', {}, { worker: { main: { image: 'new' } } }, 'a new cluster'],
  ['a removed group', {}, { workerGroupSpecs: [] }, 'a new cluster'],
  ['a group at the front', {}, { workerGroupSpecs: [workerGroup({ groupName: 'new' }), workerGroup()] }, 'a new cluster'],
  ['a group at the end', {}, { workerGroupSpecs: [workerGroup(), workerGroup({ groupName: 'new' })] }, groups({ groupName: 'g' }, { groupName: 'new' })],
  ['replicas', {}, { worker: { replicas: 5 } }, groups({ replicas: 5 })],
  ['bounds, under an autoscaler', AUTOSCALED, { ...AUTOSCALED, worker: { replicas: 5, maxReplicas: 9 } }, groups({ replicas: 1, maxReplicas: 9 })],
  ['tolerations', {}, { head: { pod: { tolerations } } }, { headGroupSpec: { template: { spec: { tolerations } } } }],
  ["the cluster's suspend", {}, { suspend: true }, 'nothing'],
])('an edit of %s', (_, before, after, effect) => {
  expect(effectOf(clusterOf({ cluster: before }), { cluster: after })).toEqual(effect);
});

test("an edit of the Serve config leaves a cluster's own size as it is", () => {
  const cluster = clusterOf();
  cluster.spec.workerGroupSpecs[0].replicas = 7;
  expect(effectOf(cluster, { serveConfigV2: 'applications: [{}]' })).toBe('nothing');
});

test('a hash that differs with no edit, as after a new release or a new default, replaces nothing', () => {
  const cluster = clusterOf();
  const stamp = { ...JSON.parse(cluster.metadata.annotations[STAMP]), hash: 'old', scale: 'old' };
  cluster.metadata.annotations[STAMP] = JSON.stringify(stamp);
  expect([1, 2].map((generation) => effectOf(cluster, {}, generation))).toEqual([
    'nothing',
    'a new cluster',
  ]);
});

// prettier-ignore
test.each([
  ['has the spec', {}, 1, 'nothing'],
  ['differs, although KubeRay saw this generation', { rayVersion: '1.0' }, 2, 'nothing'],
  ['differs, after an edit that KubeRay did not see', { rayVersion: '1.0' }, 1, 'a new cluster'],
])("a cluster of KubeRay's that %s", (_, cluster, observedGeneration, effect) => {
  const theirs = clusterOf({ cluster });
  theirs.metadata.annotations = {};
  expect(effectOf(theirs, {}, 2, { observedGeneration })).toBe(effect);
});

test('the generation that KubeRay saw is kept until its cluster is stamped', () => {
  const theirs = clusterOf();
  theirs.metadata.annotations = {};
  const status = { observedGeneration: 1, activeServiceStatus: { rayClusterName: NAME } };
  expect(
    decide(serviceWith({ metadata: { generation: 2 }, status }), [theirs]).status
      .observedGeneration,
  ).toBe(1);
});

test('KubeRay would see another version on our cluster, and so adopt it in place', () => {
  expect(clusterOf().metadata.annotations).toMatchObject({
    'ray.io/kuberay-version': 'v1.7.0+headway',
    'ray.io/num-worker-groups': '1',
  });
});

test.each([
  [['ray.io/rayservice-finalizer'], 1],
  [['ray.io/rayservice-finalizer', 'orphan'], 0],
])('a deletion with the finalizers %j deletes %d clusters', (finalizers, count) => {
  const service = serviceWith({
    metadata: { finalizers, deletionTimestamp: '2030-01-01T00:00:00Z' },
  });
  expect(ofClusters(decide(service, [clusterOf()]), 'delete')).toHaveLength(count);
});

test("a cluster that only has the service's labels is not deleted", () => {
  const other = clusterOf();
  other.metadata.ownerReferences = [
    controllerReference(serviceWith({ metadata: { uid: 'other' } })),
  ];
  const { writes } = decide(serviceWith({ rayClusterDeletionDelaySeconds: 0 }), [other]);
  expect(writes.filter(({ kind }) => kind.kind === 'RayCluster')).toEqual([]);
});

test('a worker that runs with no Serve proxy is not ready, and its cluster does not wait for it', () => {
  const cluster = clusterOf({
    cluster: { worker: { main: { ports: [{ name: 'serve', containerPort: 9000 }] } } },
  });
  const objects = withChildren([cluster]);
  const [head, worker] = objects.filter(({ kind }) => kind === 'Pod');
  expect([head, worker].map(({ metadata }) => metadata.labels['ray.io/serve'])).toEqual([
    'false',
    'true',
  ]);
  expect(worker.spec.containers[0].readinessProbe).toMatchObject({
    failureThreshold: 1,
    exec: { command: ['bash', '-c', expect.stringContaining('localhost:9000/-/healthz')] },
  });
  const lastTransitionTime = '2029-12-31T00:00:00Z';
  for (const [pod, ready] of [
    [head, true],
    [worker, false],
  ]) {
    pod.spec.nodeName = 'node';
    pod.status = {
      phase: 'Running',
      conditions: [{ type: 'Ready', status: ready ? 'True' : 'False', lastTransitionTime }],
      containerStatuses: [
        { name: 'ray', ready, state: { running: { startedAt: lastTransitionTime } } },
      ],
    };
  }
  const node = {
    kind: 'Node',
    metadata: { name: 'node' },
    status: { conditions: [{ type: 'Ready', status: 'True' }] },
  };
  expect(decideCluster(cluster, [...objects, node]).outcome.state).toBe('progressing');
  delete worker.metadata.labels['ray.io/serve'];
  expect(decideCluster(cluster, [...objects, node]).outcome.reason).toBe('PodNotReady');
});
