// Headway's own operator plays upstream's here. e2e/peers has the same against the real ones.
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { crds, PyTorchJob, RayJob } from '@headway-k8s/api';
import { defineKind, Lease, Namespace, Pod, Service, ServiceAccount } from '@headway-k8s/core';
import { useAudit } from '../harness/audit.js';
import { consistently, eventually, shippedOperator, useWorld } from '../harness/index.js';
import { mpiJob } from '../training/mpi.fixture.js';
import { manifest } from '../training/scene.js';
import { fromCli } from '../harness/cli-source.js';
import { hangUp, WhyDriver } from '../why/why.fixture.js';

const { doctor } = await fromCli('doctor/doctor.ts');

const UPSTREAM = 'kubeflow';
const LEASE = { namespace: UPSTREAM, name: '1ca428e5.training-operator.kubeflow.org' };
const QUICK_ELECTION = ['--leader-elect', '--leader-elect-retry-period=200ms'];

const audit = useAudit(['system:serviceaccounts']);
const world = useWorld({ crds: crds(['training', 'ray']), flags: audit.flags });
afterAll(hangUp);

const podsIn = async (namespace) => (await world.client.list(Pod, { namespace })).items;

async function submit(namespace: string, options = {}) {
  const job = manifest('PyTorchJob', options);
  return world.client.create(PyTorchJob, { ...job, metadata: { ...job.metadata, namespace } });
}

const rbac = (kind) =>
  defineKind({
    group: 'rbac.authorization.k8s.io',
    version: 'v1',
    namespaced: false,
    kind,
    plural: `${kind.toLowerCase()}s`,
  });
const WEBHOOKS = {
  ...rbac('ValidatingWebhookConfiguration'),
  group: 'admissionregistration.k8s.io',
};
const MUTATING = { ...rbac('MutatingWebhookConfiguration'), group: WEBHOOKS.group };
const ACCOUNT = 'training-operator';

/** Gives the binding that grants the account upstream's rights. */
async function addUpstreamAccount(namespace: string, name = ACCOUNT) {
  await world.client.create(ServiceAccount, { metadata: { namespace, name } });
  return world.client.create(rbac('ClusterRoleBinding'), {
    metadata: { generateName: `${name}-` },
    roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: ACCOUNT },
    subjects: [{ kind: 'ServiceAccount', namespace, name }],
  });
}

function startUpstreamPod(
  args: string[] = [],
  namespace = UPSTREAM,
  serviceAccountName = ACCOUNT,
  labels = { 'control-plane': 'kubeflow-training-operator' },
) {
  const containers = [{ name: 'training-operator', image: 'upstream', args }];
  // The API server's cache of ServiceAccounts may lag.
  return eventually(() =>
    world.client.create(Pod, {
      metadata: { generateName: 'training-operator-', namespace, labels },
      spec: { serviceAccountName, containers },
    }),
  );
}

async function ask(options = {}) {
  const output = { stdout: '', stderr: '' };
  const into = (name) => ({ write: (text) => (output[name] += text) });
  const { kubeconfig } = world.cluster;
  const terminal = { out: into('stdout'), err: into('stderr') };
  return {
    code: await doctor({ kubeconfig, operator: 'training', ...options }, terminal),
    ...output,
  };
}

const remove = (pod) => world.client.delete(Pod, pod.metadata, { gracePeriodSeconds: 0 });

beforeAll(async () => {
  await world.client.create(Namespace, { metadata: { name: UPSTREAM } });
  await eventually(() => world.read(ServiceAccount, { namespace: UPSTREAM, name: 'default' }));
  const rules = [
    {
      apiGroups: ['kubeflow.org'],
      resources: ['pytorchjobs/status', 'mpijobs/status'],
      verbs: ['update'],
    },
  ];
  await world.client.create(rbac('ClusterRole'), { metadata: { name: ACCOUNT }, rules });
  await addUpstreamAccount(UPSTREAM);
});

