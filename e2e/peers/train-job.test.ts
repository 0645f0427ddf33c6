// One queued TrainJob goes through Trainer and Kueue, and through Headway's operators in their place.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ClusterQueue, crds, LocalQueue, Workload } from '@headway-k8s/api';
import { CustomResourceDefinition, Pod, Secret } from '@headway-k8s/core';
import { CONFIGURATIONS } from '@headway-k8s/core/internal';
import { consistently, eventually, shippedOperator } from '../harness/index.js';
import { RELEASED } from '../harness/manifests.js';
import { NODES, SPOT_TOLERATION, Team } from '../harness/team.js';
import { World } from '../harness/world.js';
import { runtimeOf, startTrainJob, step } from '../training/train-job.fixture.js';
import { Peer, peerCrds } from './index.js';

const world = new World();
const OWN = { key: 'own', operator: 'Exists' };
const FRAMEWORKS = ['batch/job', 'jobset.x-k8s.io/jobset', 'trainer.kubeflow.org/trainjob'];
const theirs = {};
const ours = {};

async function startPeer(name) {
  await theirs[name].apply(theirs[name].webhookConfigurations);
  await theirs[name].start();
}

async function stopPeer(name) {
  await theirs[name].stop();
  await theirs[name].delete(theirs[name].webhookConfigurations);
}

/** Without webhooks, which would refuse every job once this operator is stopped. */
const install = (name) => world.install(shippedOperator(name), ['--webhook-bind-address=0']);

beforeAll(async () => {
  const definitions = [...(await peerCrds('trainer', 'queue')), ...crds(['jobset'])];
  await world.start({ operators: ['jobset'], crds: definitions, nodes: NODES });
  theirs.trainer = await Peer.install(world, 'trainer');
  await theirs.trainer.start();
  ours.training = await install('training');
  ours.queue = await world.install(shippedOperator('queue'));
  await ours.queue.start();
}, 600_000);
afterAll(() => world.stop());

const uidsOf = (objects) => objects.map(({ metadata }) => metadata.uid).sort();

async function staysAsItIs(team, change) {
  const children = async () => uidsOf([...(await team.list(Pod)), ...(await team.list(Secret))]);
  const before = await children();
  await change();
  await consistently(async () => expect(await children()).toEqual(before), 10_000);
}

async function moveTo(team, job, pool) {
  await team.setActive(job, false);
  await team.workloadOf(job, RELEASED);
  await team.setQuota({ spot: 0, reserved: 0, [pool]: 3 });
  await team.setActive(job, true);
  return team.runs(job, pool, 3);
}

const overMpi = (more = {}, env = [{ name: 'EMPTY', value: '' }]) => ({
  queue: 'main',
  policies: { mlPolicy: { mpi: { runLauncherAsNode: true } } },
  jobSet: {
    successPolicy: { operator: 'All', targetReplicatedJobs: ['launcher'] },
    replicatedJobs: [
      step('node', { ancestor: null, ...more }),
      step('launcher', { ancestor: 'trainer', ...more }),
    ],
  },
  job: {
    suspend: true,
    trainer: {
      numNodes: 3,
      env,
      resourcesPerNode: { requests: { cpu: 1 } },
    },
  },
});

async function finish(team, job) {
  await team.scriptPods({ runFor: '0s' }, { 'jobset.sigs.k8s.io/replicatedjob-name': 'launcher' });
  await team.workloadOf(job, { Finished: 'True/Succeeded' });
}

test("Headway's queue runs a job over Trainer, which Headway then takes over and hands back", async () => {
  const team = await Team.create(world, { spot: 3, reserved: 0 });
  // Trainer says that it is ready while it is still setting up its webhooks.
  await eventually(() => team.submit(runtimeOf('probe')));
  const { job } = await startTrainJob(team, overMpi({ spec: { tolerations: [OWN] } }));
  const [pod] = await team.runs(job, 'spot', 3);
  expect(pod.spec.tolerations).toEqual(expect.arrayContaining([OWN, SPOT_TOLERATION]));
  await moveTo(team, job, 'reserved');

  await staysAsItIs(team, async () => {
    await stopPeer('trainer');
    await ours.training.start();
  });
  await moveTo(team, job, 'spot');
  const later = await Team.create(world, { spot: 3, reserved: 0 });
  const { job: madeByUs } = await startTrainJob(later, overMpi());
  await later.runs(madeByUs, 'spot', 3);

  await staysAsItIs(later, async () => {
    await ours.training.kill();
    await startPeer('trainer');
  });
  await eventually(() => later.submit(runtimeOf('probe')));
  const [moved] = await moveTo(later, madeByUs, 'reserved');
  expect(moved.spec.nodeSelector).toEqual({ pool: 'reserved' });
  await Promise.all([finish(team, job), finish(later, madeByUs)]);
}, 600_000);

test("Kueue takes a job from Headway's queue, runs it over Headway's operator, and hands it back", async () => {
  await stopPeer('trainer');
  await ours.training.start();
  const team = await Team.create(world, { spot: 3, reserved: 0 });
  // Kueue drops an empty value when it suspends a job, and Trainer's CRD refuses that as an edit.
  const { job } = await startTrainJob(team, overMpi({}, [{ name: 'A', value: 'b' }]));
  await team.runs(job, 'spot', 3);

  await staysAsItIs(team, async () => {
    await ours.queue.kill();
    for (const kind of CONFIGURATIONS)
      await world.client.delete(kind, { name: 'headway-queue-operator' });
    // The harness has pointed the CRDs' conversion at a URL, which Kueue's manifest does not remove.
    const spec = { conversion: { strategy: 'None', webhook: null } };
    for (const { plural, group } of [ClusterQueue, LocalQueue, Workload])
      await world.client.patch(CustomResourceDefinition, { name: `${plural}.${group}` }, { spec });
    const configuration = { integrations: { frameworks: FRAMEWORKS } };
    theirs.queue = await Peer.install(world, 'queue', { configuration });
    await theirs.queue.start();
  });
  await moveTo(team, job, 'reserved');

  await staysAsItIs(team, async () => {
    await stopPeer('queue');
    await ours.queue.start();
  });
  await moveTo(team, job, 'spot');
  await finish(team, job);
}, 600_000);
