import { PyTorchJob } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { completePod, has, podTemplate } from './below.js';
import { Play } from './play.js';

export class TrainingPlay extends Play {
  readonly kind = PyTorchJob;
  readonly usualCount = 500;
  protected readonly usualSize = 4;

  manifest(metadata, size: number) {
    const role = (replicas: number) => ({ replicas, template: podTemplate('pytorch') });
    return { metadata, spec: { pytorchReplicaSpecs: { Master: role(1), Worker: role(size - 1) } } };
  }

  protected async follow() {
    await this.arena.watch(Pod, (pod) => {
      const job = pod.metadata.labels?.['training.kubeflow.org/job-name'];
      return job && this.see(job, pod, ({ status }) => status.phase === 'Succeeded');
    });
    await this.finishWhen(PyTorchJob, has('Succeeded'));
  }

  endChild = (pod) => completePod(this.arena.client, pod);
}
