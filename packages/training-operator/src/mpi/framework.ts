// The MPIJob of `v2beta1` has the spec of a training job, and is read and checked as one. It has a
// controller of its own, because its launcher is a Job and its ranks start over SSH.
import { MPIJobV2 } from '@headway-k8s/api';
import { errorIf, isDns1035Label } from '@headway-k8s/core';
import { defineFramework } from '../spec/framework.js';
import type { DefaultedJob } from '../spec/job.js';
import { oneReplica } from '../spec/validate.js';

export type MpiJob = DefaultedJob<MPIJobV2>;

const RESTART_POLICIES = ['Never', 'OnFailure'];

export const mpiV2 = defineFramework<MPIJobV2>({
  kind: MPIJobV2,
  name: 'mpi',
  restartPolicy: 'Never',
  restartPolicies: { Launcher: 'OnFailure' },
  unindexed: ['Launcher'],
  announcesRunning: true,

  env: () => [],
  isMaster: (_job, { group }) => group.type === 'Launcher',
  success: () => ({ type: 'Launcher', needs: 'all' }),

  errors: (job) => [
    ...oneReplica(job, 'Launcher'),
    ...errorIf(
      job.group('Worker')?.replicas === 0,
      `${job.pathOf('Worker')}.replicas`,
      'must be at least 1',
    ),
    ...job.groups.flatMap(({ path, restartPolicy }) =>
      errorIf(
        !RESTART_POLICIES.includes(restartPolicy),
        `${path}.restartPolicy`,
        `must be ${RESTART_POLICIES.join(' or ')}`,
      ),
    ),
    ...errorIf(
      !isDns1035Label(job.name),
      'metadata.name',
      'is also the name of a Service, so it must start with a letter, and have only lower-case letters, digits and dashes',
    ),
  ],
});
