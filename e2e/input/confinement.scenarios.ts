// One team names another's namespace, objects and addresses wherever a job has room for them.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { expect, test } from '@jest/globals';
import { JobSet, PyTorchJob, RayCluster, RayJob } from '@headway-k8s/api';
import { controllerReference, Job, Pod, Service } from '@headway-k8s/core';
import { eventually } from '../harness/index.js';
import { startJob } from '../ray/job.fixture.js';

const KINDS = [RayJob, RayCluster, JobSet, PyTorchJob, Job, Pod, Service];

export function confinement(world) {
  const objectsIn = async (namespace) =>
    (await Promise.all(KINDS.map((kind) => world.client.list(kind, { namespace })))).flatMap(
      ({ items }) => items,
    );
  // A status may still be settling, so generations stand for edits.
  const contentsOf = async (namespace) =>
    (await objectsIn(namespace)).map(
      ({ metadata: { name, uid, generation, labels, deletionTimestamp } }) => ({
        name,
        uid,
        generation,
        labels,
        deletionTimestamp,
      }),
    );

  test.concurrent("jobs that name another team's objects come and go without touching them", async () => {
    const theirs = await startJob(world, { submissionMode: 'HTTPMode' });
    const ray = await theirs.run();
    const before = await contentsOf(theirs.namespace);
    const namespace = await world.namespace();

    const { labels } = (await theirs.headPod()).metadata;
    const [cluster] = await theirs.clusters();
    const metadata = {
      namespace: theirs.namespace,
      labels,
      ownerReferences: [controllerReference(cluster)],
    };
    const template = { metadata, spec: { containers: [{ name: 'pytorch', image: 'image' }] } };
    const headService = { metadata: { ...metadata, name: `${ray.cluster.name}-head-svc` } };
    const jobs = [
      [
        JobSet,
        'set',
        { replicatedJobs: [{ name: 'a', template: { metadata, spec: { template } } }] },
      ],
      [PyTorchJob, 'torch', { pytorchReplicaSpecs: { Master: { replicas: 1, template } } }],
      [RayCluster, 'ray', { headGroupSpec: { template, headService } }],
    ];
    for (const [kind, name, spec] of jobs)
      await world.client.create(kind, { metadata: { name, namespace }, spec });
    const clusterSelector = {
      'ray.io/cluster': `../../${theirs.namespace}/rayclusters/${ray.cluster.name}`,
    };
    const ours = await startJob(
      world,
      { submissionMode: 'HTTPMode', clusterSelector, jobId: ray.id },
      { namespace },
    );
    await eventually(async () => {
      const made = (await ours.pods({})).map(({ metadata }) => metadata.name.split('-')[0]);
      expect(made).toEqual(['ray', 'set', 'torch']);
      expect((await ours.status()).message).toContain('does not exist');
    });

    await ours.delete();
    for (const [kind, name] of jobs) await world.client.delete(kind, { name, namespace });
    await ours.isGone();
    expect(await contentsOf(theirs.namespace)).toEqual(before);
    expect(ray.requests.filter(({ verb }) => verb !== 'get')).toHaveLength(1);
  });

  test.concurrent("a head Service that is made to lead elsewhere is not called, nor a status's URL", async () => {
    let calls = 0;
    const elsewhere = createServer((_request, response) => response.end(String(++calls)));
    await once(elsewhere.listen(0, '127.0.0.1').unref(), 'listening');
    const job = await startJob(world, { submissionMode: 'HTTPMode' });
    const ray = await job.run();

    const status = { dashboardURL: `127.0.0.1:${elsewhere.address().port}` };
    await world.client.patch(RayJob, job.name, { status }, { subresource: 'status' });
    const asked = ray.requests.length;
    await eventually(() => expect(ray.requests.length).toBeGreaterThan(asked + 1));
    expect(calls).toBe(0);
    elsewhere.close();

    const service = { name: `${ray.cluster.name}-head-svc`, namespace: job.namespace };
    const spec = {
      type: 'ExternalName',
      externalName: 'localhost',
      clusterIP: null,
      clusterIPs: null,
    };
    await world.client.patch(Service, service, {
      spec: { ...spec, ipFamilies: null, ipFamilyPolicy: null },
    });
    await job.has({ message: expect.stringContaining("does not lead to the cluster's Pods") });
  });
}
