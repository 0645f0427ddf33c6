// The samples about flavors, which show what they do only when jobs are sent through them.
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { Job } from '@headway-k8s/core';
import type { World } from '../../../e2e/harness/world.js';
import { submit } from '../ray/submit.js';
import type { Play } from '../suite.js';
import { checkStarted, checkWaiting, succeed, type Queued } from './job.js';
import { apart, inNamespace, K, ofKind, QUEUE_API } from './objects.js';
import { checkQueues } from './queues.js';
import { main, SHARED_QUOTA, type Amounts } from './samples.js';

async function queue(world: World, namespace: string, written, each: Amounts): Promise<Queued> {
  const { metadata } = await world.client.create(Job, inNamespace(written, namespace));
  return { job: { ...written, metadata }, podSets: main(1, each) };
}

export const queuesOn = ({ metadata: { name } }) => [
  {
    apiVersion: QUEUE_API,
    kind: 'ClusterQueue',
    metadata: { name: 'probe' },
    spec: {
      namespaceSelector: {},
      resourceGroups: [
        {
          coveredResources: ['cpu'],
          flavors: [{ name, resources: [{ name: 'cpu', nominalQuota: 2 }] }],
        },
      ],
    },
  },
  {
    apiVersion: QUEUE_API,
    kind: 'LocalQueue',
    metadata: { name: 'main' },
    spec: { clusterQueue: 'probe' },
  },
];

export const probe = (name: string, tolerations = []) => ({
  apiVersion: 'batch/v1',
  kind: 'Job',
  metadata: { name, labels: { [`${K}queue-name`]: 'main' } },
  spec: {
    template: {
      spec: {
        restartPolicy: 'Never',
        tolerations,
        containers: [{ name: 'main', image: 'busybox', resources: { requests: { cpu: 1 } } }],
      },
    },
  },
});

/** A lone flavor gets a queue. A Job runs on it if, and only if, it tolerates the flavor's taints. */
export const playFlavor: Play = async (world, [written]) => {
  const setup = apart([written, ...queuesOn(written)]);
  const [flavor, { metadata }] = setup;
  const namespace = await submit(world, setup);
  await checkQueues(world, namespace, setup);

  const taints = flavor.spec?.nodeTaints ?? [];
  const tolerations = taints.map(({ key }) => ({ key, operator: 'Exists' }));
  const pending = Number(taints.length > 0);
  const intolerant = pending && (await queue(world, namespace, probe('intolerant'), { cpu: 1 }));
  const tolerant = await queue(world, namespace, probe('tolerant', tolerations), { cpu: 1 });
  const grant = { clusterQueue: metadata.name, flavorOf: () => flavor };
  const usage = await checkStarted(world, tolerant, grant);
  if (intolerant) await checkWaiting(world, intolerant, 'Pending');
  await checkQueues(world, namespace, setup, { admitted: 1, pending, usage });
  const only = intolerant ? ', and one that does not tolerate its taint waits' : '';
  return { result: 'pass', detail: `a Job runs on the flavor${only}` };
};

/** The sample's queue has quota in credits, which no Pod requests. */
export const CREDIT_FOR_EACH_CPU = {
  apiVersion: 'config.kueue.x-k8s.io/v1beta2',
  kind: 'Configuration',
  resources: { transformations: [{ input: 'cpu', outputs: { cpu_credits: 1 } }] },
};

/** Each copy takes 3 CPUs. Two flavors have 9 each, and there are 14 credits for both. */
export const playSharedQuota: Play = async (world, [written], _, readSample) => {
  const config = join(world.cluster.stateDirectory, 'credits.json');
  await writeFile(config, JSON.stringify(CREDIT_FOR_EACH_CPU));
  await world.operator('queue').restart([`--config=${config}`]);

  const setup = apart(await readSample(SHARED_QUOTA));
  const namespace = await submit(world, setup);
  await checkQueues(world, namespace, setup);
  const [onDemand, spot, credits] = ofKind(setup, 'ResourceFlavor');
  const copy = () => queue(world, namespace, written, { cpu: 3, cpu_credits: 3 });
  const on = (flavor) => ({
    clusterQueue: ofKind(setup, 'ClusterQueue')[0].metadata.name,
    flavorOf: (resource: string) => (resource === 'cpu' ? flavor : credits),
  });

  const running = [];
  for (const flavor of [onDemand, onDemand, onDemand, spot]) {
    running.push(await copy());
    await checkStarted(world, running.at(-1), on(flavor));
  }
  const fifth = await copy();
  await checkWaiting(world, fifth, 'Pending');
  const usage = {
    [`${onDemand.metadata.name}/cpu`]: 9,
    [`${spot.metadata.name}/cpu`]: 3,
    [`${credits.metadata.name}/cpu_credits`]: 12,
  };
  await checkQueues(world, namespace, setup, { admitted: 4, pending: 1, usage });

  const [{ job }] = running;
  await succeed(world, job, { 'batch.kubernetes.io/job-name': job.metadata.name });
  await checkStarted(world, fifth, on(onDemand));
  return {
    result: 'pass',
    detail:
      'at a credit for each CPU, 3 copies run on on-demand, 1 on spot, and a fifth once one ends',
  };
};
