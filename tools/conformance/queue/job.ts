// What a queued job's Workload must be, and what its start must do to it.
import assert from 'node:assert/strict';
import { createHash } from 'node:crypto';
import { Pod } from '@headway-k8s/core';
import { scriptPods } from '@headway-k8s/testing';
import type { World } from '../../../e2e/harness/world.js';
import { same, without } from '../compare.js';
import { patiently } from '../ray/submit.js';
import { at, conditionOf, K, kindOf, mapValues, numbersOf, Workload } from './objects.js';
import type { Amounts, PodSet } from './samples.js';

/** A job as its author wrote it, with the metadata that the server gave it. */
export interface Queued {
  readonly job;
  readonly podSets: readonly PodSet[];
}

export interface Grant {
  readonly clusterQueue: string;
  /** The flavor, as written, that a resource must come from. */
  readonly flavorOf: (resource: string) => { metadata; spec? };
}

/** Our own keys, and those that the API server puts on a Job's template. */
const NOT_KUEUES = /headway\.dev\/|job-name$|controller-uid$/;

const grantedOf = ({ count, granted = count }: PodSet) => granted;
const totalOf = (podSet: PodSet): Amounts =>
  mapValues(podSet.each, (amount) => amount * grantedOf(podSet));

function workloadNameOf({ apiVersion, kind, metadata: { name, uid } }) {
  const identity = [kind, apiVersion.split('/')[0], name, uid].join('\n');
  const hash = createHash('sha1').update(identity).digest('hex');
  return `${kind.toLowerCase()}-${name}-${hash.slice(0, 5)}`;
}

const workloadKey = (job) => ({ namespace: job.metadata.namespace, name: workloadNameOf(job) });

export function workloadWith(world: World, job, conditions: Record<string, string>) {
  return patiently(async () => {
    const workload = await world.read(Workload, workloadKey(job));
    const found = mapValues(conditions, (_, type) => conditionOf(workload, type));
    same("the Workload's conditions", found, conditions);
    return workload;
  });
}

const isSuspended = ({ spec }) => (spec.runPolicy ?? spec).suspend ?? false;

const placementOf = ({ metadata = {}, spec = {} } = {}) => ({
  labels: without(metadata.labels, NOT_KUEUES),
  annotations: without(metadata.annotations, NOT_KUEUES),
  nodeSelector: spec.nodeSelector ?? {},
  tolerations: spec.tolerations ?? [],
  schedulingGates: spec.schedulingGates ?? [],
});

const containersOf = ({ spec }) =>
  spec.containers.map(({ name, image, command, args, resources }) => ({
    name,
    image,
    command,
    args,
    requests: numbersOf(resources.requests),
  }));

function checkWorkload(workload, { job, podSets }: Queued) {
  const { metadata, spec } = workload;
  const { name, uid, labels } = job.metadata;
  same(
    "the Workload's owners",
    metadata.ownerReferences.map((o) => [o.apiVersion, o.kind, o.name, o.uid, o.controller]),
    [[job.apiVersion, job.kind, name, uid, true]],
  );
  same("the Workload's labels", metadata.labels, { [`${K}job-uid`]: uid });
  same("the Workload's finalizers", metadata.finalizers, [`${K}resource-in-use`]);
  same(
    "the Workload's queue, priority and active",
    [spec.queueName, spec.priority, spec.active],
    [labels[`${K}queue-name`], 0, true],
  );
  const size = ({ name, count, minCount }) => ({ name, count, minCount });
  same('the pod sets', spec.podSets.map(size), podSets.map(size));
  for (const [index, podSet] of podSets.entries()) {
    const { template } = spec.podSets[index];
    const written = at(job, podSet.template);
    same(`the placement of pod set ${podSet.name}`, placementOf(template), placementOf(written));
    // A RayJob need not write its submitter's template.
    if (written)
      same(`the containers of ${podSet.name}`, containersOf(template), containersOf(written));
  }
}

