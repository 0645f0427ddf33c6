// What the simulator takes the API server to do, asked of its model and of the real one.
import { beforeAll, describe, expect, test } from '@jest/globals';
import { crds, JobSet, RayJob, Workload } from '@headway-k8s/api';
import {
  ConfigMap,
  CustomResourceDefinition,
  Job,
  metadataOf,
  Pod,
  Service,
} from '@headway-k8s/core';
import { modelClient } from '@headway-k8s/testing/internal';
import { useWorld } from '../harness/index.js';
import { VOLCANO } from '../harness/pod-groups.js';

const world = useWorld({ crds: crds(['jobset', 'ray', 'queue']) });
const containers = [{ name: 'main', image: 'busybox' }];
const template = { spec: { restartPolicy: 'Never', containers } };
const onStatus = { subresource: 'status' };
const refusal = (code, reason) => expect.objectContaining({ code, reason });

describe.each(['the model', 'the API server'])('%s', (subject) => {
  let client, namespace;
  beforeAll(async () => {
    client = world.client;
    namespace = await world.namespace();
    if (subject !== 'the model') return;
    client = modelClient();
    for (const crd of crds()) await client.create(CustomResourceDefinition, crd);
  });
  const create = (kind, metadata, more = {}) =>
    client.create(kind, { metadata: { namespace, ...metadata }, ...more });
  const jobSet = (name, metadata = {}) =>
    create(
      JobSet,
      { name, ...metadata },
      {
        spec: { replicatedJobs: [{ name: 'a', template: { spec: { template } } }] },
        status: { restarts: 5 },
      },
    );

  async function eventsSince(kind, resourceVersion, count, selection = {}) {
    const events = [];
    const aborter = new AbortController();
    const call = {
      namespace,
      resourceVersion,
      timeoutSeconds: 60,
      silenceMs: 30_000,
      signal: aborter.signal,
    };
    for await (const { type, object } of client.watch(kind, { ...call, ...selection })) {
      if (type !== 'BOOKMARK' && events.push([type, object.metadata.labels?.tier]) === count) break;
    }
    aborter.abort();
    return events;
  }

  test('a create fills in identity and defaults, drops the status, and takes a name once', async () => {
    const made = await jobSet('made');
    expect(made).toMatchObject({
      metadata: { generation: 1, uid: expect.any(String) },
      spec: { replicatedJobs: [{ replicas: 1 }] },
    });
    expect(made.metadata.creationTimestamp).toMatch(/^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ$/);
    expect(made.status).toBeUndefined();
    await expect(jobSet('made')).rejects.toEqual(refusal(409, 'AlreadyExists'));
    expect((await create(ConfigMap, { generateName: 'x-' })).metadata.name).toMatch(/^x-\w{5}$/);
  });

  test('a merge patch merges maps, replaces lists, removes by null and honours a version', async () => {
    const { metadata } = await create(
      ConfigMap,
      { name: 'merged', finalizers: ['a.io/a'] },
      { data: { a: '1', b: '2' } },
    );
    const { resourceVersion } = metadata;
    const change = {
      metadata: { resourceVersion, finalizers: ['b.io/b'] },
      data: { a: null, c: '3' },
    };
    const patched = await client.patch(ConfigMap, metadata, change);
    expect([patched.data, patched.metadata.finalizers]).toEqual([{ b: '2', c: '3' }, ['b.io/b']]);
    await expect(client.patch(ConfigMap, metadata, change)).rejects.toEqual(
      refusal(409, 'Conflict'),
    );
    const same = await client.patch(ConfigMap, metadata, { data: { c: '3' } });
    expect(same.metadata.resourceVersion).toBe(patched.metadata.resourceVersion);
    await expect(client.patch(ConfigMap, { namespace, name: 'no' }, {})).rejects.toEqual(
      refusal(404, 'NotFound'),
    );
  });

  test('status and spec are written apart, and only the spec has generations', async () => {
    const { metadata } = await jobSet('apart');
    const both = (restarts, suspend) => ({ spec: { suspend }, status: { restarts } });
    const first = await client.patch(JobSet, metadata, both(1, true), onStatus);
    expect([first.spec.suspend, first.status.restarts, first.metadata.generation]).toEqual([
      undefined,
      1,
      1,
    ]);
    const second = await client.patch(JobSet, metadata, both(2, true));
    expect([second.spec.suspend, second.status.restarts, second.metadata.generation]).toEqual([
      true,
      1,
      2,
    ]);
    const third = await client.patch(JobSet, metadata, { metadata: { labels: { a: 'b' } } });
    expect(third.metadata.generation).toBe(2);
  });

  test('an apply removes what its manager alone had sent, and no more', async () => {
    const {
      metadata: { name },
    } = await create(
      Workload,
      { name: 'applied' },
      { spec: { podSets: [{ name: 'main', count: 2, template }] } },
    );
    const apply = (manager, status) =>
      client.apply(Workload, { metadata: { namespace, name }, status }, { ...onStatus, manager });
    const condition = (type) => ({
      type,
      status: 'True',
      reason: 'R',
      message: '',
      lastTransitionTime: '2030-01-01T00:00:00Z',
    });
    await apply('one', {
      conditions: [condition('A'), condition('B')],
      requeueState: { count: 1 },
      accumulatedPastExecutionTimeSeconds: 1,
    });
    await apply('two', {
      conditions: [condition('C')],
      reclaimablePods: [{ name: 'main', count: 1 }],
    });
    await client.patch(
      Workload,
      { namespace, name },
      { status: { accumulatedPastExecutionTimeSeconds: 2 } },
      onStatus,
    );
    expect((await apply('one', { conditions: [condition('B')] })).status).toEqual({
      conditions: [condition('B'), condition('C')],
      reclaimablePods: [{ name: 'main', count: 1 }],
      accumulatedPastExecutionTimeSeconds: 2,
    });
  });

  test('a delete honours its preconditions, and waits for finalizers, to which none can be added', async () => {
    const { metadata } = await jobSet('held', { finalizers: ['a.io/a'] });
    for (const preconditions of [{ uid: 'other' }, { uid: metadata.uid, resourceVersion: '1' }])
      await expect(client.delete(JobSet, metadata, { preconditions })).rejects.toEqual(
        refusal(409, 'Conflict'),
      );
    const held = await client.delete(JobSet, metadata, { preconditions: { uid: metadata.uid } });
    expect(held.metadata).toMatchObject({ deletionTimestamp: expect.any(String), generation: 2 });
    const finalize = (finalizers) => client.patch(JobSet, metadata, { metadata: { finalizers } });
    await expect(finalize(['a.io/a', 'b.io/b'])).rejects.toEqual(refusal(422, 'Invalid'));
    await finalize(null);
    expect(await client.get(JobSet, metadata)).toBeUndefined();
    expect(await client.delete(JobSet, metadata)).toBeUndefined();

    const parent = await create(RayJob, { name: 'parent' }, { spec: {} });
    const leaving = await client.delete(RayJob, parent.metadata, { propagation: 'Foreground' });
    expect(leaving.metadata.finalizers).toEqual(['foregroundDeletion']);
  });

  test('only a Pod that is on a Node has a grace period, which can be cut short', async () => {
    const unplaced = await create(
      Pod,
      { name: 'unplaced' },
      { spec: { containers, schedulerName: 'none' } },
    );
    expect([unplaced.spec.restartPolicy, unplaced.status.phase]).toEqual(['Always', 'Pending']);
    expect(await client.delete(Pod, unplaced.metadata)).toBeUndefined();
    const { metadata } = await create(
      Pod,
      { name: 'placed' },
      { spec: { containers, nodeName: 'silent' } },
    );
    expect((await client.delete(Pod, metadata)).metadata.deletionGracePeriodSeconds).toBe(30);
    expect(await client.delete(Pod, metadata, { gracePeriodSeconds: 0 })).toBeUndefined();
    expect(await client.get(Pod, metadata)).toBeUndefined();
  });

  test("a Job and a Service get their defaults, and a Job's template is fixed once it may run", async () => {
    const spec = { suspend: true, template, managedBy: 'example.com/nobody' };
    const { metadata, ...job } = await create(Job, { name: 'job' }, { spec });
    expect(job.spec).toMatchObject({
      parallelism: 1,
      completions: 1,
      backoffLimit: 6,
      completionMode: 'NonIndexed',
      template: {
        metadata: {
          labels: { 'batch.kubernetes.io/controller-uid': metadata.uid, 'job-name': 'job' },
        },
      },
    });
    const move = (pool) =>
      client.patch(Job, metadata, {
        spec: { suspend: false, template: { spec: { nodeSelector: { pool } } } },
      });
    await move('a');
    await expect(move('b')).rejects.toEqual(refusal(422, 'Invalid'));
    const service = await create(Service, { name: 'service' }, { spec: { ports: [{ port: 80 }] } });
    expect(service.spec).toMatchObject({ type: 'ClusterIP', ports: [{ targetPort: 80 }] });
  });

  test('a list selects by labels and fields, and can leave out all but metadata', async () => {
    for (const [name, labels] of Object.entries({
      p: { set: 'x', tier: 'a' },
      q: { set: 'x', tier: 'b' },
      r: { set: 'x' },
    }))
      await create(ConfigMap, { name, labels }, { data: { a: '1' } });
    const namesOf = async (...matchExpressions) =>
      (
        await client.list(ConfigMap, {
          namespace,
          labels: { matchLabels: { set: 'x' }, matchExpressions },
        })
      ).items
        .map(({ metadata }) => metadata.name)
        .join('');
    const asked = [['Exists'], ['DoesNotExist'], ['In', ['a', 'c']], ['NotIn', ['a']]];
    const found = asked.map(([operator, values]) => namesOf({ key: 'tier', operator, values }));
    expect(await Promise.all(found)).toEqual(['pq', 'r', 'p', 'qr']);
    const { items } = await client.list(metadataOf(ConfigMap), {
      namespace,
      fields: { 'metadata.name': 'q' },
    });
    expect(items.map(({ metadata, data }) => [metadata.name, data])).toEqual([['q', undefined]]);
  });

  test('a watch resumes from a version, and an object that leaves its selector is deleted to it', async () => {
    const { resourceVersion } = await client.list(ConfigMap, { namespace });
    const { metadata } = await create(ConfigMap, { name: 'watched', labels: { tier: 'in' } });
    await client.patch(ConfigMap, metadata, { data: { a: '1' } });
    for (const tier of ['out', 'in'])
      await client.patch(ConfigMap, metadata, { metadata: { labels: { tier } } });
    await client.delete(ConfigMap, metadata);
    const events = await eventsSince(ConfigMap, resourceVersion, 5, {
      labels: { matchLabels: { tier: 'in' } },
    });
    expect(events).toEqual(
      ['ADDED', 'MODIFIED', 'DELETED', 'ADDED', 'DELETED'].map((type) => [type, 'in']),
    );
  });

  test('a kind without a CRD is not found', async () => {
    await expect(client.list(VOLCANO)).rejects.toMatchObject({ code: 404 });
  });
});
