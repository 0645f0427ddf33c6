// `--observe-only` and `headway doctor`, beside all four of upstream's operators at work.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ClusterQueue, JobSet, PyTorchJob, RayCluster, RayService } from '@headway-k8s/api';
import { Pod } from '@headway-k8s/core';
import { cleanUp, headway } from '../cli/headway.fixture.js';
import { useAudit } from '../harness/audit.js';
import { eventually, shippedOperator } from '../harness/index.js';
import { World } from '../harness/world.js';
import { FRAMEWORKS } from '../harness/frameworks.js';
import { job, jobSet, replicatedJob } from '../harness/manifests.js';
import { NODES, Team } from '../harness/team.js';
import { manifest } from '../training/scene.js';
import { Peer, peerCrds } from './index.js';

const NAMES = ['jobset', 'training', 'ray', 'queue'];
const PATIENCE_MS = 10_000;
const UNKNOWN_UPSTREAM = ['MPIJobV2', 'MXJob', 'Sweep'];
/** Kueue takes only the MPI Operator's kind of that name. */
const UNQUEUED = 'MPIJob';
/** Training cannot make a Service of a port with no name. */
const PORTLESS = { ports: undefined };
const QUEUED = [
  ...['batch/job', 'jobset.x-k8s.io/jobset', 'ray.io/rayjob', 'ray.io/raycluster'],
  ...['pytorch', 'tf', 'xgboost', 'jax', 'paddle'].map((kind) => `kubeflow.org/${kind}job`),
];

const audit = useAudit(['system:serviceaccounts:headway-system']);
const world = new World();
const peers = {};
const observers = {};

beforeAll(async () => {
  await world.start({ crds: await peerCrds(...NAMES), nodes: NODES, flags: audit.flags });
  for (const name of NAMES) {
    const configuration = name === 'queue' ? { integrations: { frameworks: QUEUED } } : undefined;
    peers[name] = await Peer.install(world, name, {
      leaderElection: name !== 'training',
      configuration,
    });
    await peers[name].start();
    const flags = ['--observe-only', `--wait-report-delay=${PATIENCE_MS}ms`];
    observers[name] = await world.install(shippedOperator(name), flags);
    await observers[name].start();
  }
}, 600_000);
afterAll(() => world.stop().finally(cleanUp));

const complaintsOf = (name) =>
  observers[name]
    .log()
    .split('\n')
    .filter(Boolean)
    .map((line) => JSON.parse(line))
    .filter(({ level }) => level !== 'info')
    .map(({ kind, message }) => `${kind}: ${message}`);

/** What each has said since the last call. */
const heard = {};
async function news() {
  await sleep(PATIENCE_MS + 3000);
  return Object.fromEntries(
    NAMES.map((name) => {
      const all = complaintsOf(name);
      const fresh = all.slice(heard[name] ?? 0);
      heard[name] = all.length;
      return [name, fresh];
    }),
  );
}
const SILENCE = Object.fromEntries(NAMES.map((name) => [name, []]));

async function doctor(...args: string[]) {
  const kubeconfig = `--kubeconfig=${world.cluster.kubeconfig}`;
  const { code, stdout } = await headway(['doctor', kubeconfig, '-o', 'json', ...args]).ended;
  const { operators, unseen } = JSON.parse(stdout);
  const lines = (name) =>
    operators
      .find((operator) => operator.name === name)
      .findings.map(({ level, object, field, message }) =>
        [level, object?.kind, object?.name, field, message].filter(Boolean).join(' '),
      );
  const problems = operators
    .flatMap(({ name }) => lines(name))
    .filter((line) => /^problem/.test(line));
  return { code, unseen, operators, lines, problems };
}

// Kueue holds a RayService by a field that KubeRay does not pass on, so one that has waited never starts.
const kinds = FRAMEWORKS.filter(({ kind }) => ![...UNKNOWN_UPSTREAM, 'RayService'].includes(kind));
let team, started;

test('observers are silent while jobs of every kind run, and others wait in line', async () => {
  team = await Team.create(world, { reserved: 30 });
  const [cpus] = team.resourceGroups({ reserved: 30 });
  // A RayJob's submitter asks for it.
  cpus.coveredResources.push('memory');
  cpus.flavors[0].resources.push({ name: 'memory', nominalQuota: '10Gi' });
  await team.editClusterQueue({ resourceGroups: [cpus] });
  const submit = (framework, name, options = {}) =>
    team.submit(
      framework.make(`${framework.kind.toLowerCase()}-${name}`, {
        ...(framework.kind === UNQUEUED && { queue: null }),
        container: PORTLESS,
        ...options,
      }),
    );
  started = [];
  for (const framework of kinds) {
    for (const name of ['good', 'bad']) started.push([framework, await submit(framework, name)]);
    if (framework.kind !== UNQUEUED) await submit(framework, 'big', { cpu: '100' });
  }
  const { namespace } = team;
  const gang = manifest('PyTorchJob', { name: 'gang', metadata: { namespace } });
  await world.client.create(PyTorchJob, gang);
  const pair = {
    replicatedJobs: [replicatedJob('a'), replicatedJob('b', { replicas: 2, pods: 2 })],
  };
  await team.submit({ ...jobSet('pair', { queue: null }), spec: pair });
  const cluster = kinds.find(({ kind }) => kind === 'RayCluster').make('wide', { queue: null });
  const { template } = cluster.spec.headGroupSpec;
  const workerGroupSpecs = [{ groupName: 'w', replicas: 2, maxReplicas: 4, template }];
  await team.submit({ ...cluster, spec: { ...cluster.spec, workerGroupSpecs } });

  for (const [, one] of started) await team.runs(one);
  expect(await news()).toEqual(SILENCE);
});

