import assert from 'node:assert/strict';
import { resolve } from 'node:path';
import { Job, Pod } from '@headway-k8s/core';
import { podScript } from '@headway-k8s/testing';
import type { World } from '../../../e2e/harness/world.js';
import { same } from '../compare.js';
import { patiently, submit } from '../ray/submit.js';
import type { Play, Suite } from '../suite.js';
import { playFlavor, playSharedQuota } from './flavors.js';
import { checkStarted, checkWaiting, remove, succeed } from './job.js';
import { apart, at, inNamespace, K, kindOf, ofKind, Workload } from './objects.js';
import { checkQueues } from './queues.js';
import { lackMpiOperator, quoteFractions, refuseForeignFlavor } from './refusals.js';
import { FEATURE_SETUPS, FEATURES, NODES, SETUPS, STORIES, type Story } from './samples.js';
import { playInQueue, playQueues, QUEUED_KINDS } from './field.js';
import { playFeature, ProvisioningRequest } from './features.js';
import { openCrd } from '../../../e2e/harness/open-crd.js';

const playSetup: Play = async (world, documents) => {
  const setup = apart(documents);
  await checkQueues(world, await submit(world, setup), setup);
  return { result: 'pass', detail: 'its queues are active, with nothing used' };
};

/** The job as written, with its stored metadata. Of a CronJob, the first that it makes. */
export async function jobFrom({ client }: World, namespace: string, written) {
  const isCron = written.kind === 'CronJob';
  const { metadata } = await patiently(async () => {
    const [first] = (await client.list(isCron ? Job : kindOf(written), { namespace })).items;
    assert.ok(first, 'there is no job');
    return first;
  });
  if (!isCron) return { ...written, metadata };
  const cron = inNamespace(written, namespace);
  await client.patch(kindOf(cron), cron.metadata, { spec: { suspend: true } });
  // The next minute may have begun meanwhile.
  for (const other of (await client.list(Job, { namespace })).items) {
    if (other.metadata.uid !== metadata.uid) await remove(world, other);
  }
  return { apiVersion: 'batch/v1', kind: 'Job', metadata, spec: written.spec.jobTemplate.spec };
}

const tell =
  (story: Story): Play =>
  async (world, documents, whose, readSample) => {
    const { podSets, objects = [], endedBy } = story;
    if (story.needsMpiCrd && whose === 'upstream CRDs') return lackMpiOperator(world, documents);
    const caveats = [];
    let [written] = apart(documents);
    if (story.hasBareFraction && whose === 'upstream CRDs') {
      written = await quoteFractions(world, written);
      caveats.push('the CRD refuses cpu: 0.5, so that was put in quotes');
    }
    for (const { template } of story.sleeps ? podSets : []) {
      at(written, template).metadata = { annotations: podScript({ runFor: 'forever' }) };
    }
    const setup = apart(await readSample(story.setup));
    const [[flavor], [clusterQueue]] = ['ResourceFlavor', 'ClusterQueue'].map((kind) =>
      ofKind(setup, kind),
    );

    // Its LocalQueue comes last, so that it is seen to wait.
    const namespace = await submit(world, [flavor, clusterQueue, ...objects, written]);
    const job = await jobFrom(world, namespace, written);
    const count = async (kind) => (await world.client.list(kind, { namespace })).items.length;
    await checkWaiting(world, { job, podSets }, 'Inadmissible');
    same('Pods before admission', await count(Pod), 0);
    const own = ofKind(setup, 'LocalQueue').filter(
      ({ metadata }) => metadata.name === job.metadata.labels[`${K}queue-name`],
    );
    await world.client.create(kindOf(own[0]), inNamespace(own[0], namespace));

    const grant = { clusterQueue: clusterQueue.metadata.name, flavorOf: () => flavor };
    const usage = await checkStarted(world, { job, podSets }, grant);
    await checkQueues(world, namespace, setup, { admitted: 1, usage }, own);
    same('Workloads of the job and its children', await count(Workload), 1);
    if (story.isEndless) await remove(world, job);
    else await succeed(world, job, endedBy && { [`${K}podset`]: endedBy });
    await checkQueues(world, namespace, setup, {}, own);

    const sizes = podSets.map(({ name, count, granted }) =>
      granted ? `${name} × ${granted} of ${count}` : `${name} × ${count}`,
    );
    const ending = story.isEndless ? 'was deleted' : 'succeeded';
    const detail = `${job.kind} ran as ${sizes.join(', ')}, ${ending}, and freed its quota`;
    return { result: 'pass', detail: [detail, ...caveats].join('; ') };
  };

export const SHARED_QUOTA_JOB = 'admin--shared-quota-sample-job.yaml';

export const queueSuite: Suite = {
  name: 'queue',
  beside: ['jobset', 'ray', 'training'],
  flags: [`--config=${resolve('tools/conformance/queue/configuration.yaml')}`],
  nodes: NODES,
  crds: [
    ProvisioningRequest,
    kindOf({ apiVersion: 'workload.codeflare.dev/v1beta2', kind: 'AppWrapper' }),
  ].map(openCrd),
  plays: new Map([
    ...[...SETUPS, ...FEATURE_SETUPS].map((file) => [file, playSetup] as const),
    ...Object.entries(STORIES).map(([file, story]) => [file, tell(story)] as const),
    ...Object.entries(FEATURES).map(([file, feature]) => [file, playFeature(feature)] as const),
    ['admin--minimal-cq.yaml', refuseForeignFlavor],
    ['admin--resource-flavor-empty.yaml', playFlavor],
    ['admin--resource-flavor-taints.yaml', playFlavor],
    [SHARED_QUOTA_JOB, playSharedQuota],
  ]),
  fieldPlays: {
    ClusterQueue: playQueues,
    ...Object.fromEntries(QUEUED_KINDS.map((kind) => [kind, playInQueue])),
  },
  alone: [SHARED_QUOTA_JOB],
};
