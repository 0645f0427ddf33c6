import type { Cluster } from '@headway-k8s/cluster';
import { Node, Pod, timestamp } from '@headway-k8s/core';
import { watchJobs, withConnection, type State } from '@headway-k8s/inspect';
import { JOB_NAME_LABEL } from '@headway-k8s/jobs';
import { Applier } from '../../manifests/applier.js';
import type { FileObject } from '../../manifests/read.js';
import { servePage } from '../../ui/serve.js';
import type { Session } from '../with-cluster.js';
import { FIRST_JOBS, LATER_JOBS, ON_BAD_NODE, PREEMPTED, PREEMPTOR, SUCCEEDED } from './jobs.js';
import { TEAMS_AND_QUEUES } from './teams.js';

export const DEMO_CLUSTER = { pods: 'simulated', racks: [2, 2, 4] } as const;

function until(
  wanted: State,
  { metadata }: typeof PREEMPTED,
  { kubeconfig }: Cluster,
  signal: AbortSignal,
) {
  return withConnection({ kubeconfig }, async (connection) => {
    for await (const { jobs } of watchJobs(connection, { namespace: metadata.namespace }, signal)) {
      if (jobs.some(({ name, state }) => name === metadata.name && state === wanted)) return;
    }
  });
}

/** Does what a monitor of GPUs would. With a job's failure there, that makes the Node suspect. */
async function reportFaultyGpu({ client }: Cluster, { metadata }: typeof ON_BAD_NODE) {
  const labels = { matchLabels: { [JOB_NAME_LABEL]: metadata.name } };
  const [pod] = (await client.list(Pod, { namespace: metadata.namespace, labels })).items;
  const condition = {
    type: 'AcceleratedHardwareReady',
    status: 'False',
    reason: 'NvidiaDoubleBitError',
    message: 'GPU 3 has an uncorrectable ECC error',
    lastTransitionTime: timestamp(Date.now()),
  };
  const node = {
    metadata: { name: pod?.spec.nodeName ?? '' },
    status: { conditions: [condition] },
  };
  await client.apply(Node, node, { manager: 'gpu-monitor', subresource: 'status' });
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
  await until('Running', PREEMPTED, cluster, signal);
  await until('Succeeded', SUCCEEDED, cluster, signal);
  await apply(LATER_JOBS);
  await until('Failed', ON_BAD_NODE, cluster, signal);
  await reportFaultyGpu(cluster, ON_BAD_NODE);
  await until('Running', PREEMPTOR, cluster, signal);
  say(`Open ${await servePage({ kubeconfig }, self, signal)}`, 'good');
}