test('doctor finds the four, their webhooks, and no problem', async () => {
  // The peers are processes, so these stand for the Pods that their Deployments would make.
  for (const { deployment, namespace } of Object.values(peers)) {
    const { metadata, spec } = deployment.spec.template;
    const containers = spec.containers.map(({ name, command, args }) => ({
      name,
      command,
      args,
      image: 'upstream',
    }));
    await world.client.create(Pod, {
      metadata: { name: deployment.metadata.name, namespace, labels: metadata.labels },
      spec: { containers, serviceAccountName: spec.serviceAccountName },
    });
  }
  const { code, unseen, problems, lines, operators } = await doctor();
  expect({ code, unseen, problems }).toEqual({ code: 0, unseen: [], problems: [] });
  for (const name of NAMES) {
    const { deployment, webhookConfigurations } = peers[name];
    const named = (kind) => lines(name).filter((line) => line.split(' ')[1].endsWith(kind));
    expect(named('Pod')).toEqual([expect.stringContaining(deployment.metadata.name)]);
    expect(named('Lease')).toEqual(
      name === 'training' ? [] : [expect.stringContaining('Upstream holds it')],
    );
    expect(named('WebhookConfiguration')).toEqual(
      webhookConfigurations.map(({ metadata }) => expect.stringContaining(metadata.name)),
    );
    expect(operators.find((one) => one.name === name).checked).toBeGreaterThan(3);
  }
  expect(lines('queue')).toContainEqual(
    expect.stringMatching(/workloads.kueue.x-k8s.io Converted by/),
  );
});

test('observers are silent while jobs succeed, fail, are deactivated and are deleted', async () => {
  for (const [framework, one] of started) {
    const isGood = one.metadata.name.endsWith('good');
    if (framework.end) await framework.end(team, one, isGood ? 0 : 1);
    else if (isGood) await team.setActive(one, false);
    else await world.client.delete(RayCluster, one.metadata);
  }
  const { namespace } = team;
  await world.client.patch(JobSet, { namespace, name: 'pair' }, { spec: { suspend: true } });
  const suspension = { spec: { runPolicy: { suspend: true } } };
  await world.client.patch(PyTorchJob, { namespace, name: 'gang' }, suspension);
  await eventually(async () => {
    const { status } = await world.read(ClusterQueue, team.clusterQueue);
    expect(status.admittedWorkloads).toBe(0);
  }, 120_000);
  expect(await news()).toEqual(SILENCE);
});

test('an observer tells of a job on which upstream hangs', async () => {
  const tfJobs = kinds.find(({ kind }) => kind === 'TFJob');
  await team.runs(await team.submit(tfJobs.make('unnamed-port', { queue: null })));
  const { training } = await news();
  expect(peers.training.log()).toMatch(/unnamed-port-worker-0\S* is invalid/);
  expect(training[0]).toContain(`would create Service ${team.namespace}/unnamed-port-worker-0`);
});

test('doctor names what upstream takes and Headway would not', async () => {
  const namespace = await world.namespace();
  const { spec: rayClusterConfig } = kinds.find(({ kind }) => kind === 'RayCluster').make('any');
  await world.client.create(RayService, {
    metadata: { name: 'serve', namespace },
    spec: { rayClusterConfig },
  });
  await world.client.create(ClusterQueue, {
    metadata: { name: 'by-usage' },
    spec: { admissionScope: { admissionMode: 'UsageBasedAdmissionFairSharing' } },
  });
  const { code, problems } = await doctor();
  expect(problems).toEqual([
    expect.stringMatching(/^problem ClusterQueue by-usage spec.admissionScope/),
    expect.stringMatching(/^problem RayService serve spec.rayClusterConfig.*ports/),
    expect.stringMatching(/^problem RayService serve spec.serveConfigV2/),
  ]);
  expect(code).toBe(2);
  await world.client.delete(ClusterQueue, { name: 'by-usage' });
  await world.client.delete(RayService, {
    name: 'serve',
    namespace,
  });
});

test('each observer says, once, what its peer leaves undone', async () => {
  await news();
  await team.setQuota({ reserved: 0 });
  await team.workloadOf(await team.submit(job('waits')), { QuotaReserved: 'False/Pending' });
  for (const peer of Object.values(peers)) await peer.stop();
  for (const peer of Object.values(peers)) await peer.delete(peer.webhookConfigurations);
  await team.setQuota({ reserved: 1 });
  for (const kind of ['JobSet', 'TFJob', 'RayCluster'])
    await team.submit(kinds.find((one) => one.kind === kind).make('late', { queue: null }));

  const saying = (words) => expect.arrayContaining([expect.stringContaining(words)]);
  expect(await news()).toEqual({
    jobset: saying(`create Service ${team.namespace}/late;`),
    training: saying(`create Pod ${team.namespace}/late-worker-0`),
    ray: saying(`create Service ${team.namespace}/late-head-svc`),
    queue: saying('status.conditions.QuotaReserved from false to true'),
  });
  expect(await news()).toEqual(SILENCE);
});

test.each(NAMES)('the %s observer has asked the API server to change nothing', (name) => {
  const { reads, others } = audit.of(
    `system:serviceaccount:headway-system:headway-${name}-operator`,
  );
  expect(others).toEqual(['create selfsubjectaccessreviews']);
  expect(reads).toBeGreaterThan(3);
});
