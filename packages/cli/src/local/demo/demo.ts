import type { Cluster } from '@headway-k8s/cluster';
import { Node } from '@headway-k8s/core';
import { watchJobs, withConnection } from '@headway-k8s/inspect';
import { Applier } from '../../manifests/applier.js';
import type { FileObject } from '../../manifests/read.js';
import { servePage } from '../../ui/serve.js';
import type { Session } from '../with-cluster.js';
import { FIRST_JOBS, LATER_JOBS, PREEMPTED } from './jobs.js';
import { TEAMS_AND_QUEUES } from './teams.js';

export const DEMO_CLUSTER = { pods: 'simulated', racks: [2, 2, 4] } as const;

function untilRunning(
  { kubeconfig }: Cluster,
  { metadata }: typeof PREEMPTED,
  signal: AbortSignal,
) {
  return withConnection({ kubeconfig }, async (connection) => {
    for await (const { jobs } of watchJobs(connection, { namespace: metadata.namespace }, signal)) {
      if (jobs.some(({ name, state }) => name === metadata.name && state === 'Running')) return;
    }
  });
}

/** Fills a new cluster, and serves the page for it until the signal is aborted. */
export async function startDemo(cluster: Cluster, { self, say, signal }: Session): Promise<void> {
  const { client, kubeconfig } = cluster;
  const applier = new Applier(client, () => undefined);
  const apply = async (objects: readonly FileObject['object'][]) => {
    const placed = await applier.place(objects.map((object) => ({ object, place: 'the demo' })));
    for (const entry of placed) await applier.apply(entry);
  };

  say('Adding teams, queues and jobs.');
  await client.patch(Node, { name: 'node-16' }, { spec: { unschedulable: true } });
  await apply([...TEAMS_AND_QUEUES, ...FIRST_JOBS]);
  await untilRunning(cluster, PREEMPTED, signal);
  await apply(LATER_JOBS);
  say(`Open ${await servePage({ kubeconfig }, self, signal)}`, 'good');
}
