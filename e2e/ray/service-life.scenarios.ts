import { expect } from '@jest/globals';
import { RayCluster, RayService } from '@headway-k8s/api';
import { Pod, Secret, Service } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { group } from './cluster.fixture.js';
import { clusterConfig, serveConfig, startService, TOO_LARGE } from './service.fixture.js';

export function serviceLife(world) {
  const headLabelIs = (service, cluster, value) =>
    eventually(async () =>
      expect((await service.head(cluster)).metadata.labels['ray.io/serve']).toBe(value),
    );

  test.concurrent('it serves, is edited in place, is suspended and resumed, and is deleted', async () => {
    const serveService = {
      metadata: { annotations: { a: '1', b: '2' } },
      spec: { type: 'NodePort' },
    };
    const service = await startService(world, { serveService });
    const first = await service.serves();
    await service.hasStatus({
      serviceStatus: 'Running',
      numServeEndpoints: 2,
      activeServiceStatus: {
        rayClusterStatus: { state: 'ready' },
        applicationStatuses: {
          model: { status: 'RUNNING', serveDeploymentStatuses: { Main: { status: 'HEALTHY' } } },
        },
      },
    });
    expect(await service.selected('chat-head-svc')).toBe(first);
    const before = await service.get(Service, 'chat-serve-svc');
    expect(before.spec.selector).toEqual({ 'ray.io/cluster': first, 'ray.io/serve': 'true' });

    await world.client.patch(Service, before.metadata, {
      metadata: { annotations: { theirs: '3' } },
    });
    await service.edit({
      serveConfigV2: serveConfig('v2'),
      serveService: { metadata: { annotations: { a: null, b: '4' } } },
      rayClusterConfig: { workerGroupSpecs: [group('small', 2), group('added', 1)] },
    });
    await service.runs(first, 'v2');
    await service.hasStatus({ numServeEndpoints: 4 });
    const after = await service.get(Service, 'chat-serve-svc');
    expect(after.spec).toEqual(before.spec);
    expect(after.metadata.annotations).toEqual({
      b: '4',
      theirs: '3',
      'ray.headway.dev/applied': expect.any(String),
    });
    await service.hasClusters(first);

    await service.edit({ suspend: true });
    await service.has('Suspended', 'True', 'SuspendComplete');
    expect(await service.names(RayCluster)).toEqual([]);
    expect(await service.names(Service)).not.toContain('chat-serve-svc');
    expect(await service.status()).not.toHaveProperty('serviceStatus');
    await service.edit({ suspend: false });
    await service.runs(await service.serves(first), 'v2');
    await service.has('Suspended', 'False', 'RayServiceResumed');

    await world.client.delete(RayService, service.name);
    await eventually(async () => expect(await service.names(RayService)).toEqual([]));
    expect(await service.names(RayCluster)).toEqual([]);
  });

  virtualTest(
    'the head takes requests while its proxy is healthy, and a silent dashboard changes nothing',
    async () => {
      const service = await startService(world);
      const cluster = await service.serves();
      const ray = service.ray(cluster);
      ray.serve.proxy = 'UNHEALTHY';
      await headLabelIs(service, cluster, 'false');
      await service.hasStatus({ numServeEndpoints: 1 });
      ray.serve.proxy = 'HEALTHY';
      await service.hasStatus({ numServeEndpoints: 2 });

      ray.intercept(async () => ({ status: 503, body: 'words of the container' }));
      const { message } = await service.waitsFor('ServeUnreachable', 'it answers 503');
      expect(message).not.toContain('words');
      expect(await service.status()).toMatchObject({
        numServeEndpoints: 2,
        serviceStatus: 'Running',
      });
      await service.edit({ excludeHeadPodFromServeSvc: true });
      await headLabelIs(service, cluster, 'false');
    },
  );

  virtualTest('with no Pod to take requests, it says so', async () => {
    const rayClusterConfig = clusterConfig('ray:1', { workerGroupSpecs: [] });
    const service = await startService(world, { rayClusterConfig });
    await service.serves();
    await service.edit({ excludeHeadPodFromServeSvc: true });
    await service.waitsFor('NoServeEndpoints');
    await service.has('Ready', 'False', 'ZeroServeEndpoints');
  });

  virtualTest(
    "a config that Ray rejects is reported, with Ray's words in the status alone",
    async () => {
      const service = await startService(world, { serveConfigV2: 'applications: [{name: model}]' });
      await service.waitsFor('FailedToUpdateServeApplications');
      expect((await service.has('ServeConfigRejected', 'True', 'BadRequest')).message).toContain(
        'Field required',
      );
      expect(
        JSON.stringify([(await service.read()).metadata, await service.events()]),
      ).not.toContain('Field required');
      await service.edit({ serveConfigV2: serveConfig('v1') });
      await service.serves();
      expect(await service.condition('ServeConfigRejected')).toBeUndefined();
    },
  );

  virtualTest(
    'an invalid edit is reported, while the cluster is kept serving its last config',
    async () => {
      const service = await startService(world);
      const cluster = await service.serves();
      await service.edit({
        serveConfigV2: 'applications: [',
        rayClusterConfig: clusterConfig('ray:2'),
      });
      await service.waitsFor('InvalidRayServiceSpec', 'spec.serveConfigV2: ');
      await service.has('Ready', 'False', 'ValidationFailed');
      service.ray(cluster).serve.config = undefined;
      await service.runs(cluster, 'v1');
      await service.hasStatus({ numServeEndpoints: 2 });
      await service.hasClusters(cluster);
      await service.edit({ suspend: true });
      await service.hasClusters();
    },
  );

  virtualTest.each([
    [
      'a missing head',
      { rayClusterConfig: clusterConfig('ray:1', TOO_LARGE) },
      /timeout of 20s\. .*Insufficient cpu/,
    ],
    ['a Serve call that fails', { serveConfigV2: 'applications: [{}]' }, /timeout of 20s\. .*400/],
  ])('%s does not stop the initializing timeout, which is final', async (_, spec, words) => {
    const service = await startService(world, spec, {
      annotations: { 'ray.io/initializing-timeout': '20s' },
    });
    await service.pending();
    await service.hasStatus({
      pendingServiceStatus: { rayClusterStatus: { desiredWorkerReplicas: 1 } },
    });
    expect((await service.has('Ready', 'False', 'InitializingTimeout')).message).toMatch(words);
    await service.hasClusters();
    await service.release(2);
    await consistently(async () => expect(await service.names(RayCluster)).toEqual([]), 5000);
  });

  virtualTest('a deleted cluster is replaced, and the Services follow', async () => {
    const service = await startService(world);
    const first = await service.serves();
    await world.client.delete(RayCluster, { ...service.name, name: first });
    const second = await service.serves(first);
    expect([await service.selected(), await service.selected('chat-head-svc')]).toEqual([
      second,
      second,
    ]);
  });

  virtualTest("someone else's Service is not taken, and a renamed one is deleted", async () => {
    const namespace = await world.namespace();
    const theirs = {
      metadata: { namespace, name: 'db' },
      spec: { selector: { app: 'db' }, ports: [{ port: 1 }] },
    };
    await world.client.create(Service, theirs);
    const service = await startService(
      world,
      { serveService: { metadata: { name: 'db' } } },
      { namespace },
    );
    await service.waitsFor('NameTaken', 'Service db');
    expect((await service.get(Service, 'db')).spec.selector).toEqual({ app: 'db' });
    await service.edit({ serveService: { metadata: { name: 'front' } } });
    const cluster = await service.serves();
    await service.edit({ serveService: null });
    await eventually(async () =>
      expect(await service.names(Service)).toEqual(
        [`${cluster}-head-svc`, 'chat-head-svc', 'chat-serve-svc', 'db'].sort(),
      ),
    );
  });

  virtualTest("Serve is called with the cluster's token", async () => {
    const namespace = await world.namespace();
    const data = { auth_token: btoa('open sesame') };
    await world.client.create(Secret, { metadata: { namespace, name: 'token' }, data });
    const authOptions = { mode: 'token', secretName: 'token' };
    const service = await startService(
      world,
      { rayClusterConfig: clusterConfig('ray:1', { authOptions }) },
      { namespace },
    );
    const { requests } = service.ray(await service.serves());
    expect(
      new Set(
        requests.map(
          ({ verb, headers }) =>
            `${verb} ${headers['X-Ray-Authorization'] ?? headers['x-ray-authorization']}`,
        ),
      ),
    ).toEqual(new Set(['getServe Bearer open sesame', 'putServe Bearer open sesame']));
  });

  virtualTest(
    "it stops and starts as Kueue drives it, by its cluster's suspend field",
    async () => {
      const admitted = {
        head: { metadata: { labels: { 'kueue.x-k8s.io/podset': 'head' } } },
        suspend: false,
      };
      const held = clusterConfig('ray:1', { suspend: true, head: { metadata: { labels: null } } });
      const service = await startService(world, { rayClusterConfig: held });
      const cluster = await service.pending();
      for (let round = 0; round < 2; round++) {
        await service.waitsFor('RayClusterSuspended');
        expect(await service.names(Pod)).toEqual([]);
        await service.edit({ rayClusterConfig: clusterConfig('ray:1', admitted) });
        expect(await service.serves()).toBe(cluster);
        await service.edit({ rayClusterConfig: held });
        await service.waitsFor('RayClusterOutdated', 'its queue holds quota for one cluster only');
        await world.client.patch(
          RayCluster,
          { ...service.name, name: cluster },
          { spec: { suspend: true } },
        );
        await service.has('Ready', 'False', 'ZeroServeEndpoints');
        await eventually(async () => expect(await service.names(Pod)).toEqual([]));
      }
      await service.hasClusters(cluster);
    },
  );
}