describe("upstream's Pods", () => {
  const install = (...args: string[]) =>
    world.install(shippedOperator('training'), [
      ...['--enable-scheme=pytorchjob', '--webhook-bind-address=0'],
      ...[`--leader-election-namespace=${UPSTREAM}`, ...QUICK_ELECTION, ...args],
    ]);
  const leads = (operator, is: number) =>
    eventually(async () => expect(await operator.metric('headway_leader')).toBe(is));

  test('of the MPI operator keep it from v2beta1 MPIJobs alone, wherever they run', async () => {
    const driver = await WhyDriver.in(world);
    const home = await world.namespace();
    await addUpstreamAccount(home);
    const theirs = await startUpstreamPod([], home, ACCOUNT, { app: 'mpi-operator' });
    const impostor = await startUpstreamPod([], home, 'default', { app: 'mpi-operator' });
    const webhooks = async () =>
      (await world.client.list(WEBHOOKS, {})).items
        .flatMap((one) => one.webhooks ?? [])
        .map(({ name }) => name)
        .join();
    const job = await driver.submit(mpiJob());
    await submit(driver.namespace);
    await world.client.create(MUTATING, { metadata: { name: 'headway-training-operator' } });
    const operator = await world.install(shippedOperator('training'), [
      '--register-webhooks',
      '--webhook-service-name=unused',
    ]);
    await operator.start();
    await eventually(async () => expect(await driver.pods()).toHaveLength(2));
    expect(await driver.read(job)).toEqual(job);
    await eventually(async () => expect(await webhooks()).not.toContain('v2beta1'));
    expect(await webhooks()).toContain('pytorchjob');
    expect(JSON.stringify((await driver.why(job)).report.causes)).toContain(theirs.metadata.name);
    expect((await ask()).stdout).toMatch(
      new RegExp(`${theirs.metadata.name}: .*leaves each MPIJob`),
    );

    await remove(theirs);
    await eventually(async () => expect(await driver.pods()).toHaveLength(5));
    await eventually(async () => expect(await webhooks()).toContain('v2beta1'));
    await operator.kill();
    await remove(impostor);
    for (const kind of [WEBHOOKS, MUTATING])
      for (const { metadata } of (await world.client.list(kind, {})).items)
        await world.client.delete(kind, metadata);
    // The API server takes a moment to stop calling them.
    await eventually(() => submit(driver.namespace, { name: 'after' }));
  });

  test('keep the operator from acting, until they go and when they come back', async () => {
    const driver = await WhyDriver.in(world);
    const first = await startUpstreamPod();
    const { namespace } = driver;
    const job = await submit(namespace);
    const operator = await install();
    await operator.start();
    expect(operator.log()).toContain(`has Pods (${UPSTREAM}/${first.metadata.name})`);
    expect(await operator.metric('headway_rival_pods')).toBe(1);
    const { report: why } = await driver.why(job);
    expect(why.causes[0]).toMatchObject({ reason: 'NoOperator', object: { kind: 'Pod' } });
    expect(why.causes[0].message).toContain(first.metadata.name);
    expect([await podsIn(namespace), await world.client.get(Lease, LEASE)]).toEqual([
      [],
      undefined,
    ]);

    // Whoever may make a Pod elsewhere cannot halt it.
    const impostor = await startUpstreamPod([], await world.namespace(), 'default');
    await remove(first);
    await eventually(async () => expect(await podsIn(namespace)).toHaveLength(2));

    const second = await startUpstreamPod();
    await eventually(async () =>
      expect((await world.read(Lease, LEASE)).spec.holderIdentity).toBe(''),
    );
    await submit(namespace, { name: 'later' });
    await consistently(async () => expect(await podsIn(namespace)).toHaveLength(2), 1000);
    await operator.kill();
    await Promise.all([second, impostor].map(remove));
  });

  test("count only while their account has upstream's rights, for why and doctor too", async () => {
    const driver = await WhyDriver.in(world);
    const job = await submit(driver.namespace);
    const forged = await startUpstreamPod([], UPSTREAM, 'default');
    const { report: why } = await driver.why(job);
    expect(why.causes[0].reason).toBe('NoOperator');
    expect(JSON.stringify(why)).not.toContain(forged.metadata.name);
    expect((await ask()).stdout).toMatch(
      new RegExp(`${forged.metadata.name}: .*Headway ignores it`),
    );

    const operator = await install();
    await operator.start();
    await leads(operator, 1);
    const binding = await addUpstreamAccount(UPSTREAM, 'second');
    const real = await startUpstreamPod([], UPSTREAM, 'second');
    await leads(operator, 0);
    expect(await operator.metric('headway_rival_pods')).toBe(1);
    await world.client.delete(rbac('ClusterRoleBinding'), binding.metadata);
    await leads(operator, 1);
    await operator.kill();
    await Promise.all([forged, real].map(remove));
  });

  test('matter to an operator of one namespace only if they serve it', async () => {
    const namespace = await world.namespace();
    const elsewhere = await startUpstreamPod(['--namespace=another']);
    const operator = await install(`--namespace=${namespace}`);
    await operator.start();
    await leads(operator, 1);
    const here = await startUpstreamPod(['--namespace', namespace]);
    await leads(operator, 0);
    await eventually(() =>
      expect(operator.log()).toContain(`keep it out of ${namespace} with its --namespace`),
    );
    await operator.kill();
    await Promise.all([elsewhere, here].map(remove));
  });
});

