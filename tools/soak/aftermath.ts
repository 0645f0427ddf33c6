// What must be so once the faults have stopped.
import { ClusterQueue, RayCluster, Workload } from '@headway-k8s/api';
import { ConfigMap, Namespace, Pod, publishedWaits } from '@headway-k8s/core';
import { Service, ServiceAccount } from '@headway-k8s/core';
import { scriptPods } from '@headway-k8s/testing';
import { describeJob, HOME, QUEUE, QUOTA } from './flow.js';
import { batchJob, FAMILIES, JOB_KINDS, JOB_LABEL, manifestOf } from './jobs.js';
import { pyTorchJob, RAY_WORKERS, rayCluster, xgBoostJob } from './jobs.js';
import { persist } from './patience.js';
import type { Scene } from './scene.js';

const STANDING = { fate: 'succeeds', runSeconds: 0 } as const;
const SERVING = { namespace: HOME, name: 'serving' };

/** These stand through the whole storm: three jobs that cannot run, and a cluster that must. */
export async function addStandingJobs({ flow, cluster }: Scene) {
  await flow.insistOn(pyTorchJob, { ...STANDING, name: 'no-image', stuck: 'ImagePullBackOff' });
  await flow.insistOn(xgBoostJob, { ...STANDING, name: 'no-queue', queue: 'late' });
  await flow.insistOn(batchJob(QUOTA + 1), { ...STANDING, name: 'too-big', queue: 'main' });
  await cluster.client.create(
    RayCluster,
    manifestOf(rayCluster, { ...STANDING, ...SERVING }, HOME),
  );
}

async function untrueWaits({ ledger, observer, cluster: { client } }: Scene) {
  const reasonsOf = (job) => publishedWaits(job).map(({ reason }) => reason);
  const waitsOf = (name: string) => reasonsOf(ledger.entries.get(name)!.job);
  const podsOf = (name: string) =>
    observer.pods().filter(({ metadata }) => metadata.labels?.[JOB_LABEL] === name).length;
  const serving = await client.get(RayCluster, SERVING);
  const { items } = await client.list(Workload, { namespace: HOME });
  const inLine = items
    .find(({ metadata }) => metadata.ownerReferences?.[0]?.name === 'too-big')
    ?.status?.conditions?.find(({ type }) => type === 'QuotaReserved');

  const shown = {
    'no-image': [`${waitsOf('no-image')}`, /^ImagePullFailed$/],
    'no-queue': [
      `${waitsOf('no-queue')}, ${podsOf('no-queue')} Pods`,
      /^LocalQueueDoesNotExist, 0 Pods$/,
    ],
    'too-big': [
      `${inLine?.message}, ${podsOf('too-big')} Pods`,
      /even with all quota free.*needs 7 cpu.*, 0 Pods$/,
    ],
    serving: [
      `${[serving?.status?.state, ...reasonsOf(serving)]}, ${podsOf('serving')} Pods`,
      new RegExp(`^ready, ${RAY_WORKERS + 1} Pods$`),
    ],
  } as const;
  return Object.entries(shown)
    .filter(([, [text, truth]]) => !truth.test(text))
    .map(([name, [text, truth]]) => `${name} shows "${text}", not ${truth}`);
}

async function unfinished({ flow, ledger }: Scene) {
  await flow.tidy();
  return ledger.living
    .filter(({ order, end }) => order.runSeconds > 0 || (!end && order.name !== 'too-big'))
    .map((entry) => `${entry.order.name} hung: ${describeJob(entry)}`);
}

async function leftovers({ cluster: { client } }: Scene) {
  const left: string[] = [];
  const kinds = [...JOB_KINDS, RayCluster, Workload, Pod, Service, ConfigMap, ServiceAccount];
  for (const kind of [...kinds, Namespace]) {
    for (const { metadata } of (await client.list(kind)).items) {
      const { name, namespace = name, finalizers = [] } = metadata;
      if (namespace.startsWith(HOME) && ![HOME, 'default', 'kube-root-ca.crt'].includes(name))
        left.push(`${kind.kind} ${namespace}/${name} is left, with finalizers [${finalizers}]`);
    }
    if (left.length > 0) return left;
  }
  const { reservingWorkloads, pendingWorkloads } = (await client.get(ClusterQueue, QUEUE))!.status!;
  return reservingWorkloads || pendingWorkloads
    ? [`the empty queue counts ${reservingWorkloads} admitted and ${pendingWorkloads} pending`]
    : [];
}

/** Gives what is still wrong when patience runs out. */
export async function settle(scene: Scene): Promise<string[]> {
  const { flow, ledger, cluster } = scene;
  const lasting = (find: (scene: Scene) => Promise<string[]>) =>
    persist(async () => {
      const problems = await find(scene);
      if (problems.length > 0) throw new AggregateError(problems);
      return [];
    }).catch((error) => error.errors ?? [error.message]);

  // Each operator, and its webhook, must still take a new job.
  for (const [index, family] of FAMILIES.entries()) {
    const order = {
      name: `last-${index}`,
      fate: 'succeeds',
      runSeconds: 1,
      queue: 'main',
    } as const;
    await flow.insistOn(family.at(-1)!, order);
  }
  const problems = await lasting(untrueWaits);

  // A wait is true if taking its cause away ends it.
  await flow.addLocalQueue(HOME, 'late');
  const stuck = { namespace: HOME, labels: { [JOB_LABEL]: 'no-image' } };
  await persist(() => scriptPods(cluster.client, stuck, { stuck: null }));
  problems.push(...(await lasting(unfinished)));

  for (const entry of ledger.living) await persist(() => flow.dismiss(entry));
  await persist(() => cluster.client.delete(RayCluster, SERVING));
  return [...problems, ...(await lasting(leftovers))];
}