/** `reason` is that of its Workload's `QuotaReserved=False`. */
export async function checkWaiting(world: World, queued: Queued, reason: string) {
  const { job } = queued;
  const workload = await workloadWith(world, job, { QuotaReserved: `False/${reason}` });
  checkWorkload(workload, queued);
  same('the admission while it waits', workload.status.admission, undefined);
  assert.ok(isSuspended(await world.read(kindOf(job), job.metadata)), 'it runs without quota');
}

/** Gives what it uses, by `flavor/resource`. */
export async function checkStarted(world: World, queued: Queued, grant: Grant): Promise<Amounts> {
  const { job, podSets } = queued;
  const { clusterQueue, flavorOf } = grant;
  const workload = await workloadWith(world, job, {
    QuotaReserved: 'True/QuotaReserved',
    Admitted: 'True/Admitted',
    PodsReady: 'True/Started',
  });
  checkWorkload(workload, queued);
  const { admission } = workload.status;
  same('the ClusterQueue', admission.clusterQueue, clusterQueue);
  same(
    'the assignments',
    admission.podSetAssignments.map((one) => ({
      ...one,
      resourceUsage: numbersOf(one.resourceUsage),
    })),
    podSets.map((podSet) => ({
      name: podSet.name,
      count: grantedOf(podSet),
      flavors: mapValues(podSet.each, (_, resource) => flavorOf(resource).metadata.name),
      resourceUsage: totalOf(podSet),
    })),
  );

  const started = await world.read(kindOf(job), job.metadata);
  assert.ok(!isSuspended(started), 'it is admitted and suspended');
  const usage: Amounts = {};
  for (const podSet of podSets) {
    const expected = placementOf(at(job, podSet.template));
    expected.labels[`${K}podset`] = podSet.name;
    expected.labels[`${K}local-queue-name`] = job.metadata.labels[`${K}queue-name`];
    expected.labels[`${K}cluster-queue-name`] = clusterQueue;
    expected.annotations[`${K}workload`] = workload.metadata.name;
    for (const [resource, amount] of Object.entries(totalOf(podSet))) {
      const { metadata, spec } = flavorOf(resource);
      expected.nodeSelector = { ...expected.nodeSelector, ...spec?.nodeLabels };
      usage[`${metadata.name}/${resource}`] = (usage[`${metadata.name}/${resource}`] ?? 0) + amount;
    }
    same(`the template of ${podSet.name}`, placementOf(at(started, podSet.template)), expected);
    if (podSet.granted) same('the parallelism', started.spec.parallelism, podSet.granted);
    await patiently(async () => {
      const pods = await podsOf(world, job, podSet.name);
      same(
        `the Pods of ${podSet.name}`,
        pods.map(({ spec, status }) => [status.phase, spec.nodeSelector ?? {}]),
        Array(grantedOf(podSet)).fill(['Running', expected.nodeSelector]),
      );
    });
  }
  return usage;
}

async function podsOf({ client }: World, job, podSet?: string) {
  const { namespace, name } = workloadKey(job);
  return (await client.list(Pod, { namespace })).items.filter(
    ({ metadata: { labels, annotations } }) =>
      annotations?.[`${K}workload`] === name && (!podSet || labels[`${K}podset`] === podSet),
  );
}

/** Lets the Pods that have these labels exit, until the job has succeeded. */
export async function succeed(world: World, job, labels = {}) {
  const { namespace } = job.metadata;
  await patiently(async () => {
    await scriptPods(world.client, { namespace, labels }, { runFor: '0s' });
    const workload = await world.read(Workload, workloadKey(job));
    same(
      "the Workload's ending, finalizers and kept admission",
      [
        conditionOf(workload, 'Finished'),
        workload.metadata.finalizers ?? [],
        !!workload.status.admission,
      ],
      ['True/Succeeded', [], true],
    );
  });
}

export async function remove(world: World, job) {
  await world.client.delete(kindOf(job), job.metadata, { propagation: 'Background' });
  await patiently(async () => {
    same('Pods left', (await podsOf(world, job)).length, 0);
    assert.ok(!(await world.client.get(Workload, workloadKey(job))), 'its Workload is still there');
  });
}
