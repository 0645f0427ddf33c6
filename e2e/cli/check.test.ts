// What `headway check` foretells is held against what the API server and the operators then do.
import { Readable } from 'node:stream';
import { afterAll, describe, expect, test } from '@jest/globals';
import { ClusterQueue, crds, JobSet, LocalQueue, QueueLabel } from '@headway-k8s/api';
import { ResourceFlavor, Workload } from '@headway-k8s/api';
import { apiVersionOf, draftOf, Job, trueCondition } from '@headway-k8s/core';
import fc from 'fast-check';
import { frameworkName } from '@headway-k8s/jobs';
import { stringify } from 'yaml';
import { fromCli } from '../harness/cli-source.js';
import { eventually, isLocal, useWorld } from '../harness/index.js';
import { kindNameOf } from '../harness/kinds.js';
import { FRAMEWORKS } from '../harness/frameworks.js';
import { job, jobSet, KINDS } from '../harness/manifests.js';
import { addQueue, quotaOf } from '../why/queue.scenarios.js';
import { containing, READ_ALL, WhyDriver } from '../why/why.fixture.js';
import { cleanUp, expectRefusal, headway, write } from './headway.fixture.js';

const { check: runCheck } = await fromCli('check/check.ts');

const ALL_KINDS = { ...KINDS, ClusterQueue, LocalQueue, ResourceFlavor, Workload };
const typed = (one) => ({
  apiVersion: one.apiVersion ?? apiVersionOf(ALL_KINDS[one.kind]),
  ...one,
});
const yamlOf = (objects) => objects.map((one) => stringify(draftOf(typed(one)))).join('---\n');

async function check(objects, options = {}) {
  let text = '';
  const out = { write: (chunk) => (text += chunk) };
  const input = Readable.from([yamlOf(objects)]);
  const code = await runCheck(['-'], { output: 'json', ...options }, out, input);
  return { code, ...JSON.parse(text) };
}

const QUEUED = FRAMEWORKS.filter(({ kind }) => !['Sweep', 'MXJob'].includes(kind));
const configuration = write(
  'queue.yaml',
  stringify({
    apiVersion: 'config.kueue.x-k8s.io/v1beta2',
    kind: 'Configuration',
    resources: { excludeResourcePrefixes: ['example.com/free'] },
    integrations: {
      frameworks: [...new Set(QUEUED.map(({ kind }) => frameworkName(KINDS[kind])))],
    },
  }),
);

