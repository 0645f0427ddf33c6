// Nodes in blocks and racks that have no kubelet, and a queue that places Workloads on them.
import { ClusterQueue, LocalQueue, ResourceFlavor, Topology } from '@headway-k8s/api';
import { Node } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { eventually } from '@headway-k8s/testing';
import { conditions, GPU, has } from './below.js';
import { inParallel } from './play.js';

export const LEVELS = ['example.com/block', 'example.com/rack', 'kubernetes.io/hostname'];
export const RACKS = 'racks';

const padded = (index: number) => String(index).padStart(4, '0');

export function racksOf(blocks: number, racks: number, nodes: number) {
  return Array.from({ length: blocks * racks * nodes }, (_, index) => {
    const name = `node-${padded(index)}`;
    const values = [
      `b${padded(Math.floor(index / nodes / racks))}`,
      `r${padded(Math.floor(index / nodes))}`,
      name,
    ];
    const labels = {
      pool: RACKS,
      ...Object.fromEntries(LEVELS.map((level, at) => [level, values[at]])),
    };
    return { name, labels, gpus: 8 };
  });
}

export const addNodes = (client: ApiClient, nodes: ReturnType<typeof racksOf>) =>
  inParallel(nodes, async ({ name, labels, gpus }) => {
    const allocatable = { cpu: 96, memory: '1Ti', pods: 110, [GPU]: gpus };
    await client.create(Node, {
      metadata: { name, labels },
      status: { allocatable, conditions: conditions(['Ready']) },
    });
    // No controller runs to lift the taint that a new Node gets.
    await client.patch(Node, { name }, { spec: { taints: null } });
  });

export async function openRacks(client: ApiClient, nodes: ReturnType<typeof racksOf> = []) {
  await addNodes(client, nodes);
  const apply = (kind, spec: object, namespace?: string) =>
    eventually(() =>
      client.apply(kind, { metadata: { name: RACKS, namespace }, spec }, { manager: 'bench' }),
    );
  const flavors = [{ name: RACKS, resources: [{ name: GPU, nominalQuota: 1_000_000 }] }];
  await apply(Topology, { levels: LEVELS.map((nodeLabel) => ({ nodeLabel })) });
  await apply(ResourceFlavor, { topologyName: RACKS, nodeLabels: { pool: RACKS } });
  await apply(ClusterQueue, {
    namespaceSelector: {},
    preemption: { withinClusterQueue: 'LowerPriority' },
    resourceGroups: [{ coveredResources: [GPU], flavors }],
  });
  await apply(LocalQueue, { clusterQueue: RACKS }, 'default');
  await eventually(async () => {
    if (!has('Active')(await client.get(LocalQueue, { name: RACKS, namespace: 'default' })))
      throw new Error('the queue is not active');
  }, 120_000);
}

export function workloadOf(name: string, podSets, priority = 0) {
  const withTemplates = podSets.map(({ gpus, ...podSet }) => {
    const container = {
      name: 'main',
      image: 'none',
      resources: { requests: { [GPU]: gpus }, limits: { [GPU]: gpus } },
    };
    return { ...podSet, template: { spec: { restartPolicy: 'Never', containers: [container] } } };
  });
  return {
    metadata: { name, namespace: 'default' },
    spec: { queueName: RACKS, priority, podSets: withTemplates },
  };
}