test('--observe-only says nothing of lag, tells a difference once, and writes nothing', async () => {
  const namespace = await world.namespace();
  const flags = ['--enable-scheme=pytorchjob'];
  const program = shippedOperator('training');
  const acting = await world.install(program, [...flags, '--webhook-bind-address=0'], 'acting');
  // With a Lease and webhooks in its settings, as the operator that it stands for would have.
  const own = [
    '--observe-only',
    '--leader-elect',
    `--own-namespace=${namespace}`,
    `--namespace=${namespace}`,
  ];
  const observer = await world.install(program, [...flags, ...own, '--wait-report-delay=3s']);
  await Promise.all([acting.start(), observer.start()]);
  const said = () => observer.log().match(/(?<="message":")would [^"]*/g) ?? [];
  const differing = () => observer.metric('headway_differing_objects');

  await submit(namespace, { name: 'tended' });
  await eventually(async () => {
    const { status } = await world.read(PyTorchJob, { namespace, name: 'tended' });
    expect(status.replicaStatuses).toMatchObject({ Master: { active: 1 }, Worker: { active: 1 } });
  });
  await acting.kill();
  const { metadata } = await submit(namespace, { name: 'left' });
  await eventually(async () => expect(await differing()).toBe(1));
  await world.client.patch(PyTorchJob, metadata, { metadata: { labels: { wakes: 'it' } } });
  await consistently(
    () =>
      expect(said()).toEqual([
        expect.stringContaining(`create Pod ${namespace}/left-master-0 and 1 more`),
      ]),
    1500,
  );
  await world.client.delete(PyTorchJob, metadata);
  await eventually(async () => expect(await differing()).toBe(0));
  expect(await observer.kill('SIGTERM')).toBe(0);

  const requestsOf = (account) => audit.of(`system:serviceaccount:${account}`).others;
  expect(requestsOf(`${namespace}:headway-training-operator-${namespace}`)).toEqual([
    'create selfsubjectaccessreviews',
  ]);
  expect(requestsOf('headway-system:headway-training-operator')).toContain('create pods');
});

