// Any manifest, in a queue that is made for it, on Nodes that are labelled for it.
import assert from 'node:assert/strict';
import { Event, Pod } from '@headway-k8s/core';
import type { World } from '../../../e2e/harness/world.js';
import { same } from '../compare.js';
import { patiently, submit } from '../ray/submit.js';
import type { Play } from '../suite.js';
import { runtimeFor } from '../trainer/jobs.js';
import {
  classesOf,
  ensure,
  LEVELS,
  nodesFor,
  object,
  referencesOf,
  resourcesOf,
  valuesOf,
} from './needs.js';
import { apart, conditionOf, K, kindOf, ofKind, QUEUE_API, Workload } from './objects.js';

const QUEUE_LABEL = `${K}queue-name`;

export const QUEUED_KINDS = [
  'AppWrapper',
  'Job',
  'JobSet',
  'MPIJob',
  'PyTorchJob',
  'RayCluster',
  'RayJob',
  'RayService',
  'TrainJob',
];

const workloadsIn = async ({ client }: World, namespace: string) =>
  (await client.list(Workload, { namespace })).items;

async function troubleIn({ client }: World, namespace: string, workload) {
  const pods = (await client.list(Pod, { namespace })).items;
  const warnings = (await client.list(Event, { namespace, fields: { type: 'Warning' } })).items;
  return [
    ...new Set(valuesOf('message', [workload.status, pods.map(({ status }) => status), warnings])),
  ].join(' ');
}

/** Waits until a namespace has so many Workloads, whose Pods have all been ready or have succeeded. */
export function untilRunning(world: World, namespace: string, count = 1, wanted = 'PodsReady') {
  return patiently(async () => {
    const workloads = await workloadsIn(world, namespace);
    same('the number of Workloads', workloads.length, count);
    for (const workload of workloads) {
      const runs =
        conditionOf(workload, wanted)?.startsWith('True') ||
        conditionOf(workload, 'Finished') === 'True/Succeeded';
      if (!runs) assert.fail(`it does not run: ${await troubleIn(world, namespace, workload)}`);
    }
    return workloads;
  });
}

function queuesFor(name: string, queueName: string, podSets) {
  const isPlaced = podSets.some(({ topologyRequest }) => topologyRequest);
  const levels = [...LEVELS, 'kubernetes.io/hostname'].map((nodeLabel) => ({ nodeLabel }));
  const coveredResources = Object.keys(
    Object.assign({ cpu: 0, memory: 0 }, ...podSets.map(({ template }) => resourcesOf(template))),
  );
  const resources = coveredResources.map((resource) => ({ name: resource, nominalQuota: '1Pi' }));
  const flavor = {
    nodeLabels: { sample: name },
    tolerations: [{ key: 'sample', operator: 'Exists' }],
    topologyName: isPlaced ? name : undefined,
  };
  const resourceGroups = [{ coveredResources, flavors: [{ name, resources }] }];
  return [
    object(QUEUE_API, 'Topology', name, { spec: { levels } }),
    object(QUEUE_API, 'ResourceFlavor', name, { spec: flavor }),
    object(QUEUE_API, 'ClusterQueue', name, { spec: { namespaceSelector: {}, resourceGroups } }),
    object(QUEUE_API, 'LocalQueue', queueName, { spec: { clusterQueue: name } }),
  ];
}

/** Edits a job as its user would have to, under Kueue too. Gives what else it needs. */
function prepare(job): object[] {
  job.metadata.labels = { [QUEUE_LABEL]: 'main', ...job.metadata.labels };
  for (const container of ['containers', 'initContainers']
    .flatMap((key) => valuesOf(key, job))
    .flat())
    if (/[<$]|PLACEHOLDER/.test(container.image)) container.image = 'example.com/trainer';
  if (job.kind === 'RayJob') job.spec.shutdownAfterJobFinishes = true;
  if (job.kind !== 'TrainJob') return [];
  for (const variable of job.spec.trainer?.env ?? []) variable.value &&= String(variable.value);
  const runtime = runtimeFor(job);
  job.spec.runtimeRef.kind = runtime.kind;
  return [runtime];
}

export const playInQueue: Play = async (world, written, whose) => {
  if (whose === 'upstream CRDs') return { result: 'skip', detail: 'it is played with our CRDs' };
  const documents = apart(written).filter(({ kind }) => kind !== 'ComputeDomain');
  const job = documents.find(({ kind }) => QUEUED_KINDS.includes(kind));
  const runtimes = prepare(job);
  if (job.spec.clusterSelector) {
    await assert.rejects(submit(world, documents), /clusterSelector/);
    return {
      result: 'pass',
      detail: 'its queue label is refused, as it runs on a cluster that it does not own',
    };
  }
  await ensure(world, 'default', classesOf(job));
  const namespace = await submit(world, [...runtimes, ...documents]);
  const count = documents.filter(
    ({ kind, metadata }) => kind !== 'Service' && metadata.labels?.[QUEUE_LABEL],
  ).length;
  const workloads = await patiently(async () => {
    const all = await workloadsIn(world, namespace);
    same('the number of Workloads', all.length, count);
    return all;
  });
  const podSets = workloads.flatMap(({ spec }) => spec.podSets);
  for (const node of nodesFor(namespace, job, podSets)) await world.cluster.addNode(node);
  await ensure(world, namespace, [
    ...referencesOf(namespace, podSets),
    ...queuesFor(namespace, job.metadata.labels[QUEUE_LABEL], podSets),
  ]);

  // No operator runs here to make an AppWrapper's Pods.
  const isWrapper = job.kind === 'AppWrapper';
  const { status } = (
    await untilRunning(world, namespace, count, isWrapper ? 'Admitted' : 'PodsReady')
  ).at(-1);
  const sizes = status.admission.podSetAssignments.map(({ name, count }) => `${name} × ${count}`);
  const placed = valuesOf('topologyAssignment', status).length > 0 ? ', placed by topology' : '';
  return {
    result: 'pass',
    detail: `${job.kind} ${isWrapper ? 'was admitted' : 'ran'} as ${sizes.join(', ')}${placed}`,
  };
};

/** A file of queues, which may name flavors that it does not make. */
export const playQueues: Play = async (world, written) => {
  const named = ofKind(written, 'ClusterQueue').flatMap((queue) =>
    valuesOf('flavors', queue).flat(),
  );
  const lacking = named.filter(
    ({ name }) => !ofKind(written, 'ResourceFlavor').some(({ metadata }) => metadata.name === name),
  );
  const documents = apart([
    ...written,
    ...lacking.map(({ name }) => object(QUEUE_API, 'ResourceFlavor', name)),
  ]);
  await submit(world, documents);
  for (const { kind, metadata } of ofKind(documents, 'ClusterQueue')) {
    await patiently(async () =>
      same(
        "the ClusterQueue's Active",
        conditionOf(await world.read(kindOf({ apiVersion: QUEUE_API, kind }), metadata), 'Active'),
        'True/Ready',
      ),
    );
  }
  return { result: 'pass', detail: 'its queues are active' };
};
