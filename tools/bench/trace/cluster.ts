// The Nodes, queues and jobs of a replay, which are the same for both sides.
import { ClusterQueue, LocalQueue, ResourceFlavor, Topology } from '@headway-k8s/api';
import { Namespace, type Kind } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { eventually } from '@headway-k8s/testing';
import { GPU } from '../jobs/below.js';
import { IN_QUEUE, QUEUE } from '../jobs/queue.js';
import { LEVELS, RACKS, racksOf } from '../jobs/racks.js';
import { GPUS_PER_NODE, NODES, type TracedJob } from './window.js';

const NODES_PER_RACK = 10;
const [, RACK] = LEVELS;

export const TRACE_NODES = racksOf(1, NODES / NODES_PER_RACK, NODES_PER_RACK);

export const podsOf = ({ gpus }: TracedJob) => Math.ceil(gpus / GPUS_PER_NODE);

export function jobSetOf(job: TracedJob) {
  const pods = podsOf(job);
  const resources = { limits: { [GPU]: job.gpus / pods } };
  const template = {
    metadata: { annotations: { 'kueue.x-k8s.io/podset-preferred-topology': RACK } },
    spec: {
      restartPolicy: 'Never',
      containers: [{ name: 'main', image: 'example.com/trainer:1', resources }],
    },
  };
  const spec = { parallelism: pods, completions: pods, backoffLimit: 0, template };
  return {
    metadata: { name: job.name, namespace: job.tenant, labels: IN_QUEUE },
    spec: {
      failurePolicy: { maxRestarts: 10_000 },
      replicatedJobs: [{ name: 'workers', replicas: 1, template: { spec } }],
    },
  };
}

/** Each tenant has quota in proportion to its demand in the window, and may borrow all the rest. */
export async function openQueues(client: ApiClient, jobs: readonly TracedJob[], hours: number) {
  const apply = (kind: Kind, name: string, spec?: object, namespace?: string) =>
    eventually(() =>
      client.apply(kind, { metadata: { name, namespace }, spec }, { manager: 'bench' }),
    );
  await apply(Topology, RACKS, { levels: LEVELS.map((nodeLabel) => ({ nodeLabel })) });
  await apply(ResourceFlavor, RACKS, { topologyName: RACKS, nodeLabels: { pool: RACKS } });

  const demandOf = (some: readonly TracedJob[]) =>
    some.reduce((sum, job) => sum + job.gpus * Math.min(job.hours, hours - job.arrival), 0);
  for (const tenant of new Set(jobs.map((job) => job.tenant))) {
    const share = demandOf(jobs.filter((job) => job.tenant === tenant)) / demandOf(jobs);
    const resources = [{ name: GPU, nominalQuota: Math.ceil(share * NODES * GPUS_PER_NODE) }];
    await apply(Namespace, tenant);
    await apply(ClusterQueue, tenant, {
      cohortName: 'all',
      namespaceSelector: {},
      resourceGroups: [{ coveredResources: [GPU], flavors: [{ name: RACKS, resources }] }],
    });
    await apply(LocalQueue, QUEUE, { clusterQueue: tenant }, tenant);
  }
}
