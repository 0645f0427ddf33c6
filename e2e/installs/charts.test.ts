// One installation's life under real Helm. Each test goes on from where the last one ended.
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { afterAll, beforeAll, expect, test } from '@jest/globals';
import { ClusterQueue, JobSet, PyTorchJob, RayCluster, RayJob, Workload } from '@headway-k8s/api';
import { defineKind, Event, Lease, Namespace, Secret, Service } from '@headway-k8s/core';
import { createAuthority, issueCertificate } from '@headway-k8s/core/internal';
import { OPERATOR_NAMES } from '@headway-k8s/deploy';
import { whereNamespacesWork } from '../cluster/namespaces.fixture.js';
import { consistently, eventually } from '../harness/index.js';
import { findTool } from '../harness/cache.js';
import { describeWith } from '../harness/tools.js';
import { differences, healthOf, withoutIgnored } from '../deploy/argocd.js';
import { chartPath, NAMESPACE, releaseOf } from '../deploy/helm.js';
import { jobSet, pyTorchJob, QUEUES, rayJob } from '../deploy/jobs.fixture.js';
import { RENAMED_IN_NEXT, Site } from '../deploy/site.js';

const LONG = 300_000;
const TEAM = 'team';
const KINDS = { JobSet, PyTorchJob, RayJob };
const jobsNamed = (name) => [
  jobSet(`${name}-set`),
  pyTorchJob(`${name}-torch`),
  rayJob(`${name}-ray`),
];
const JOBS = jobsNamed('first');
const PODS_OF_JOBS = 4;
const isDefaulted = ({ spec }) => spec.failurePolicy.rules[0].name !== undefined;

const Validating = defineKind({
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  namespaced: false,
  kind: 'ValidatingWebhookConfiguration',
  plural: 'validatingwebhookconfigurations',
});
const SERVICE_MONITOR_CRD = {
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: 'servicemonitors.monitoring.coreos.com' },
  spec: {
    group: 'monitoring.coreos.com',
    scope: 'Namespaced',
    names: { kind: 'ServiceMonitor', plural: 'servicemonitors' },
    versions: [
      {
        name: 'v1',
        served: true,
        storage: true,
        schema: {
          openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
        },
      },
    ],
  },
};

const VALUES = {
  jobset: {
    metrics: { serviceMonitor: { enabled: true } },
    userRoles: { leaseReaders: ['ml: team'] },
  },
  ray: {
    webhooks: { enabled: true },
    flags: { 'enable-probes-injection': false, 'log-level': 'debug' },
  },
};

