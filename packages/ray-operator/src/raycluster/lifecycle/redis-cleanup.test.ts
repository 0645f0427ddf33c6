import { expect, test } from '@jest/globals';
import { controllerReference, timestamp } from '@headway-k8s/core';
import { clusterWith } from '../../cluster.fixture.js';
import { decide, withChildren } from '../decisions.fixture.js';

const deleted = (deletionTimestamp) =>
  clusterWith({
    gcsFaultToleranceOptions: { redisAddress: 'redis:6379' },
    metadata: { deletionTimestamp, finalizers: ['ray.io/gcs-ft-redis-cleanup-finalizer'] },
  });

const podOf = (job, sidecars, status) => ({
  kind: 'Pod',
  metadata: {
    name: 'cleanup',
    namespace: 'ns',
    labels: { 'batch.kubernetes.io/job-name': job.metadata.name },
    ownerReferences: [controllerReference(job)],
  },
  spec: {
    nodeName: 'n',
    restartPolicy: 'Never',
    containers: [...sidecars, ...job.spec.template.spec.containers],
  },
  status,
});

test.each([
  [{ terminated: { exitCode: 0 } }, [[]]],
  [{ terminated: { exitCode: 1 } }, [['RedisCleanupFailed']]],
  [{ running: {} }, []],
])(
  'beside a sidecar, a cleanup container in the state %j releases the cluster with %j',
  (state, releases) => {
    const cluster = deleted('2029-12-31T23:59:50Z');
    const [job] = withChildren([cluster]);
    const pod = podOf(job, [{ name: 'proxy' }], {
      phase: 'Running',
      containerStatuses: [
        { name: 'proxy', state: { running: {} } },
        { name: 'ray', state },
      ],
    });
    const { writes } = decide(cluster, [job, pod]);
    expect(writes.map(({ announce = [] }) => announce.map(({ reason }) => reason))).toEqual(
      releases,
    );
  },
);

test.each([
  ['pulls its image', 20, 'Pending', { waiting: { reason: 'ContainerCreating' } }, false],
  ['pulls its image', 36, 'Pending', { waiting: { reason: 'ContainerCreating' } }, true],
  ['cannot pull its image', 6, 'Pending', { waiting: { reason: 'ImagePullBackOff' } }, true],
  ['has just started', 20, 'Running', { running: { startedAt: '2029-12-31T23:59:00Z' } }, false],
  ['has run for long', 20, 'Running', { running: { startedAt: '2029-12-31T23:54:00Z' } }, true],
])('a cleanup that %s, %i minutes after the deletion', (_, minutes, phase, state, isGivenUp) => {
  const [job] = withChildren([deleted('2029-12-31T23:59:50Z')]);
  const cluster = deleted(timestamp(Date.UTC(2030, 0) - minutes * 60_000));
  const pod = podOf(job, [], { phase, containerStatuses: [{ name: 'ray', state }] });
  const { writes } = decide(cluster, [job, pod, { kind: 'Node', metadata: { name: 'n' } }]);
  expect(writes).toHaveLength(Number(isGivenUp));
});
