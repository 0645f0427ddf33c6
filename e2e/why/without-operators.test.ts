// No Headway operator runs here, and Pods are real processes, so they have logs.
import { mkdtempSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from '@jest/globals';
import { crds, JobSet, LocalQueue, QueueLabel, Workload } from '@headway-k8s/api';
import { controllerReference, Job, Lease, Pod, Service, timestamp } from '@headway-k8s/core';
import { parse, stringify } from 'yaml';
import { cleanUp, expectRefusal, headway, scratch, write } from '../cli/headway.fixture.js';
import { eventually, imposeQuota, isLocal, upstreamCrds, useWorld } from '../harness/index.js';
import { installPodGroups, VOLCANO } from '../harness/pod-groups.js';
import { sweepCrd } from '../queue/crds.fixture.js';
import { job as plainJob, KINDS, podTemplate } from '../harness/manifests.js';
import { addQueue } from './queue.scenarios.js';
import {
  containing,
  except,
  hangUp,
  including,
  only,
  READ_ALL,
  WhyDriver,
  untilServed,
} from './why.fixture.js';

const parts = ['queue', 'jobset', 'training', 'ray'].map(
  async (part) => (await upstreamCrds(part)) ?? crds([part]),
);
// No webhook is here to convert between versions.
const installed = (await Promise.all(parts))
  .flat()
  .map((crd) => ({ ...crd, spec: { ...crd.spec, conversion: undefined } }));

const auditLog = join(mkdtempSync(join(scratch, 'audit-')), 'log');
const auditPolicy = write(
  'audit.yaml',
  stringify({
    apiVersion: 'audit.k8s.io/v1',
    kind: 'Policy',
    omitStages: ['RequestReceived'],
    rules: [{ level: 'Metadata', userGroups: ['system:serviceaccounts'] }],
  }),
);

const onStatus = { subresource: 'status' };
const running = (script) => ({ container: { command: ['sh', '-c', script] } });
const condition = (type, status, reason, message = '') => ({
  type,
  status,
  reason,
  message,
  lastTransitionTime: timestamp(Date.now() - 60_000),
});

(isLocal ? describe : describe.skip)('headway why, with no operator of ours', () => {
  const world = useWorld({
    pods: 'process',
    simulatedRunFor: undefined,
    crds: [...installed, sweepCrd()],
    flags: {
      'kube-apiserver': [`--audit-policy-file=${auditPolicy}`, `--audit-log-path=${auditLog}`],
    },
  });
  afterAll(() => (hangUp(), cleanUp()));

  const bin = (args, env = {}) =>
    headway(['why', ...args], { env: { KUBECONFIG: world.cluster.kubeconfig, ...env } });

  test('every kind: nobody holds the Lease; and asking changes nothing', async () => {
    const driver = await WhyDriver.in(world);
    const { client, namespace } = driver;
    const kubeconfig = await driver.user('asker', [
      { apiGroups: ['*'], resources: ['*'], verbs: ['*'] },
    ]);
    await driver.submitEach(except('Job'));
    await driver.waitFor({ reason: 'NoOperator', facts: including('Its next step would be to') });

    const [{ make }] = only('JobSet');
    const expired = await driver.submit(
      make('expired', { queue: null, job: { ttlSecondsAfterFinished: 1 } }),
    );
    const status = {
      terminalState: 'Completed',
      conditions: [condition('Completed', 'True', 'AllJobsCompleted')],
    };
    await client.patch(JobSet, expired.metadata, { status }, onStatus);
    const everything = async () => {
      const lists = await Promise.all(
        Object.values(KINDS)
          .filter((kind) => kind !== KINDS.LeaderWorkerSet)
          .map((kind) => client.list(kind, { namespace })),
      );
      return lists.flatMap(({ items }) => items);
    };
    const before = await everything();
    for (const job of driver.jobs) await driver.why(job, { kubeconfig });
    const { report } = await driver.why(expired, { kubeconfig });
    expect(report.causes).toMatchObject([{ message: containing('has yet to delete JobSet') }]);
    expect(await everything()).toEqual(before);

    const requests = readFileSync(auditLog, 'utf8')
      .split('\n')
      .filter((line) => line.includes(`${namespace}:asker`))
      .map((line) => JSON.parse(line));
    const writes = requests.filter(({ verb }) => !['get', 'list'].includes(verb));
    expect(new Set(writes.map(({ verb }) => verb))).toEqual(new Set(['create', 'delete']));
    expect(writes.filter(({ requestURI }) => !requestURI.includes('dryRun=All'))).toEqual([]);
    const podLists = requests.filter(
      ({ verb, objectRef }) => verb === 'list' && objectRef.resource === 'pods',
    );
    expect(podLists.length).toBeGreaterThan(0);
    // Only the Pods of the MPI operator and of Trainer are looked for in every namespace.
    for (const { requestURI } of podLists)
      expect(requestURI).toMatch(
        /\/namespaces\/.*labelSelector=.|labelSelector=(app%3Dmpi-operator|.*part-of%3Dkubeflow)/,
      );
  });

  describe("under upstream's operators", () => {
    beforeAll(async () => {
      await installPodGroups(world.client, VOLCANO);
      await untilServed(world, VOLCANO);
    });

    const lease = (name, holderIdentity, metadata = {}) => {
      const renewTime = new Date().toISOString().replace('Z', '000Z');
      return world.client.create(Lease, {
        metadata: { namespace: 'default', name, ...metadata },
        spec: { holderIdentity, renewTime, leaseDurationSeconds: 3600 },
      });
    };

    test.concurrent("a Workload of Kueue's: in line, never fitting, and preempted", async () => {
      // What a Headway leader left behind says nothing of the next holder.
      const annotations = {
        'headway.dev/leader': '{"format":1,"holder":"earlier","version":"0.0.1"}',
      };
      await lease('c1f6bfd2.kueue.x-k8s.io', 'kueue-1', { annotations });
      const driver = await WhyDriver.in(world);
      const { client, namespace } = driver;
      await addQueue(driver, 4);
      const queued = async (name, cpu, status) => {
        const { spec, ...rest } = plainJob(name, { cpu });
        const job = await driver.submit({ ...rest, spec: { ...spec, suspend: true } });
        const { metadata } = await driver.submit(
          {
            metadata: {
              name,
              labels: { [QueueLabel.jobUid]: job.metadata.uid },
              ownerReferences: [controllerReference(job)],
            },
            spec: {
              queueName: 'main',
              podSets: [{ name: 'main', count: 1, template: { spec: job.spec.template.spec } }],
            },
          },
          Workload,
        );
        return { job, workload: await client.patch(Workload, metadata, { status }, onStatus) };
      };
      const assignment = {
        name: 'main',
        count: 1,
        flavors: { cpu: namespace },
        resourceUsage: { cpu: '3' },
      };
      const { workload: holder } = await queued('holder', '3', {
        admission: { clusterQueue: namespace, podSetAssignments: [assignment] },
        conditions: [
          condition('QuotaReserved', 'True', 'QuotaReserved'),
          condition('Admitted', 'True', 'Admitted'),
        ],
      });
      const pending = condition(
        'QuotaReserved',
        'False',
        'Pending',
        'too little unused quota for cpu',
      );
      const evicted = condition(
        'Evicted',
        'True',
        'Preempted',
        `Made room for a workload (UID: ${holder.metadata.uid})`,
      );
      const { job: huge } = await queued('huge', '9', { conditions: [pending] });
      const { job: victim } = await queued('victim', '2', { conditions: [pending, evicted] });

      const [{ warnings }] = await driver.waitFor({ reason: 'ExceedsMaxQuota' }, { jobs: [huge] });
      expect(warnings).toEqual([containing('held by kueue-1, which is not Headway')]);
      const facts = including(`by Job ${namespace}/holder`, 'with 1 free', 'number 2 of 2');
      const next = containing(`headway queues -n ${namespace} --kubeconfig=`);
      await driver.waitFor({ reason: 'Preempted', facts, next }, { jobs: [victim] });

      const member = await driver.user('member', READ_ALL);
      await client.patch(
        LocalQueue,
        { namespace, name: 'main' },
        { status: { pendingWorkloads: 2 } },
        onStatus,
      );
      const stored = {
        message: 'too little unused quota for cpu',
        facts: including('has 2 waiting'),
      };
      await driver.waitFor(stored, { jobs: [huge], kubeconfig: member });
      const stranger = await driver.user('stranger', [
        { apiGroups: ['batch'], resources: ['jobs'], verbs: ['get'] },
      ]);
      await driver.waitFor({ reason: 'Queued' }, { jobs: [huge], kubeconfig: stranger });
    });

    test.concurrent('a refusal is found by a dry run, and a gang scheduler by its PodGroup', async () => {
      await lease('1ca428e5.training-operator.kubeflow.org', 'training-1');
      const driver = await WhyDriver.in(world);
      await imposeQuota(driver.client, driver.namespace, { pods: '0' });
      const [job] = await driver.submitEach(only('TFJob'));
      await driver.waitFor({ reason: 'FailedCreatePod', message: containing('exceeded quota') });
      const metadata = { name: 'tfjob', ownerReferences: [controllerReference(job)] };
      await eventually(() => driver.submit({ metadata, spec: { minMember: 1 } }, VOLCANO));
      await driver.waitFor({ reason: 'PodGroupPending' });
    });

    test.concurrent("a silent dashboard is known from the RayJob's status", async () => {
      await lease('ray-operator-leader', 'kuberay-1');
      const driver = await WhyDriver.in(world);
      const [job] = await driver.submitEach(only('RayJob'));
      const rayClusterName = 'rayjob-abcde';
      const metadata = { name: rayClusterName, ownerReferences: [controllerReference(job)] };
      await driver.submit({ kind: 'RayCluster', metadata, spec: job.spec.rayClusterSpec });
      const spec = {
        selector: { 'ray.io/cluster': rayClusterName },
        ports: [{ name: 'dashboard', port: 8265 }],
      };
      await driver.submit({ metadata: { name: `${rayClusterName}-head-svc` }, spec }, Service);
      const since = timestamp(Date.now() - 60_000);
      const status = {
        jobDeploymentStatus: 'Running',
        jobId: 'one',
        rayClusterName,
        jobStatusCheckFailureStartTime: since,
      };
      await driver.client.patch(KINDS.RayJob, job.metadata, { status }, onStatus);
      const cause = { reason: 'DashboardUnreachable', message: containing('last question'), since };
      await driver.until(job, ({ causes }) =>
        expect(causes).toContainEqual(expect.objectContaining(cause)),
      );
    });

    test.concurrent('an operator of another version, under a Lease of another name', async () => {
      const settings = {
        ownNamespace: 'x',
        featureGates: {},
        flags: { 'later-flag': ['1'] },
        fields: { later: 1 },
      };
      const advert = JSON.stringify({ format: 1, holder: 'new', version: '99.0.0', settings });
      const marks = {
        labels: { 'headway.dev/operator': 'jobset' },
        annotations: { 'headway.dev/leader': advert },
      };
      await lease('renamed', 'new', marks);
      const driver = await WhyDriver.in(world);
      const [jobSet] = await driver.submitEach(only('JobSet'));
      expect((await driver.why(jobSet)).report.warnings).toEqual(
        including('is version 99.0.0', 'later: is not a supported field'),
      );
    });
  });

  describe('Pods', () => {
    test.concurrent('a crash loop has its exit code and last lines, and no escape reaches a terminal', async () => {
      const driver = await WhyDriver.in(world);
      const script = String.raw`seq 8; printf '\033]0;title\007\033[2Jout \302\233of luck\n'; exit 3`;
      const { spec } = podTemplate({ spec: { restartPolicy: 'OnFailure' } });
      Object.assign(spec.containers[0], running(script).container);
      const pod = await driver.submit({ metadata: { name: 'crash' }, spec }, Pod);
      const log = ['5', '6', '7', '8', '\x1b]0;title\x07\x1b[2Jout \x9bof luck'];
      await driver.waitFor(
        { reason: 'CrashLoop', message: containing('exit code 3'), log },
        { jobs: [pod] },
      );

      const [text, json, yaml] = await Promise.all(
        [[], ['-o', 'json'], ['-o=yaml']].map(
          (flags) => bin(['po', 'crash', '-n', driver.namespace, ...flags]).ended,
        ),
      );
      expect(text.stdout).toMatch(/^Pod \S+\/crash is waiting\.\n\nCrashLoop: [^]*luck\n/);
      for (const { stdout, code } of [text, json, yaml]) {
        expect(stdout).not.toMatch(/[^\P{Cc}\n]/u);
        expect(code).toBe(2);
      }
      expect([JSON.parse(json.stdout), parse(yaml.stdout)]).toMatchObject([
        { causes: [{ log }] },
        { causes: [{ log }] },
      ]);
    });

    test.concurrent('a running Job has the time of its last line, and a waiting init container its lines', async () => {
      const driver = await WhyDriver.in(world);
      const [{ make }] = only('Job');
      const job = await driver.submit(
        make('quiet', {
          queue: null,
          job: { activeDeadlineSeconds: 900 },
          ...running('sleep 3; echo step; sleep 600'),
        }),
      );
      await driver.until(job, ({ state }) => expect(state).toBe('running'));
      const [{ status }] = await driver.pods();
      const startedAt = Date.parse(status.startTime);
      const { timers } = await driver.until(job, ({ pods }) =>
        expect(Date.parse(pods[0].silentSince) - startedAt).toBeGreaterThanOrEqual(3000),
      );
      expect(timers).toMatchObject([
        { effect: 'Kubernetes will mark Job quiet Failed (DeadlineExceeded)' },
      ]);

      const blind = await driver.user('blind', [
        { apiGroups: ['batch'], resources: ['jobs'], verbs: ['get'] },
      ]);
      const unseen = [`pods in ${driver.namespace}: forbidden`];
      await driver.until(
        job,
        (report) => expect(report).toMatchObject({ state: 'unknown', unseen }),
        { kubeconfig: blind },
      );
      expect((await driver.why(job, { kubeconfig: blind })).code).toBe(4);

      const initContainers = [
        { name: 'wait', image: 'busybox', ...running('echo no master yet; sleep 600').container },
      ];
      await driver.submitEach(only('Job'), { spec: { initContainers } });
      await driver.waitFor({ reason: 'PodStarting', log: ['no master yet'] });
    });

    test.concurrent('the Events of many Pods are read together', async () => {
      const driver = await WhyDriver.in(world);
      const volumes = [{ name: 'settings', configMap: { name: 'settings' } }];
      await driver.submitEach(only('Job'), { job: { parallelism: 12 }, spec: { volumes } });
      await driver.waitFor({ holdsUp: [{ message: containing('(one of 12 such Pods)') }] });
    });

    test.concurrent('a kind that is not known shows its annotations and its Pods', async () => {
      const driver = await WhyDriver.in(world);
      const { spec } = podTemplate({ spec: { nodeSelector: { no: 'such' } } });
      const labels = { sweep: 'lr' };
      const sweep = await driver.submit({
        kind: 'Sweep',
        metadata: { name: 'lr' },
        spec: { pod: { metadata: { labels }, spec } },
      });
      const wait = (uid) =>
        JSON.stringify({
          reason: 'NoBudget',
          message: 'Out of trials.',
          since: '2020-01-01T00:00:00Z',
          uid,
        });
      const annotations = {
        'waiting.headway.dev/sweep': wait(sweep.metadata.uid),
        'waiting.headway.dev/copy': wait('other'),
      };
      await driver.client.patch(KINDS.Sweep, sweep.metadata, { metadata: { annotations } });
      const template = { metadata: { labels }, spec };
      await driver.submit(
        {
          metadata: { name: 'trial', ownerReferences: [controllerReference(sweep)] },
          spec: { template },
        },
        Job,
      );
      await driver.submit({ ...template, metadata: { labels, name: 'lookalike' } }, Pod);
      await driver.until(sweep, (report) =>
        expect(report).toMatchObject({
          causes: [
            { reason: 'PodUnschedulable' },
            { reason: 'NoBudget', since: '2020-01-01T00:00:00Z' },
          ],
          pods: [{ name: containing('trial-'), phase: 'Pending' }],
        }),
      );
    });
  });

  test("kubectl's habits, and mistakes", async () => {
    const driver = await WhyDriver.in(world);
    await driver.submit({ metadata: { name: 'main' }, spec: { clusterQueue: 'gone' } }, LocalQueue);
    const config = parse(readFileSync(world.cluster.kubeconfig, 'utf8'));
    config.contexts.push({
      name: "it's mine",
      context: { ...config.contexts[0].context, namespace: driver.namespace },
    });
    const kubeconfig = write('two contexts', stringify(config));
    const { stdout, code } = await bin(
      ['lq/main', '--kubeconfig', kubeconfig, '--context', "it's mine"],
      { KUBECONFIG: '' },
    ).ended;
    expect([stdout, code]).toEqual([containing('ClusterQueueDoesNotExist: '), 2]);

    await expectRefusal(bin(['jobset/absent']), 'there is no JobSet "absent" in namespace default');
    await expectRefusal(bin(['jobset/a', '-o', 'wide']), 'Choose json or yaml');
    const ask = (kind, name, options) => driver.why({ kind, metadata: { name } }, options);
    await expect(ask('nothing', 'a')).rejects.toThrow('the cluster has no kind "nothing"');
    await expect(ask('job', '..')).rejects.toThrow('there is no Job ".."');
    await expect(ask('job', 'a', { context: 'other' })).rejects.toThrow('no context named "other"');
    await expect(ask('job', 'a', { kubeconfig: await driver.user('nobody', []) })).rejects.toThrow(
      'is forbidden',
    );
  });
});