function installation(helm) {
  const site = new Site(helm);
  const client = () => site.cluster.client;
  const each = (act) => Promise.all(OPERATOR_NAMES.map(act));
  const apply = (...objects) => site.kubectl(['apply', `--namespace=${TEAM}`], ...objects);
  const live = ({ kind, metadata }) => site.read(KINDS[kind], metadata.name, TEAM);
  const tryOut = (job, namespace = TEAM) =>
    client()
      .create(
        KINDS[job.kind],
        { ...job, metadata: { ...job.metadata, namespace } },
        { dryRun: true },
      )
      .catch((error) => error.message);

  /** Waits for this many running Pods, and gives what any restart would change. */
  const running = (count) =>
    eventually(async () => {
      const pods = await site.pods(TEAM);
      expect(pods.map(({ status }) => status.phase)).toEqual(Array(count).fill('Running'));
      return pods.map(({ metadata, status }) => [
        metadata.uid,
        metadata.deletionTimestamp,
        status.containerStatuses[0].restartCount,
      ]);
    }, 90_000);
  let firstPods;

  beforeAll(async () => {
    await site.start();
    await site.addNamespace(TEAM);
    await site.kubectl(['apply'], SERVICE_MONITOR_CRD);
    await each((name) => site.install(name, VALUES[name]));
  }, 600_000);
  afterAll(() => site.stop());

  test(
    'run two replicas each under Pod Security `restricted`, and run queued jobs',
    async () => {
      expect(await site.pods(NAMESPACE)).toHaveLength(8);
      expect((await client().list(Lease, { namespace: NAMESPACE })).items).toHaveLength(4);
      await eventually(() => apply(...QUEUES, ...JOBS));
      firstPods = await running(PODS_OF_JOBS);
      await eventually(async () => expect((await live(JOBS[2])).status.jobStatus).toBe('RUNNING'));
      expect(await site.kubectl(['get', 'clusterqueues.v1beta1.kueue.x-k8s.io'])).toContain('all');
      const budgets = JSON.parse(
        await site.kubectl(['get', 'pdb', '-n', NAMESPACE, '-o=json']),
      ).items;
      expect(budgets.map(({ status }) => status.disruptionsAllowed)).toEqual([1, 1, 1, 1]);
    },
    LONG,
  );

  test("keep a Ray cluster's token out of every log, Event and object", async () => {
    const job = await live(JOBS[2]);
    const token = await site.secretText(job.status.rayClusterName, TEAM, 'auth_token');
    expect(job.status.message).toBe('the driver printed Bearer [token]');
    const everything = [
      await site.kubectl([
        'logs',
        '-n',
        NAMESPACE,
        '--tail=-1',
        `-l=app.kubernetes.io/name=${releaseOf('ray')}`,
      ]),
      await site.kubectl([
        'get',
        'rayjobs,rayclusters,workloads,pods,services,leases',
        '-A',
        '-o=json',
      ]),
      JSON.stringify(await client().list(Event)),
    ].join();
    expect(everything).toContain('"leading"');
    expect(everything).not.toContain(token);
  });

  test("serve metrics to the ServiceMonitor's token, and to no other", async () => {
    const [monitor] = JSON.parse(
      await site.kubectl(['get', 'servicemonitors', '-A', '-o=json']),
    ).items;
    const [{ port, authorization }] = monitor.spec.endpoints;
    const { items } = await client().list(Service, {
      namespace: NAMESPACE,
      labels: monitor.spec.selector,
    });
    const [{ spec }] = items;
    expect(spec.ports).toContainEqual(expect.objectContaining({ name: port, port: 8443 }));
    const token = await site.secretText(
      authorization.credentials.name,
      NAMESPACE,
      authorization.credentials.key,
    );
    const stranger = (await site.kubectl(['create', 'token', 'default', '-n', TEAM])).trim();
    expect(await site.scrape(spec.clusterIP, token)).toMatch(/^200 .*headway_leader/s);
    expect(await site.scrape(spec.clusterIP, stranger)).toMatch(/^403 /);
    expect(await site.scrape(spec.clusterIP)).toMatch(/^401 /);
  });

  test("add to Kubernetes' view, edit and admin", async () => {
    const questions = [
      ['list', JobSet],
      ['list', Workload],
      ['create', JobSet],
      ['create', RayJob],
      ['create', PyTorchJob],
      ['patch', Workload],
      ['patch', Workload, 'status'],
    ];
    const Review = defineKind({
      group: 'authorization.k8s.io',
      version: 'v1',
      namespaced: false,
      kind: 'SubjectAccessReview',
      plural: 'subjectaccessreviews',
    });
    for (const [role, allowed] of Object.entries({ view: 2, edit: 5, admin: 6 })) {
      await site.kubectl([
        'create',
        'rolebinding',
        role,
        `--clusterrole=${role}`,
        `--user=${role}`,
        '-n',
        TEAM,
      ]);
      await eventually(async () => {
        const answers = questions.map(async ([verb, { group, plural }, subresource]) => {
          const resourceAttributes = {
            verb,
            group,
            resource: plural,
            subresource,
            namespace: TEAM,
          };
          return (
            await client().create(Review, {
              metadata: {},
              spec: { user: role, resourceAttributes },
            })
          ).status.allowed;
        });
        expect(await Promise.all(answers)).toEqual(questions.map((_, index) => index < allowed));
      });
    }
  });

  test("let a group read one operator's Lease, and a viewer of the cluster all four", async () => {
    const { items } = await client().list(Lease, { namespace: NAMESPACE });
    const readBy = async (...who) => {
      const tries = items.map(({ metadata: { name, labels } }) =>
        site.kubectl(['get', 'lease', name, '-n', NAMESPACE, ...who]).then(
          () => [labels['headway.dev/operator']],
          () => [],
        ),
      );
      return (await Promise.all(tries)).flat();
    };
    expect(await readBy('--as=view', '--as-group=ml: team')).toEqual(['jobset']);
    await site.kubectl(['create', 'clusterrolebinding', 'all', '--clusterrole=view', '--user=all']);
    await eventually(async () => expect(await readBy('--as=all')).toHaveLength(4));
  });

  test('look healthy and in sync to Argo CD', async () => {
    const jq = findTool('jq') ?? 'jq';
    for (const job of JOBS) {
      const object = await live(job);
      expect(await healthOf(object)).toMatchObject({ status: 'Progressing' });
      const desired = await withoutIgnored(jq, job);
      const actual = await withoutIgnored(jq, object);
      expect(differences(desired, actual)).toEqual([]);
    }
    expect(differences(JOBS[0], await live(JOBS[0]))).not.toEqual([]);
    expect(differences(JOBS[1], await live(JOBS[1]))).toEqual(['.spec.runPolicy.suspend']);
    expect(await healthOf(await site.read(ClusterQueue, 'all'))).toMatchObject({
      status: 'Healthy',
    });
  });

  test('let an object pass a rule that only another version has', async () => {
    const { webhooks } = await site.read(Validating, releaseOf('training'));
    const entry = webhooks.find(({ name }) => name.includes('pytorchjob'));
    entry.clientConfig.service.path = '/validate-of-a-later-version';
    await client().create(Validating, { metadata: { name: 'later' }, webhooks: [entry] });
    const script = ['create', '--dry-run=server', '--warnings-as-errors', '-n', TEAM];
    await eventually(() =>
      expect(site.kubectl(script, pyTorchJob('probe'))).rejects.toThrow('has no rule at'),
    );
    expect(await tryOut(pyTorchJob('probe'))).toMatchObject({ kind: 'PyTorchJob' });
    await client().delete(Validating, { name: 'later' });
  });

  test(
    'are upgraded and rolled back with no gap in their webhooks, and no Pod restarted',
    async () => {
      const badRay = rayJob('long'.repeat(15));
      const probes = [
        [jobSet('probe'), (answer) => answer.spec?.suspend && isDefaulted(answer)],
        [pyTorchJob('probe', 'misnamed'), (answer) => /is invalid/.test(answer)],
        [badRay, (answer) => /is invalid/.test(answer)],
      ];
      const gaps = [];
      let asked = 0;
      let isDone = false;
      const asking = (async () => {
        for (; !isDone; asked++) {
          const [job, isRight] = probes[asked % probes.length];
          const answer = await tryOut(job);
          if (!isRight(answer)) gaps.push(answer);
          await sleep(50);
        }
      })();
      const untilAllRun = (image) =>
        eventually(async () => {
          const tags = (await site.pods(NAMESPACE)).map(({ spec }) =>
            spec.containers[0].image.endsWith(':next'),
          );
          expect(tags).toEqual(Array(8).fill(image === 'next'));
        }, 90_000);

      try {
        await each((name) => site.install(name, { ...VALUES[name], image: { tag: 'next' } }));
        await untilAllRun('next');
        await apply(...JOBS, ...jobsNamed('second'));
        const all = await running(2 * PODS_OF_JOBS);
        expect(all).toEqual(expect.arrayContaining(firstPods));
        const generated = JSON.stringify(await site.pods(TEAM));
        for (const renamed of Object.values(RENAMED_IN_NEXT)) {
          expect(generated).toContain(`"${renamed}"`);
          expect(generated).toContain(`"${renamed}2"`);
        }

        await each((name) => site.helm(['rollback', releaseOf(name), '--wait', '--timeout=150s']));
        await untilAllRun('first');
        await consistently(async () => expect(await running(2 * PODS_OF_JOBS)).toEqual(all));
        firstPods = all;
      } finally {
        isDone = true;
        await asking;
      }
      expect(gaps).toEqual([]);
      expect(asked).toBeGreaterThan(30);
    },
    2 * LONG,
  );

  test(
    'are released by the runbook when dead, and take up their webhooks again',
    async () => {
      const scale = (replicas) =>
        site.kubectl([
          'scale',
          'deployment',
          releaseOf('queue'),
          releaseOf('ray'),
          `--replicas=${replicas}`,
          '-n',
          NAMESPACE,
        ]);
      await site.addNamespace('doomed');
      await site.kubectl(['apply', '-n', 'doomed'], QUEUES[2], rayJob('doomed'));
      await eventually(
        async () =>
          expect((await site.read(RayJob, 'doomed', 'doomed')).status.jobStatus).toBe('RUNNING'),
        90_000,
      );
      await client().patch(
        RayJob,
        { name: 'doomed', namespace: 'doomed' },
        { metadata: { finalizers: ['example.com/theirs', 'ray.io/rayjob-finalizer'] } },
      );
      await scale(0);
      await eventually(async () => expect(await site.pods(NAMESPACE)).toHaveLength(4));
      expect(await tryOut(jobSet('probe'))).toContain('failed calling webhook');
      await expect(
        site.kubectl(['get', 'localqueues.v1beta1.kueue.x-k8s.io', 'main', '-n', TEAM]),
      ).rejects.toThrow('conversion webhook');
      const [workload] = (await client().list(Workload, { namespace: 'doomed' })).items;
      await client().delete(Workload, workload.metadata);
      await client().delete(RayJob, { name: 'doomed', namespace: 'doomed' });
      await site.read(Workload, workload.metadata.name, 'doomed');

      for (const OPERATOR of ['queue', 'ray']) await site.follow('docs/recovery.md', { OPERATOR });
      expect(await tryOut(jobSet('probe'))).toMatchObject({ kind: 'JobSet' });
      expect(await client().get(Workload, workload.metadata)).toBeUndefined();
      expect((await site.read(RayJob, 'doomed', 'doomed')).metadata.finalizers).toEqual([
        'example.com/theirs',
      ]);
      await eventually(async () => {
        expect(await site.kubectl(['get', '--raw=/apis/kueue.x-k8s.io/v1beta1'])).not.toContain(
          'localqueues',
        );
      });
      await client().delete(Namespace, { name: 'doomed' });

      const isFour = (await site.helm(['version', '--short'])).startsWith('v4');
      await site.install('queue', {}, isFour ? ['--force-conflicts'] : []);
      await eventually(async () => {
        expect((await tryOut(jobSet('probe'))).spec.suspend).toBe(true);
        await site.kubectl(['get', '--raw=/apis/kueue.x-k8s.io/v1beta1/localqueues']);
      });
      expect(await running(2 * PODS_OF_JOBS)).toEqual(firstPods);
    },
    LONG,
  );

  test(
    'leave CRDs and jobs, and no webhook, when uninstalled',
    async () => {
      await each((name) => site.helm(['uninstall', releaseOf(name)]));
      const left = [
        'mutatingwebhookconfigurations,validatingwebhookconfigurations,clusterroles,clusterrolebindings',
      ];
      expect(await site.kubectl(['get', ...left, '-o=name'])).not.toContain('headway');
      for (const job of JOBS) {
        expect((await live(job)).metadata.deletionTimestamp).toBeUndefined();
        await eventually(async () =>
          expect(
            await tryOut({ ...job, metadata: { ...job.metadata, name: 'probe' } }),
          ).toMatchObject({ kind: job.kind }),
        );
      }
      await eventually(async () => expect(await site.pods(NAMESPACE)).toEqual([]));
      // Kueue's own CRDs list their versions the other way round.
      const crd = 'crd/localqueues.kueue.x-k8s.io';
      const swap = [{ op: 'move', from: '/spec/versions/1', path: '/spec/versions/0' }];
      await site.kubectl(['patch', crd, '--type=json', '-p', JSON.stringify(swap)]);
      await site.follow('docs/recovery.md', { OPERATOR: 'queue' });
      const served = '-o=jsonpath={.spec.versions[?(@.served==true)].name}';
      expect(await site.kubectl(['get', crd, served])).toBe('v1beta2');
      expect((await site.read(ClusterQueue, 'all')).metadata.finalizers).toBeUndefined();
      expect(await running(2 * PODS_OF_JOBS)).toEqual(firstPods);
    },
    LONG,
  );

  test(
    'serve one namespace, with a certificate from elsewhere',
    async () => {
      await Promise.all(['served', 'other'].map((name) => site.addNamespace(name)));
      const hosts = [`${releaseOf('jobset')}-served.${NAMESPACE}.svc`];
      const authority = await createAuthority({ commonName: 'theirs', days: 1, hosts });
      const { cert, key } = await issueCertificate(authority, {
        commonName: 'leaf',
        days: 1,
        hosts,
      });
      const stringData = { 'ca.crt': authority.cert, 'tls.crt': cert, 'tls.key': key };
      await client().create(Secret, {
        metadata: { name: 'issued', namespace: NAMESPACE },
        stringData,
      });
      const values = {
        watchNamespace: 'served',
        replicas: 1,
        crds: { install: false },
        webhooks: { certificateSecret: 'issued' },
      };
      await site.install('jobset', values, [], 'scoped');

      await eventually(async () =>
        expect(isDefaulted(await tryOut(jobSet('probe'), 'served'))).toBe(true),
      );
      for (const namespace of ['served', 'other'])
        await site.kubectl(['apply', '-n', namespace], jobSet('scoped', {}));
      await eventually(async () => expect(await site.pods('served')).toHaveLength(1));
      expect(await site.pods('other')).toEqual([]);
      expect(isDefaulted(await site.read(JobSet, 'scoped', 'other'))).toBe(false);
      await site.helm(['uninstall', 'scoped']);
    },
    LONG,
  );

  test(
    'run Ray with no rights over Secrets or Roles, and name what it then refuses',
    async () => {
      const flags = { ...VALUES.ray.flags, 'enable-token-auth': false, 'enable-autoscaler': false };
      // The webhooks would refuse these clusters before the controller saw them.
      const webhooks = { enabled: false };
      await site.install('ray', { watchNamespace: 'served', replicas: 1, flags, webhooks });
      const { authOptions, ...open } = rayJob('').spec.rayClusterSpec;
      const specs = {
        open,
        token: { ...open, authOptions },
        scaled: { ...open, enableInTreeAutoscaling: true },
      };
      for (const [name, spec] of Object.entries(specs))
        await client().create(RayCluster, { metadata: { name, namespace: 'served' }, spec });

      const statusOf = async (name) => (await site.read(RayCluster, name, 'served')).status;
      await eventually(async () => {
        expect((await statusOf('open')).state).toBe('ready');
        expect(JSON.stringify(await statusOf('token'))).toMatch(
          /authOptions.mode.*--enable-token-auth/,
        );
        expect(JSON.stringify(await statusOf('scaled'))).toMatch(
          /enableInTreeAutoscaling.*--enable-autoscaler/,
        );
      });
      expect(await healthOf(await site.read(RayCluster, 'open', 'served'))).toEqual({
        status: 'Healthy',
      });
    },
    LONG,
  );

  test(
    'work as plain manifests too, whose removal deletes no job',
    async () => {
      await site.addNamespace('headway-system');
      const manifests = join(chartPath('jobset'), '../manifests');
      await site.kubectl([
        'apply',
        '--server-side',
        '-k',
        join(chartPath('jobset'), 'definitions'),
      ]);
      await site.kubectl(['apply', '--server-side', '-k', manifests]);
      await eventually(async () => expect(await site.pods('other')).toHaveLength(1), 90_000);
      await site.kubectl(['delete', '--wait=false', '-k', manifests]);
      await site.read(JobSet, 'scoped', 'other');
    },
    LONG,
  );
}

whereNamespacesWork('with Pods as processes', () => {
  describeWith('helm', 'the charts, installed', installation);
});
