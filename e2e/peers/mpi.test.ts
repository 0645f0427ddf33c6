// The MPI operator under our queue, then our Training operator in its place, and back.
import { expect, test } from '@jest/globals';
import { crds } from '@headway-k8s/api';
import { Secret } from '@headway-k8s/core';
import { consistently, shippedOperator, useWorld } from '../harness/index.js';
import { QUEUE_LABEL } from '../harness/manifests.js';
import { NODES } from '../harness/team.js';
import { MpiDriver, RUNNING, SUCCEEDED } from '../training/mpi.fixture.js';
import { chartPath, objectsIn, run } from '../deploy/helm.js';
import { describeWith } from '../harness/tools.js';
import { Peer, peerCrds } from './index.js';

const world = useWorld({
  operators: ['queue'],
  crds: [...crds(['queue']), ...(await peerCrds('mpi'))],
  nodes: NODES,
});

async function queued(cpus) {
  const team = await MpiDriver.create(world, cpus);
  return team.start({
    labels: { [QUEUE_LABEL]: 'main' },
    runPolicy: { cleanPodPolicy: 'Running' },
  });
}

async function runsOnSpot(team) {
  const pods = [...(await team.has('launcher', 1)), ...(await team.has('worker', 2))];
  expect(pods.map(({ spec }) => spec.nodeName)).toEqual(['spot', 'spot', 'spot']);
  await team.is(RUNNING);
  await team.workloadOf(team.job, { PodsReady: 'True/Started' });
}

async function stateOf(team) {
  const pods = (await team.livePods()).map(({ metadata }) => metadata.uid);
  return {
    pods,
    key: (await world.read(Secret, team.named('-ssh'))).data,
    files: await team.files(),
  };
}

test('queued jobs keep their Pods and keys through a takeover and a hand-back', async () => {
  const peer = await Peer.install(world, 'mpi');
  await peer.start();
  const [first, waiting] = await Promise.all([queued({ spot: 3 }), queued({ spot: 0 })]);
  await runsOnSpot(first);
  await waiting.is({ Suspended: 'True/MPIJobSuspended' });
  const before = await stateOf(first);

  await peer.stop();
  const ours = await world.install(shippedOperator('training'), ['--webhook-bind-address=0']);
  await ours.start();
  await waiting.setQuota({ spot: 3 });
  await runsOnSpot(waiting);
  expect(await stateOf(first)).toEqual(before);
  await first.endLauncher(0);
  await first.is(SUCCEEDED);
  const later = await queued({ spot: 0 });
  await later.is({ Suspended: 'True/MPIJobSuspended' });
  const handed = await stateOf(waiting);

  await ours.kill();
  await peer.start();
  await later.setQuota({ spot: 3 });
  await runsOnSpot(later);
  await consistently(async () => expect(await stateOf(waiting)).toEqual(handed), 2000);
  await waiting.endLauncher(0);
  await waiting.workloadOf(waiting.job, { Finished: 'True/Succeeded' });
  await waiting.has('worker', 0);
  await peer.stop();
});

describeWith('helm', "Training's chart", (helm) => {
  test("leaves out the CRD that is the MPI operator's", async () => {
    const server = ['--dry-run=server', `--kubeconfig=${world.cluster.kubeconfig}`];
    const names = objectsIn(await run(helm, ['template', ...server, chartPath('training')])).map(
      ({ metadata }) => metadata.name,
    );
    expect(names).toContain('pytorchjobs.kubeflow.org');
    expect(names).not.toContain('mpijobs.kubeflow.org');
  });
});