describe('headway doctor', () => {
  test('names Pods, a dead webhook and an unsupported job, with no escape of theirs', async () => {
    const namespace = await world.namespace();
    await submit(namespace);
    expect(await ask({ namespace })).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('1 object checked'),
    });

    await addUpstreamAccount(namespace);
    const pod = await startUpstreamPod([], namespace);
    await submit(namespace, { name: 'odd', types: { Master: 1, '\u001b[2JBoss': 1 } });
    const Configuration = defineKind({
      group: 'admissionregistration.k8s.io',
      version: 'v1',
      namespaced: false,
      kind: 'ValidatingWebhookConfiguration',
      plural: 'validatingwebhookconfigurations',
    });
    const service = { namespace: UPSTREAM, name: 'gone', path: '/validate-kubeflow-org-v1-tfjob' };
    const entry = { name: 'tf.example.com', admissionReviewVersions: ['v1'], sideEffects: 'None' };
    const configuration = await world.client.create(Configuration, {
      metadata: { name: 'left-behind' },
      webhooks: [{ ...entry, clientConfig: { service } }],
    });
    const { code, stdout } = await ask({ namespace });
    expect(stdout).toMatch(`${pod.metadata.name}: Kubeflow's Training Operator`);
    expect(stdout).toMatch(`Set leaseNamespace=${namespace}, or both operators will act.`);
    expect(stdout).toMatch(/problem .* left-behind: 1 webhook at .*gone, which does not exist/);
    expect(stdout).toMatch(/problem +PyTorchJob \S+odd: spec.pytorchReplicaSpecs.*Boss/);
    expect([code, stdout.includes('\u001b')]).toEqual([2, false]);

    const told = await ask({ namespace, flags: [`--leader-election-namespace=${namespace}`] });
    expect(told.stdout).toMatch('Headway stands by for it.');
    await world.client.delete(Configuration, configuration.metadata);
  });

  test('tells a Service that is up from one that is not, and names a dead APIService', async () => {
    const namespace = await world.namespace();
    const kindOf = (group, kind, namespaced) =>
      defineKind({ group, version: 'v1', kind, plural: `${kind.toLowerCase()}s`, namespaced });
    const service = { namespace, name: 'hooks' };
    await world.client.create(Service, { metadata: service, spec: { ports: [{ port: 443 }] } });
    const path = '/mutate-kueue-x-k8s-io-v1beta2-workload';
    // With no rules, it is never called.
    const entry = { name: 'a.example.com', admissionReviewVersions: ['v1'], sideEffects: 'None' };
    await world.client.create(
      kindOf('admissionregistration.k8s.io', 'MutatingWebhookConfiguration', false),
      {
        metadata: { name: 'of-the-queue' },
        webhooks: [{ ...entry, clientConfig: { service: { ...service, path } } }],
      },
    );
    const said = async () => (await ask({ namespace, operator: 'queue' })).stdout;
    expect(await said()).toMatch(/problem .*of-the-queue: .*hooks, which has no ready Pod/);

    await world.client.create(kindOf('discovery.k8s.io', 'EndpointSlice', true), {
      metadata: { ...service, labels: { 'kubernetes.io/service-name': 'hooks' } },
      addressType: 'IPv4',
      endpoints: [{ addresses: ['192.0.2.1'] }],
    });
    const APIService = kindOf('apiregistration.k8s.io', 'APIService', false);
    const group = 'visibility.kueue.x-k8s.io';
    const { metadata } = await world.client.create(APIService, {
      metadata: { name: `v1beta2.${group}` },
      spec: {
        group,
        version: 'v1beta2',
        groupPriorityMinimum: 100,
        versionPriority: 100,
        service: { namespace, name: 'gone' },
      },
    });
    const text = await said();
    await world.client.delete(APIService, metadata);
    expect(text).toMatch(/note .*of-the-queue: .*hooks, which is up/);
    expect(text).toMatch(/problem +APIService v1beta2.visibility\S+ Not available/);
  });

  test("names a NetworkPolicy that would keep the operator from a RayJob's dashboard", async () => {
    const namespace = await world.namespace();
    const { client } = world;
    const clusterSelector = { 'ray.io/cluster': 'ray' };
    const labels = { ...clusterSelector, 'ray.io/node-type': 'head' };
    const containers = [{ name: 'ray', image: 'ray' }];
    await client.create(Pod, {
      metadata: { namespace, name: 'head', labels },
      spec: { containers },
    });
    const NetworkPolicy = defineKind({
      group: 'networking.k8s.io',
      version: 'v1',
      namespaced: true,
      kind: 'NetworkPolicy',
      plural: 'networkpolicies',
    });
    const admitting = (name) => {
      const podSelector = { matchLabels: { 'app.kubernetes.io/name': name } };
      const ingress = [{ from: [{ namespaceSelector: {}, podSelector }] }];
      return client.create(NetworkPolicy, {
        metadata: { namespace, name },
        spec: { podSelector: { matchLabels: labels }, ingress },
      });
    };
    const said = (...flags) => ask({ namespace, operator: 'ray', flags });
    await admitting('kuberay');
    expect((await said()).stdout).toMatch(/note +Pod \S+head: NetworkPolicy \S+kuberay keeps/);

    const spec = { entrypoint: 'true', clusterSelector };
    const { metadata } = await client.create(RayJob, { metadata: { namespace, name: 'a' }, spec });
    const status = { jobDeploymentStatus: 'Running', rayClusterName: 'ray' };
    await client.patch(RayJob, metadata, { status }, { subresource: 'status' });
    expect(await said()).toMatchObject({
      code: 2,
      stdout: expect.stringMatching(/problem +Pod \S+head: NetworkPolicy .* on port 8265/),
    });
    expect((await said('--use-kubernetes-proxy')).stdout).toMatch(/note .*may keep the API server/);
    await admitting('headway-ray-operator');
    expect((await said()).stdout).not.toMatch('NetworkPolicy');
  });

  test('says which rights are missing, and what it could not see', async () => {
    const driver = await WhyDriver.in(world);
    const { namespace } = driver;
    const reads = { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list', 'watch'] };
    const kubeconfig = await driver.user('reader', [reads]);
    const serviceAccount = { namespace, name: 'reader' };
    // With one kind, the list is short enough to be printed whole.
    const flags = ['--enable-scheme=pytorchjob'];

    const toRun = await ask({ namespace, serviceAccount, flags });
    expect(toRun.stdout).toMatch(
      `${namespace}:reader may not create, delete, patch pods in ${namespace}.`,
    );
    expect(toRun.stdout).not.toMatch(`list, watch pods`);
    const toInstall = await ask({ namespace, kubeconfig, flags });
    expect(toInstall.stdout).toMatch('You may not create deployments.apps in headway-system.');
    expect(toInstall.stdout).toMatch(
      `delete pytorchjobs.kubeflow.org in ${namespace}, so you cannot grant it.`,
    );
    expect([toRun.code, toInstall.code]).toEqual([2, 2]);

    const blind = await ask({ namespace, kubeconfig, serviceAccount, output: 'json' });
    expect(JSON.parse(blind.stdout).unseen).toEqual(
      expect.arrayContaining([
        'pods in all namespaces: forbidden',
        'permissions: forbidden to create subjectaccessreviews',
      ]),
    );
    expect([blind.code, blind.stderr]).toEqual([4, expect.stringContaining('Could not see')]);
    expect(audit.of(`system:serviceaccount:${namespace}:reader`).others).toEqual([
      'create selfsubjectaccessreviews',
      'create subjectaccessreviews',
    ]);
  });
});
