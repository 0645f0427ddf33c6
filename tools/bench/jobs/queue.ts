import { ClusterQueue, LocalQueue, ResourceFlavor, Workload } from '@headway-k8s/api';
import { Job } from '@headway-k8s/core';
import { eventually } from '@headway-k8s/testing';
import type { Arena } from '../arena/arena.js';
import { completeJob, GPU, has, podTemplate } from './below.js';
import { Play } from './play.js';

export const QUEUE = 'team';
export const IN_QUEUE = { 'kueue.x-k8s.io/queue-name': QUEUE };
export const TIGHT_QUOTA = 50;

/** A queue with room for so many Pods. */
export async function openQueue(
  { client }: Arena,
  namespace: string,
  pods: number,
  { gpusEach = 1, preemption = undefined } = {},
) {
  const resources = [
    { name: 'cpu', nominalQuota: pods },
    { name: 'memory', nominalQuota: `${pods}Gi` },
    { name: GPU, nominalQuota: pods * gpusEach },
  ];
  const coveredResources = resources.map(({ name }) => name);
  const group = { coveredResources, flavors: [{ name: 'any', resources }] };
  const apply = (kind, metadata, spec?: object) =>
    // Kueue is ready a moment before its webhooks are.
    eventually(() => client.apply(kind, { metadata, spec }, { manager: 'bench' }));
  await apply(ResourceFlavor, { name: 'any' });
  await apply(
    ClusterQueue,
    { name: QUEUE },
    { namespaceSelector: {}, resourceGroups: [group], preemption },
  );
  await apply(LocalQueue, { name: QUEUE, namespace }, { clusterQueue: QUEUE });
  await eventually(async () => {
    if (!has('Active')(await client.get(LocalQueue, { name: QUEUE, namespace })))
      throw new Error('the queue is not active');
  });
}

export class QueuePlay extends Play {
  readonly kind = Job;
  readonly usualCount = 1000;
  protected readonly usualSize = 1;

  manifest(metadata, size: number) {
    const template = podTemplate('main', { restartPolicy: 'Never' });
    return {
      metadata: { ...metadata, labels: IN_QUEUE },
      spec: { suspend: true, parallelism: size, completions: size, template },
    };
  }

  protected childrenFor = () => 1;

  protected async follow() {
    await openQueue(this.arena, this.namespace, TIGHT_QUOTA);
    await this.arena.watch(
      Job,
      (job) => job.spec.suspend || this.see(job.metadata.name, job, has('Complete')),
    );
    await this.finishWhen(Workload, has('Finished'), ({ metadata }) => {
      return metadata.ownerReferences?.[0].name ?? metadata.name;
    });
  }

  endChild = (job) => completeJob(this.arena.client, job);
}
