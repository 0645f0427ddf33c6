import { expect, test } from '@jest/globals';
import { ClusterQueue, RayJob } from '@headway-k8s/api';
import { useWorld } from '../harness/index.js';
import { QUEUE_LABEL } from '../harness/manifests.js';
import { Team } from '../harness/team.js';
import { rayStage } from './ray.fixture.js';

// Process mode has no route out, which keeps Ray from the cloud metadata addresses that it calls.
const world = useWorld({
  pods: 'process',
  simulatedRunFor: undefined,
  nodes: [{ name: 'reserved', labels: { pool: 'reserved' } }],
  operators: ['ray', 'queue'],
  args: { ray: ['--use-kubernetes-proxy'] },
});

/** It asks for three workers, and keeps them until 20 s after the second has joined. */
const PROGRAM = `
import ray, time
from ray.autoscaler.sdk import request_resources
ray.init()
request_resources(num_cpus=3)
while ray.cluster_resources().get('CPU', 0) < 2: time.sleep(1)
time.sleep(20)
request_resources(num_cpus=0)
time.sleep(600)
`;

test("Ray's autoscaler grows a queued cluster up to its quota, waits there, and gives quota back as it shrinks", async () => {
  const ray = await rayStage(world);
  const team = new Team(world, ray.namespace);
  await Promise.all([
    team.addFlavor('reserved'),
    team.addClusterQueue({ reserved: 4 }),
    team.addLocalQueue(),
  ]);
  const resources = { requests: { cpu: '1' } };
  const autoscalerOptions = { version: 'v2', idleTimeoutSeconds: 5, resources };
  const rayClusterSpec = ray.clusterSpec(0, { enableInTreeAutoscaling: true, autoscalerOptions });
  const {
    headGroupSpec: head,
    workerGroupSpecs: [workers],
  } = rayClusterSpec;
  head.rayStartParams['num-cpus'] = '0';
  workers.maxReplicas = 3;
  for (const { template } of [head, workers]) template.spec.containers[0].resources = resources;
  const { metadata } = await world.client.create(RayJob, {
    metadata: { namespace: ray.namespace, name: 'grows', labels: { [QUEUE_LABEL]: 'main' } },
    spec: {
      submissionMode: 'HTTPMode',
      shutdownAfterJobFinishes: true,
      entrypoint: `python -c "${PROGRAM}"`,
      rayClusterSpec,
    },
  });
  const holds = (total, phases) =>
    ray.until(async () => {
      const { status } = await world.read(ClusterQueue, team.clusterQueue);
      const pods = await team.livePods({ 'ray.io/node-type': 'worker' });
      expect(pods.map((pod) => pod.status.phase).sort()).toEqual(phases);
      expect(String(status.flavorsReservation[0].resources[0].total)).toBe(total);
    });

  await holds('4', ['Pending', 'Running', 'Running']);
  const [first] = await team.livePods({ 'ray.io/node-type': 'head' });
  await world.untilWaiting(RayJob, metadata, 'queue', 'WaitingToGrow', 'quota for 2 of the 3 Pods');
  await holds('2', []);
  expect(await team.livePods()).toMatchObject([{ metadata: { uid: first.metadata.uid } }]);
}, 600_000);
