import { expect, test } from '@jest/globals';
import { RayCluster, RayService } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { useWorld } from '../harness/index.js';
import { rayStage } from './ray.fixture.js';

// Process mode has no route out, which keeps Ray from the cloud metadata addresses that it calls.
const world = useWorld({
  pods: 'process',
  simulatedRunFor: undefined,
  operators: ['ray'],
  args: { ray: ['--use-kubernetes-proxy'] },
});

const configOf = (builder) => `applications: [{name: version, import_path: "main:${builder}"}]`;

test('no request fails while a broken version is reported, and a good one takes over', async () => {
  const { client } = world;
  const ray = await rayStage(world, 'served.py');
  const { namespace, until } = ray;
  const name = { namespace, name: 'chat' };
  function clusterOf(version) {
    const spec = structuredClone(ray.clusterSpec(1));
    for (const { template } of [spec.headGroupSpec, ...spec.workerGroupSpecs]) {
      const [main] = template.spec.containers;
      main.env = [
        ...main.env,
        { name: 'VERSION', value: version },
        { name: 'PYTHONPATH', value: '/program' },
      ];
    }
    return spec;
  }
  const statusOf = async () => (await world.read(RayService, name)).status;
  const tally = async () => (await ray.reportsOf('client')).at(-1);
  /** Waits for 20 more answers of a version. */
  async function answersWith(version) {
    const before = (await until(async () => (await tally()).answers))[version] ?? 0;
    await until(async () => expect((await tally()).answers[version]).toBeGreaterThan(before + 20));
  }

  await client.create(RayService, {
    metadata: name,
    spec: {
      serveConfigV2: configOf('build'),
      rayClusterConfig: clusterOf('one'),
      rayClusterDeletionDelaySeconds: 5,
    },
  });
  // The head is an endpoint by its label, and the worker by its probe.
  await until(async () => expect((await statusOf()).numServeEndpoints).toBe(2));
  const old = (await statusOf()).activeServiceStatus.rayClusterName;
  const env = [{ name: 'URL', value: 'http://chat-serve-svc:8000/' }];
  await client.create(Pod, {
    metadata: { namespace, name: 'client' },
    ...ray.template('client', 'python', { env }),
  });
  await answersWith('one');

  await client.patch(RayService, name, {
    spec: { serveConfigV2: configOf('missing'), rayClusterConfig: clusterOf('two') },
  });
  await until(async () =>
    expect(await world.waitOf(RayService, name, 'ray')).toMatchObject({
      reason: 'UpgradePending',
      message: expect.stringContaining('Serve application version is DEPLOY_FAILED'),
    }),
  );
  expect(await statusOf()).toMatchObject({
    serviceStatus: 'Running',
    activeServiceStatus: {
      rayClusterName: old,
      applicationStatuses: { version: { status: 'RUNNING' } },
    },
    pendingServiceStatus: {
      applicationStatuses: {
        version: { message: expect.stringContaining("has no attribute 'missing'") },
      },
    },
  });
  await answersWith('one');
  expect(Object.keys((await tally()).answers)).toEqual(['one']);

  await client.patch(RayService, name, { spec: { serveConfigV2: configOf('build') } });
  await until(async () =>
    expect(await client.get(RayCluster, { namespace, name: old })).toBeUndefined(),
  );
  // A new process sends the config again, which must not disturb the requests either.
  await world.operator('ray').restart();
  await answersWith('two');
  const { answers, failures } = await tally();
  console.log(`Requests answered, by version: ${JSON.stringify(answers)}`);
  expect(failures).toEqual({});
});