(isLocal ? describe : describe.skip)('headway check', () => {
  const world = useWorld({
    operators: ['queue', 'jobset'],
    crds: crds(),
    args: { queue: ['--leader-elect=true', '--wait-report-delay=0s', `--config=${configuration}`] },
  });
  afterAll(cleanUp);

  const on = ({ namespace }, kubeconfig = world.cluster.kubeconfig) => ({ namespace, kubeconfig });
  const isAdmitted = async ({ client, namespace }, { metadata: { uid } }) => {
    const labels = { [QueueLabel.jobUid]: uid };
    const [workload] = (await client.list(Workload, { namespace, labels })).items;
    return trueCondition(workload?.status?.conditions, 'Admitted') !== undefined;
  };

  test('a kind that the cluster does not serve is blocked, unless the files have its CRD', async () => {
    const named = (apiVersion, kind, spec = {}) => ({
      apiVersion,
      kind,
      metadata: { name: 'one' },
      spec,
    });
    const wrapper = named('workload.codeflare.dev/v1beta2', 'AppWrapper');
    const others = [
      named('v1', 'Service'),
      { apiVersion: 'kustomize.config.k8s.io/v1beta1', kind: 'Kustomization' },
    ];
    const here = on({ namespace: 'default' });
    expect(
      await check([wrapper, named('batch/v1beta1', 'CronJob'), ...others], here),
    ).toMatchObject({
      code: 2,
      findings: [{ reason: 'CRDNotInstalled' }, { reason: 'VersionNotServed' }],
    });
    const crd = named('apiextensions.k8s.io/v1', 'CustomResourceDefinition', {
      group: 'workload.codeflare.dev',
      names: { kind: 'AppWrapper' },
    });
    expect(await check([crd, wrapper, ...others], here)).toMatchObject({ code: 0, findings: [] });
  });

  test('offline, it refuses what the API server and the webhooks refuse', async () => {
    const namespace = await world.namespace();
    const set = jobSet('a');
    set.spec = {
      replicatedJobs: [
        ...set.spec.replicatedJobs,
        {
          ...set.spec.replicatedJobs[0],
          name: 'a',
          dependsOn: [{ name: 'main', status: 'Ready' }],
        },
      ],
      startupPolicy: { startupPolicyOrder: 'AnyOrder' },
      failurePolicy: { maxRestarts: 1, rules: [{ action: 'FailJobSet' }] },
    };
    const metadata = { name: 'a', labels: { a: 'b' } };
    const preemption = { withinClusterQueue: 'LowerPriority' };
    const sound = [
      set,
      { kind: 'ClusterQueue', metadata, spec: { preemption, resourceGroups: quotaOf('a', 1) } },
      {
        kind: 'ResourceFlavor',
        metadata,
        spec: { nodeTaints: [{ key: 'a', effect: 'NoSchedule' }] },
      },
    ];
    // A template is stored unchecked, so there the server is no measure.
    const placesIn = (value) =>
      Object.keys(typeof value === 'object' ? value : {})
        .filter((key) => !['template', 'kind', 'metadata'].includes(key))
        .flatMap((key) => [[value, key], ...placesIn(value[key])]);
    const odd = [null, -1, 1.5, true, 'A b', 'main', 'InOrder', [], {}, { odd: 1 }];
    const edits = fc.tuple(fc.constantFrom(...sound), fc.nat(), fc.constantFrom(...odd));
    const cases = fc.sample(edits, { seed: 7, numRuns: 120 }).map(([one, pick, value]) => {
      const draft = draftOf(one);
      const places = placesIn(draft);
      const [parent, key] = places[pick % places.length];
      parent[key] = value;
      return draft;
    });
    const inOrder = {
      ...set,
      spec: { ...set.spec, startupPolicy: { startupPolicyOrder: 'InOrder' } },
    };

    const verdicts = { ok: 0, invalid: 0 };
    for (const one of [...sound, inOrder, ...cases]) {
      const kind = ALL_KINDS[kindNameOf(one)];
      const manifest = { ...one, metadata: { ...one.metadata, namespace } };
      // kubectl turns these warnings into a refusal.
      let refusal;
      const onWarning = (warning) => (refusal ??= /unknown field/.exec(warning)?.input);
      await world.client
        .create(kind, manifest, { dryRun: true, onWarning })
        .catch((error) => (refusal = error.message));
      const { state, findings } = await check([one]);
      const about = JSON.stringify({ spec: one.spec, refusal, findings });
      expect([about, state]).toEqual([about, refusal ? 'invalid' : 'ok']);
      verdicts[state]++;
    }
    expect(Math.min(verdicts.ok, verdicts.invalid)).toBeGreaterThan(5);
  });

  const requesting = (requests) => ({ container: { resources: { requests } } });
  const edit =
    (kind, spec) =>
    ({ client, namespace }) =>
      client.patch(kind, kind.namespaced ? { namespace, name: 'main' } : { name: namespace }, {
        spec,
      });

  // prettier-ignore
  test.concurrent.each([
    ['LocalQueueDoesNotExist', { queue: 'other' }, undefined],
    ['LocalQueueIsInactive', {}, edit(LocalQueue, { stopPolicy: 'Hold' })],
    ['ClusterQueueIsInactive', {}, edit(ClusterQueue, { stopPolicy: 'Hold' })],
    ['NamespaceNotSelected', {}, edit(ClusterQueue, { namespaceSelector: { matchLabels: { a: 'b' } } })],
    ['ExceedsMaxQuota', { cpu: '5' }, undefined],
    ['ResourceNotCovered', requesting({ 'ephemeral-storage': '1Gi' }), undefined],
    ['NoMatchingFlavor', { spec: { nodeSelector: { zone: 'b' } } }, edit(ResourceFlavor, { nodeLabels: { zone: 'a' } })],
    ['PriorityClassNotFound', { labels: { [QueueLabel.priorityClass]: 'none' } }, undefined],
  ])('every kind: %s, in the words that the operator then uses', async (reason, options, prepare) => {
    const driver = await WhyDriver.in(world);
    await addQueue(driver, 4);
    await prepare?.(driver);
    const jobs = QUEUED.map(({ make }) => make('a', options));
    const findings = await eventually(async () => {
      const report = await check(jobs, on(driver));
      expect(report).toMatchObject({
        code: 2, state: 'blocked',
        findings: jobs.map(({ kind }) => ({ level: 'blocked', reason, object: { kind } })),
      });
      return report.findings;
    });

    const { metadata } = await driver.submit(jobs[0]);
    const { message } = findings[0];
    await eventually(async () =>
      expect(await world.waitOf(Job, metadata, 'queue')).toMatchObject({ reason, message }),
    );
  });

  test.concurrent('a full queue is no obstacle, nor is a gate; and a cohort counts', async () => {
    const driver = await WhyDriver.in(world);
    const { client, namespace } = driver;
    await addQueue(driver, 4, { cohortName: namespace });
    const holder = await driver.submit(job('holder', { cpu: '4' }));
    await eventually(async () => expect(await isAdmitted(driver, holder)).toBe(true));
    const ok = { level: 'ok', message: `ClusterQueue ${namespace} could admit it.` };
    const everyKind = await check(
      QUEUED.map(({ make }) => make('a', {})),
      on(driver),
    );
    expect(everyKind).toMatchObject({ code: 0, findings: QUEUED.map(() => ok) });

    const annotations = { 'kueue.x-k8s.io/admission-gated-by': 'example.com/a' };
    const large = job('large', { cpu: '6' });
    expect(
      (await check([job('gated', { cpu: '6', annotations })], on(driver))).findings,
    ).toMatchObject([
      { level: 'warning', reason: 'AdmissionGated' },
      { level: 'blocked', reason: 'ExceedsMaxQuota' },
    ]);

    const spec = { cohortName: namespace, resourceGroups: quotaOf(namespace, 8) };
    const lender = { kind: 'ClusterQueue', metadata: { name: `${namespace}-lender` }, spec };
    expect((await check([large, lender], on(driver))).findings).toMatchObject([ok]);
    await client.create(ClusterQueue, lender);
    const created = await driver.submit(large);
    await eventually(async () => expect(await isAdmitted(driver, created)).toBe(true));
  });

  test.concurrent('the files count as applied, and nothing is stored', async () => {
    const driver = await WhyDriver.in(world);
    const { client, namespace: name } = driver;
    const spec = { namespaceSelector: {}, resourceGroups: quotaOf(name, 2) };
    const queues = (more = {}) => [
      { kind: 'ResourceFlavor', metadata: { name } },
      {
        apiVersion: 'kueue.x-k8s.io/v1beta1',
        kind: 'ClusterQueue',
        metadata: { name },
        spec: { ...spec, ...more },
      },
      { kind: 'LocalQueue', metadata: { name: 'default' }, spec: { clusterQueue: name } },
    ];
    // With a LocalQueue named default, a job needs no label.
    const jobs = [jobSet('fits', { queue: null }), job('large', { queue: null, pods: 3 })];
    expect(await check([...jobs, ...queues()], on(driver))).toMatchObject({
      code: 2,
      checked: 5,
      usedCluster: true,
      findings: [{ level: 'ok' }, { reason: 'ExceedsMaxQuota', object: { name: 'large' } }],
    });
    expect(
      (await check([jobs[0], ...queues({ stopPolicy: 1 })], on(driver))).findings,
    ).toMatchObject([
      { level: 'unknown', message: containing(`a valid ClusterQueue ${name}`) },
      { level: 'error', field: 'spec.stopPolicy' },
    ]);
    expect(await client.get(ClusterQueue, { name })).toBeUndefined();
    for (const kind of [JobSet, Job, Workload, LocalQueue]) {
      expect((await client.list(kind, { namespace: name })).items).toEqual([]);
    }
  });

  test.concurrent('a Workload is judged alone, or as the job that names it', async () => {
    const driver = await WhyDriver.in(world);
    await addQueue(driver, 4);
    const labels = { 'kueue.x-k8s.io/prebuilt-workload-name': 'made' };
    const named = job('a', { labels, pods: 5 });
    const podSets = [{ name: 'main', count: 5, template: named.spec.template }];
    const made = {
      kind: 'Workload',
      metadata: { name: 'made' },
      spec: { queueName: 'main', podSets },
    };
    const reasons = async (objects) =>
      (await check(objects, on(driver))).findings.map(({ reason }) => reason);
    expect(await reasons([named])).toEqual(['PrebuiltWorkloadNotFound']);
    expect(await reasons([named, made])).toEqual(['ExceedsMaxQuota', 'ExceedsMaxQuota']);
  });

  test.concurrent("it goes by the running operator's settings", async () => {
    const driver = await WhyDriver.in(world);
    await addQueue(driver, 4);
    const [plain, mxJob] = ['Job', 'MXJob'].map((kind) =>
      FRAMEWORKS.find((one) => one.kind === kind),
    );
    const amounts = { 'example.com/free-lunch': 1 };
    const free = plain.make('a', { container: { resources: { limits: amounts } } });
    const files = [free, mxJob.make('a', {})];
    expect((await check(files)).findings).toEqual([]);
    expect((await check(files, on(driver))).findings).toMatchObject([
      { level: 'ok' },
      { level: 'error', message: containing('integrations.frameworks does not list') },
    ]);
    await expect(driver.submit(files[1])).rejects.toThrow('integrations.frameworks does not list');
  });

  test.concurrent('a user of one namespace is told what cannot be known', async () => {
    const driver = await WhyDriver.in(world);
    await addQueue(driver, 4);
    const asUser = on(driver, await driver.user('reader', READ_ALL));
    await eventually(async () => {
      expect(await check([job('a')], asUser)).toMatchObject({
        code: 4,
        findings: [{ level: 'unknown', message: containing('forbidden') }],
      });
      expect(await check([job('a', { queue: 'other' })], asUser)).toMatchObject({
        code: 2,
        findings: [{ reason: 'LocalQueueDoesNotExist' }],
      });
    });
  });

  test.concurrent('the program uses a cluster only when a flag says so', async () => {
    const namespace = await world.namespace();
    const file = write('job.yaml', yamlOf([job('a'), job('b', { metadata: { namespace: 'b' } })]));
    const run = (...args) =>
      headway(['check', ...args], { env: { KUBECONFIG: world.cluster.kubeconfig } });
    expect(await run(file).ended).toEqual({
      code: 0,
      stderr: '',
      stdout: 'Checked 2 objects in 1 file, offline: no errors.\n',
    });
    const { code, stdout } = await run('job.yaml', '-n', namespace).ended;
    expect(stdout).toContain(
      `job.yaml:6:5: blocked: Job a: LocalQueueDoesNotExist: LocalQueue main does not exist in namespace ${namespace}.\n`,
    );
    expect(stdout).toMatch(/error: Job b: metadata.namespace: is not test-\w+, which -n names/);
    expect(code).toBe(3);
    await expectRefusal(run(file, '--context', 'none'), /context/);
  });
});
