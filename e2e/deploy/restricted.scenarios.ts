import { expect, test } from '@jest/globals';
import { MPIJob, PyTorchJob, RayCluster, RayJob } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { eventually } from '../harness/index.js';
import { jobsWithHelpers, RESTRICTED } from './jobs.fixture.js';

const KINDS = { MPIJob, PyTorchJob, RayCluster, RayJob };

/** For a world with the Ray and Training operators. */
export function restrictedScenarios(world) {
  test.concurrent('what operators add to a job passes Pod Security `restricted` if the job does', async () => {
    const namespace = await world.namespace(RESTRICTED);
    for (const job of jobsWithHelpers())
      await world.client.create(KINDS[job.kind], {
        ...job,
        metadata: { ...job.metadata, namespace },
      });
    await eventually(async () => {
      const { items } = await world.client.list(Pod, { namespace });
      const containers = items.flatMap(({ spec }) => [
        ...(spec.initContainers ?? []),
        ...spec.containers,
      ]);
      expect(
        containers
          .map(({ name }) => name)
          .filter((name) => !['ray', 'mpi', 'pytorch'].includes(name))
          .sort(),
      ).toEqual([
        'autoscaler',
        'init-pytorch',
        'kubectl-delivery',
        'ray-job-submitter',
        'ray-job-submitter',
        'wait-gcs-ready',
      ]);
    });
  });
}
