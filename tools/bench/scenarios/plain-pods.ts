import { Workload } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { eventually } from '@headway-k8s/testing';
import { completePod, has, podTemplate } from '../jobs/below.js';
import { named, Play } from '../jobs/play.js';
import { IN_QUEUE, openQueue, TIGHT_QUOTA } from '../jobs/queue.js';
import { measureDrain } from './drain.js';
import { scaled, type Scenario } from './scenario.js';

/** A Pod has started once its gates are lifted. */
class PodPlay extends Play {
  readonly kind = Pod;
  readonly usualCount = 1000;
  protected readonly usualSize = 1;

  manifest(metadata) {
    // A gated Pod can have no Node, and the kube-scheduler would only report that none has room.
    const { spec } = podTemplate('main', { restartPolicy: 'Never', isScheduled: true });
    return {
      metadata: { ...metadata, labels: IN_QUEUE },
      spec: { ...spec, schedulerName: 'none' },
    };
  }

  protected async follow() {
    await openQueue(this.arena, this.namespace, TIGHT_QUOTA);
    await this.arena.watch(
      Pod,
      (pod) =>
        pod.spec.schedulingGates ??
        this.see(pod.metadata.name, pod, ({ status }) => status.phase === 'Succeeded'),
    );
    await this.finishWhen(
      Workload,
      has('Finished'),
      ({ metadata }) => metadata.ownerReferences[0].name,
    );
  }

  endChild = (pod) => completePod(this.arena.client, pod);
}

export const plainPods: Scenario = {
  operators: ['queue'],
  async run(arena, operator, scale) {
    await arena.enter(operator);
    const play = await new PodPlay(arena).begin();
    await eventually(() => play.submit('first'));
    await play.milestones.of('first', 'finished');
    await arena.quiet();
    const pods = named('pod', scaled(play.usualCount, scale));
    return measureDrain(arena, pods.length, () => play.drain(pods));
  },
};
