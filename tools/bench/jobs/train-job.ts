import { JobSet, TrainerLabel, TrainingRuntime, TrainJob } from '@headway-k8s/api';
import { eventually } from '@headway-k8s/testing';
import { completeJobSet, has, podTemplate } from './below.js';
import { Play } from './play.js';

const RUNTIME = 'torch';

/** The controller below is JobSet's. */
export class TrainJobPlay extends Play {
  readonly kind = TrainJob;
  readonly usualCount = 500;
  protected readonly usualSize = 4;

  manifest(metadata, size: number) {
    const runtimeRef = { kind: TrainingRuntime.kind, name: RUNTIME };
    return { metadata, spec: { runtimeRef, trainer: { numNodes: size } } };
  }

  protected childrenFor = () => 1;

  protected async follow() {
    const { arena, namespace } = this;
    const template = {
      metadata: { labels: { [TrainerLabel.ancestor]: 'trainer' } },
      spec: { template: podTemplate('node') },
    };
    const spec = {
      mlPolicy: { numNodes: 1, torch: {} },
      template: { spec: { replicatedJobs: [{ name: 'node', template }] } },
    };
    // Trainer is ready a moment before its webhooks are.
    await eventually(() =>
      arena.client.create(TrainingRuntime, { metadata: { name: RUNTIME, namespace }, spec }),
    );
    await arena.watch(JobSet, (jobSet) => this.see(jobSet.metadata.name, jobSet, has('Completed')));
    await this.finishWhen(TrainJob, has('Complete'));
  }

  endChild = (jobSet) => completeJobSet(this.arena.client, jobSet);
}
