import { MPIJobV2 } from '@headway-k8s/api';
import { Job, Pod } from '@headway-k8s/core';
import { completeJob, has, podTemplate } from './below.js';
import { Play } from './play.js';

/** A job has started once its workers and its launcher's Job exist, and ends with that Job. */
export class MpiPlay extends Play {
  readonly kind = MPIJobV2;
  readonly usualCount = 300;
  protected readonly usualSize = 3;

  manifest(metadata, size: number) {
    const role = (replicas: number) => ({ replicas, template: podTemplate('mpi') });
    return { metadata, spec: { mpiReplicaSpecs: { Launcher: role(1), Worker: role(size - 1) } } };
  }

  protected async follow() {
    const see = (child) =>
      this.see(child.metadata.ownerReferences?.[0].name, child, (one) =>
        one.kind === Job.kind ? has('Complete')(one) : true,
      );
    await this.arena.watch(Pod, see);
    await this.arena.watch(Job, see);
    await this.finishWhen(MPIJobV2, has('Succeeded'));
  }

  endChild = async (child) => child.kind === Job.kind && completeJob(this.arena.client, child);
}
