import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { JobSet, RayJob } from '@headway-k8s/api';
import { defineKind, Lease } from '@headway-k8s/core';
import { eventually } from '@headway-k8s/testing';
import { World } from '../harness/world.js';
import { Peer, peerCrds } from './index.js';

const world = new World();
beforeAll(async () => world.start({ crds: await peerCrds('jobset', 'ray') }), 600_000);
afterAll(() => world.stop());

const kindOf = (group: string, version: string, kind: string, namespaced = true) =>
  defineKind({ group, version, kind, plural: `${kind.toLowerCase()}s`, namespaced });
const template = { spec: { containers: [{ name: 'main', image: 'none' }] } };

test('JobSet leads, defaults and starts again, and takes its webhooks with it', async () => {
  const peer = await Peer.install(world, 'jobset', { leaderElection: true });
  await peer.start();
  await eventually(async () => {
    const { items } = await world.client.list(Lease, { namespace: peer.namespace });
    expect(items).toHaveLength(1);
  });

  const namespace = await world.namespace();
  const replicatedJobs = [{ name: 'a', template: { spec: { template } } }];
  const create = (name: string) =>
    world.client.create(JobSet, { metadata: { name, namespace }, spec: { replicatedJobs } });
  expect((await create('first')).spec.successPolicy).toEqual({ operator: 'All' });

  await peer.stop();
  await expect(create('second')).rejects.toThrow('failed calling webhook');
  await peer.start({ leaderElection: false });
  await create('second');

  await peer.uninstall();
  expect((await eventually(() => create('third'))).spec.successPolicy).toBeUndefined();
});

test('the training operator validates', async () => {
  const peer = await Peer.install(world, 'training');
  await peer.start();
  const job = {
    metadata: { name: 'job', namespace: await world.namespace() },
    spec: { pytorchReplicaSpecs: { Master: { template } } },
  };
  // It says that it is ready while it is still setting up its webhooks.
  await eventually(() =>
    expect(world.client.create(kindOf('kubeflow.org', 'v1', 'PyTorchJob'), job)).rejects.toThrow(
      'denied the request',
    ),
  );
  await peer.uninstall();
});

test("KubeRay submits to the world's dashboard", async () => {
  const peer = await Peer.install(world, 'ray');
  await peer.start();
  const metadata = { name: 'job', namespace: await world.namespace() };
  const rayClusterSpec = { headGroupSpec: { template } };
  const spec = { submissionMode: 'HTTPMode', entrypoint: 'true', rayClusterSpec };
  await world.client.create(RayJob, { metadata, spec });
  const { rayClusterName, jobId } = await eventually(async () => {
    const { status } = await world.read(RayJob, metadata);
    expect(status?.jobDeploymentStatus).toBe('Complete');
    return status;
  });
  const { jobs } = world.dashboard.head(metadata.namespace, rayClusterName);
  expect(jobs.get(jobId).submitted).toMatchObject({ entrypoint: 'true' });
  await peer.uninstall();
});

test('Kueue converts', async () => {
  const peer = await Peer.install(world, 'queue', { leaderElection: true });
  await peer.start();
  const queuesAt = (version: string) => kindOf('kueue.x-k8s.io', version, 'ClusterQueue', false);
  const metadata = { name: 'old' };
  await world.client.create(queuesAt('v1beta1'), { metadata, spec: { cohort: 'all' } });
  await eventually(async () => {
    const { spec, status } = await world.read(queuesAt('v1beta2'), metadata);
    expect(spec.cohortName).toBe('all');
    expect(status?.conditions).toMatchObject([{ type: 'Active' }]);
  });
  await peer.uninstall();
});
