// The four operators as users install them: from their charts and images, with the default values.
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { JobSet, PyTorchJob, Workload } from '@headway-k8s/api';
import { Job, Pod, trueCondition } from '@headway-k8s/core';
import { connect } from '@headway-k8s/core/runtime';
import { NAMESPACE, releaseOf } from '../deploy/helm.js';
import { QUEUES } from '../deploy/jobs.fixture.js';
import { Site } from '../deploy/site.js';
import { findTool } from '../harness/cache.js';
import { patiently } from '../harness/patiently.js';
import { OPERATORS } from '../../tools/real-node/images.js';
import { jobSet, pyTorchJob, queuedJob, rayCluster } from './jobs.fixture.js';

const TEAM = 'team';
const site = new Site(findTool('helm'));
const until = (check) => patiently(check, 600_000, 1000);
const install = (name, tag) => site.install(name, { env: [], image: { tag } }, ['--timeout=15m']);
const apply = (...objects) => site.kubectl(['apply', `--namespace=${TEAM}`], ...objects);
const logOf = (pod, namespace = TEAM) => site.kubectl(['logs', `--namespace=${namespace}`, pod]);

async function podsWith(matchLabels, namespace = TEAM) {
  return (await site.cluster.client.list(Pod, { namespace, labels: { matchLabels } })).items;
}

const reaches = (kind, name, condition) =>
  until(async () => {
    const { status } = await site.read(kind, name, TEAM);
    expect(status.conditions).toContainEqual(
      expect.objectContaining({ type: condition, status: 'True' }),
    );
  });

beforeAll(async () => {
  const kubeconfig = process.env.HEADWAY_TEST_KUBECONFIG;
  site.cluster = {
    kubeconfig,
    kubectl: findTool('kubectl'),
    client: await connect({ kubeconfig }),
    stop: () => site.cluster.client.close(),
  };
  await site.addNamespace(NAMESPACE);
  await site.addNamespace(TEAM, {});
});

// The other parts need a cluster that has no Headway.
afterAll(async () => {
  const remove = (...what) => site.kubectl(['delete', '--timeout=5m', ...what]);
  await remove('namespace', TEAM);
  await remove('clusterqueues,resourceflavors', '--all');
  await site.helm(['uninstall', '--ignore-not-found', ...OPERATORS.map(releaseOf)]);
  await remove('crds', '--all');
  await remove('namespace', NAMESPACE);
  await site.stop();
});

test('each chart installs, and a queued job is held as soon as Helm returns', async () => {
  for (const name of OPERATORS) await install(name, 'built');
  // A Service lags its Pod's readiness, and until then the job is refused.
  const held = await until(() =>
    site.cluster.client.create(Job, queuedJob(TEAM), { dryRun: true }),
  );
  expect(held.spec.suspend).toBe(true);
  await until(() => apply(...QUEUES));
});

test("an operator is not root, cannot write its files, and has a heap that fits the container's limit", async () => {
  const [{ metadata }] = await podsWith({ 'app.kubernetes.io/name': releaseOf('ray') }, NAMESPACE);
  const script = `fs.writeFile('/app/x', '', ({ code }) => console.log(process.getuid(), code))`;
  const exec = ['exec', `--namespace=${NAMESPACE}`, metadata.name, '--', '/nodejs/bin/node'];
  expect(await site.kubectl([...exec, '-e', script])).toBe('65532 EROFS\n');

  const [, limit] = /heap limit of (\d+) MiB/.exec(await logOf(metadata.name, NAMESPACE));
  expect(Number(limit)).toBeGreaterThanOrEqual(768);
  expect(Number(limit)).toBeLessThan(900);
});

test('a queued JobSet and a queued PyTorchJob, whose Pods find each other by name, run to the end', async () => {
  await apply(jobSet('pair'), pyTorchJob('ranks'));
  await Promise.all([
    reaches(JobSet, 'pair', 'Completed'),
    reaches(PyTorchJob, 'ranks', 'Succeeded'),
  ]);
  expect(await logOf('ranks-master-0')).toBe('rank 1 of 2\n');
  expect(await logOf('job/pair-server-0')).toBe('hello\n');

  const { items } = await site.cluster.client.list(Workload, { namespace: TEAM });
  expect(items).toHaveLength(2);
  for (const { metadata, status } of items) {
    expect(status.admission.clusterQueue).toBe('all');
    await reaches(Workload, metadata.name, 'Finished');
  }
});

test('a RayCluster gets its Pods', async () => {
  await apply(rayCluster('ray'));
  await until(async () => {
    const pods = await podsWith({ 'ray.io/cluster': 'ray' });
    expect(pods.filter(({ status }) => trueCondition(status.conditions, 'Ready'))).toHaveLength(2);
  });
  const [worker] = await podsWith({ 'ray.io/node-type': 'worker' });
  expect(await logOf(worker.metadata.name)).toMatch(/^ray start .*--address=ray-head-svc\.team\./m);
});

test('an upgrade of every chart under running jobs restarts none of their Pods', async () => {
  await apply(jobSet('long-pair', 'sleep inf'), pyTorchJob('long-ranks', 'sleep inf'));
  const running = async () => {
    const pods = await site.pods(TEAM);
    expect(pods.map(({ status }) => status.phase)).toEqual(Array(6).fill('Running'));
    return pods.map(({ metadata: { uid, deletionTimestamp }, status }) => ({
      uid,
      deletionTimestamp,
      containers: status.containerStatuses.map(({ containerID }) => containerID),
    }));
  };
  const before = await until(running);

  for (const name of OPERATORS) await install(name, 'next');
  await until(async () => {
    const images = (await site.pods(NAMESPACE)).map(({ spec }) => spec.containers[0].image);
    expect(images).toEqual(Array(8).fill(expect.stringMatching(/:next$/)));
  });
  // Each new leader has then decided for the old jobs too, as they came first.
  await apply(jobSet('later'), pyTorchJob('later'), rayCluster('later'));
  await Promise.all([
    reaches(JobSet, 'later', 'Completed'),
    reaches(PyTorchJob, 'later', 'Succeeded'),
  ]);
  await until(async () => expect(await podsWith({ 'ray.io/cluster': 'later' })).toHaveLength(2));
  await site.kubectl(['delete', `--namespace=${TEAM}`, 'raycluster/later', 'pytorchjob/later']);
  expect(await until(running)).toEqual(before);
});
