import { expect, test } from '@jest/globals';
import { controllerReference } from '@headway-k8s/core';
import { clusterWith } from '../../cluster.fixture.js';
import { decide, withChildren } from '../decisions.fixture.js';

test.each([
  [{ terminated: { exitCode: 0 } }, [[]]],
  [{ terminated: { exitCode: 1 } }, [['RedisCleanupFailed']]],
  [{ running: {} }, []],
])(
  'beside a sidecar, a cleanup container in the state %j releases the cluster with %j',
  (state, releases) => {
    const cluster = clusterWith({
      gcsFaultToleranceOptions: { redisAddress: 'redis:6379' },
      metadata: {
        deletionTimestamp: '2029-12-31T23:59:50Z',
        finalizers: ['ray.io/gcs-ft-redis-cleanup-finalizer'],
      },
    });
    const [job] = withChildren([cluster]);
    const pod = {
      kind: 'Pod',
      metadata: {
        name: 'cleanup',
        namespace: 'ns',
        labels: { 'batch.kubernetes.io/job-name': job.metadata.name },
        ownerReferences: [controllerReference(job)],
      },
      spec: {
        restartPolicy: 'Never',
        containers: [{ name: 'proxy' }, ...job.spec.template.spec.containers],
      },
      status: {
        phase: 'Running',
        containerStatuses: [
          { name: 'proxy', state: { running: {} } },
          { name: 'ray', state },
        ],
      },
    };
    const { writes } = decide(cluster, [job, pod]);
    expect(writes.map(({ announce = [] }) => announce.map(({ reason }) => reason))).toEqual(
      releases,
    );
  },
);
