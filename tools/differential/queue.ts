import assert from 'node:assert/strict';
import { setTimeout as sleep } from 'node:timers/promises';
import { CREDIT_FOR_EACH_CPU, probe, queuesOn } from '../conformance/queue/flavors.js';
import { remove, succeed, workloadWith } from '../conformance/queue/job.js';
import { apart, at, K, mapValues, ofKind, QUEUE_API } from '../conformance/queue/objects.js';
import { checkQueues } from '../conformance/queue/queues.js';
import {
  FAIR_ADMISSION,
  FEATURE_SETUPS,
  FEATURES,
  SETUPS,
  SHARED_QUOTA,
} from '../conformance/queue/samples.js';
import { STORIES, type Story } from '../conformance/queue/samples.js';
import { jobFrom, queueSuite, SHARED_QUOTA_JOB } from '../conformance/queue/suite.js';
import { LINGER_MS } from '../conformance/training/suite.js';
import { create, kindsOf, runUntilTold, type Script, type Stage, type Suite } from './suite.js';

const waits = ({ world }: Stage, job, reason: string) =>
  workloadWith(world, job, { QuotaReserved: `False/${reason}` });
const runs = ({ world }: Stage, job) => workloadWith(world, job, { PodsReady: 'True/Started' });

async function setUp(stage: Stage, documents) {
  const setup = apart(documents, stage.namespace);
  await create(stage, setup);
  await checkQueues(stage.world, stage.namespace, setup);
}

const runSetup: Script = async function* (stage, documents) {
  await setUp(stage, documents);
  yield 'active';
};

const tell = (story: Story): Script =>
  async function* (stage, documents) {
    const { world, namespace, readSample } = stage;
    const [written] = apart(documents, namespace);
    // Its Jobs' labels have a hash of its name.
    if (written.kind === 'JobSet')
      written.metadata = { labels: written.metadata.labels, name: 'set' };
    // Its TTL would pass at about the moment of the last comparison.
    if (written.kind === 'MPIJob') delete written.spec.runPolicy.ttlSecondsAfterFinished;
    for (const { template } of story.sleeps ? story.podSets : [])
      runUntilTold(at(written, template));
    const setup = apart(await readSample(story.setup), namespace);
    const [clusterQueue] = ofKind(setup, 'ClusterQueue');
    if (story.setup === FAIR_ADMISSION) delete clusterQueue.spec.admissionScope;

    const flavors = ofKind(setup, 'ResourceFlavor');
    await create(stage, [...flavors, clusterQueue, ...(story.objects ?? []), written]);
    const job = await jobFrom(world, namespace, written);
    await waits(stage, job, 'Inadmissible');
    yield 'without a LocalQueue';
    await create(stage, ofKind(setup, 'LocalQueue'));
    await runs(stage, job);
    yield 'running';
    if (story.isEndless) await remove(world, job);
    else await succeed(world, job, story.endedBy && { [`${K}podset`]: story.endedBy });
    if (written.apiVersion.startsWith('kubeflow.org/')) await sleep(LINGER_MS);
    yield 'ended';
  };

const runFlavor: Script = async function* (stage, [flavor]) {
  await setUp(stage, [flavor, ...queuesOn(flavor)]);
  const tolerations = flavor.spec?.nodeTaints?.map(({ key }) => ({ key, operator: 'Exists' }));
  if (tolerations) await waits(stage, (await create(stage, [probe('intolerant')]))[0], 'Pending');
  await runs(stage, (await create(stage, [probe('tolerant', tolerations)]))[0]);
  yield 'running';
};

const runInvalid: Script = async function* (stage, documents) {
  await assert.rejects(create(stage, apart(documents, stage.namespace)), ({ message }) => {
    stage.note('refusal', message.replace(/admission webhook "[^"]+"/, 'the webhook'));
    return true;
  });
  yield 'refused';
};

/** Four copies fit, and the fifth must wait for the first. */
const runSharedQuota: Script = async function* (stage, [written]) {
  await stage.reconfigure(CREDIT_FOR_EACH_CPU);
  await setUp(stage, await stage.readSample(SHARED_QUOTA));
  const copies = [];
  for (const name of ['first', 'second', 'third', 'fourth', 'fifth']) {
    const [copy] = await create(stage, [
      { ...written, metadata: { labels: written.metadata.labels, name } },
    ]);
    copies.push(copy);
    await (name === 'fifth' ? waits(stage, copy, 'Pending') : runs(stage, copy));
  }
  yield 'full';
  await succeed(stage.world, copies[0], { 'batch.kubernetes.io/job-name': 'first' });
  await runs(stage, copies[4]);
  yield 'refilled';
};

const frameworks = [
  ...['batch/job', 'jobset.x-k8s.io/jobset', 'ray.io/rayjob', 'ray.io/raycluster'],
  ...['jaxjob', 'mpijob', 'paddlejob', 'tfjob', 'xgboostjob'].map((kind) => `kubeflow.org/${kind}`),
];

export const queue: Suite = {
  ...queueSuite,
  peer: { configuration: { integrations: { frameworks } } },
  kinds: [
    ...kindsOf(QUEUE_API, 'Workload', 'LocalQueue', 'ClusterQueue', 'ResourceFlavor'),
    ...kindsOf('jobset.x-k8s.io/v1alpha2', 'JobSet'),
    ...kindsOf('ray.io/v1', 'RayCluster', 'RayJob'),
    ...kindsOf('kubeflow.org/v1', 'JAXJob', 'PaddleJob', 'TFJob', 'XGBoostJob'),
    ...kindsOf('kubeflow.org/v2beta1', 'MPIJob'),
  ],
  // These follow from a Workload's generated name, or from which Pod ended first.
  varying: /^(jobset|training)\.headway\.dev\/|^ray\.io\/upgrade-strategy-recreate-hash$/,
  scripts: {
    ...Object.fromEntries(SETUPS.map((file) => [file, runSetup])),
    ...mapValues(STORIES, tell),
    'admin--minimal-cq.yaml': runInvalid,
    'admin--resource-flavor-empty.yaml': runFlavor,
    'admin--resource-flavor-taints.yaml': runFlavor,
    [SHARED_QUOTA_JOB]: runSharedQuota,
  },
  notCompared: Object.fromEntries(
    [...FEATURE_SETUPS, ...Object.keys(FEATURES)].map((file) => [
      file,
      "Kueue's own tests cover its feature",
    ]),
  ),
};
