import { X509Certificate } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import https from 'node:https';
import { dirname, join } from 'node:path';
import { describe, expect, test } from '@jest/globals';
import { crds, JobSet } from '@headway-k8s/api';
import {
  ConfigMap,
  CustomResourceDefinition,
  defineKind,
  defineOperator,
  hasLabel,
  Job,
  Lease,
  Pod,
  Secret,
} from '@headway-k8s/core';
import { CONFIGURATIONS, createAuthority, issueCertificate } from '@headway-k8s/core/internal';
import {
  consistently,
  eventually,
  readMetric,
  scriptPods,
  shippedOperator,
  useWorld,
} from '../harness/index.js';
import { connections } from './connections.scenarios.js';
import { bundleListing, scratchFile, tokenFor, whileRunning } from './programs.js';
import { startUp } from './start-up.scenarios.js';
import { crdFor } from './widgets.js';

const exampleKind = (kind) =>
  defineKind({
    group: 'example.com',
    version: 'v1',
    kind,
    plural: `${kind.toLowerCase()}s`,
    namespaced: true,
  });
const [Task, Note] = ['Task', 'Note'].map(exampleKind);
const Role = { ...exampleKind('Role'), group: 'rbac.authorization.k8s.io' };
const OWN = 'headway-system';
const QUICK_LEASE = [
  '--leader-elect=true',
  '--leader-elect-lease-duration=6s',
  '--leader-elect-renew-deadline=4s',
  '--leader-elect-retry-period=500ms',
];

const world = useWorld({ crds: [...crds(['jobset']), crdFor(Task)] });

describe('starting', () => startUp(world));
describe('connections', () => connections(world));

/** A JobSet operator that serves a new namespace alone, so that tests do not share one. */
async function ownOperator(args = []) {
  const namespace = await world.namespace();
  const operator = await world.install(
    shippedOperator('jobset'),
    [`--namespace=${namespace}`, ...args],
    namespace,
  );
  return { namespace, operator };
}

function addJobSet(namespace, name, more = {}, nodeSelector = undefined) {
  const containers = [{ name: 'c', image: 'i' }];
  const template = { spec: { template: { spec: { containers, nodeSelector } } } };
  const manifest = {
    metadata: { namespace, name },
    spec: { replicatedJobs: [{ name: 'w', template }], ...more },
  };
  return world.client.create(JobSet, manifest);
}

const isServed = (namespace, name) =>
  eventually(() => world.read(Job, { namespace, name: `${name}-w-0` }));
const leads = (process, expected = 1) =>
  eventually(async () => expect(await readMetric(process, 'headway_leader')).toBe(expected));

function httpsRequest(url, options = {}, body = undefined) {
  return new Promise((resolve, reject) => {
    const request = https.request(
      url,
      { rejectUnauthorized: false, agent: false, ...options },
      async (reply) => {
        const certificate = reply.socket.getPeerCertificate();
        resolve({
          code: reply.statusCode,
          certificate,
          text: Buffer.concat(await reply.toArray()).toString(),
        });
      },
    );
    request.on('error', reject).end(body);
  });
}

describe('replicas', () => {
  test.concurrent('a standby serves webhooks, takes over from a frozen leader, and the thawed one stands by', async () => {
    const { namespace, operator } = await ownOperator(QUICK_LEASE);
    const first = await operator.installed.start({ spare: true });
    const second = await operator.installed.start();
    await Promise.all([leads(first), leads(second, 0)]);
    expect((await addJobSet(namespace, 'before')).spec.successPolicy).toMatchObject({
      operator: 'All',
    });
    await isServed(namespace, 'before');

    const created = () =>
      readMetric(first, 'headway_api_requests_total', { method: 'POST', code: '409' });
    const conflicts = await created();
    first.kill('SIGSTOP');
    await addJobSet(namespace, 'during');
    await Promise.all([leads(second), isServed(namespace, 'during')]);
    first.kill('SIGCONT');
    await leads(first, 0);
    await consistently(async () => expect(await created()).toBe(conflicts), 1000);

    second.kill('SIGKILL');
    await leads(first);
    await world.client.delete(Job, { namespace, name: 'during-w-0' });
    await isServed(namespace, 'during');
    first.kill('SIGKILL');
  });

  test.concurrent('on SIGTERM a leader releases the Lease named for its namespace and exits 0, having served no other', async () => {
    const { namespace, operator } = await ownOperator(['--leader-elect=true']);
    const elsewhere = await world.namespace();
    await operator.start();
    await addJobSet(elsewhere, 'theirs');
    await addJobSet(namespace, 'ours');
    await isServed(namespace, 'ours');
    expect((await fetch(`${operator.process.healthUrl}/healthz`)).status).toBe(200);

    const holder = async () =>
      (await world.read(Lease, { namespace: OWN, name: `${namespace}.6d4f6a47.jobset.x-k8s.io` }))
        .spec.holderIdentity;
    expect(await holder()).toBeTruthy();
    expect(await operator.kill('SIGTERM')).toBe(0);
    expect(await holder()).toBeFalsy();
    expect((await world.client.list(Job, { namespace: elsewhere })).items).toEqual([]);
    expect(JSON.parse(operator.log().trim().split('\n').at(-1))).toMatchObject({
      level: 'info',
      message: 'stopped',
    });
  });
});

describe('endpoints', () => {
  test.concurrent('a new install is ready only with its webhook entries, though a dead holder has the Lease', async () => {
    const { namespace, operator } = await ownOperator(['--leader-elect=true']);
    const name = { name: `headway-jobset-operator-${namespace}` };
    for (const kind of CONFIGURATIONS) await world.client.patch(kind, name, { webhooks: null });
    await world.client.create(Lease, {
      metadata: { namespace: OWN, name: `${namespace}.6d4f6a47.jobset.x-k8s.io` },
      spec: { holderIdentity: 'dead', leaseDurationSeconds: 3600 },
    });
    await operator.start(['--register-webhooks', `--webhook-service-name=${namespace}`]);
    for (const kind of CONFIGURATIONS)
      expect((await world.read(kind, name)).webhooks?.length).toBeGreaterThan(0);
    await leads(operator.process, 0);
    await operator.kill();
  });

  test.concurrent('an operator that may not list Events is ready, and runs jobs', async () => {
    const { namespace, operator } = await ownOperator();
    const role = `/apis/rbac.authorization.k8s.io/v1/namespaces/${namespace}/roles`;
    const [{ metadata, rules }] = (await world.client.request(role)).items;
    const narrowed = rules.flatMap((rule) =>
      rule.resources.map((resource) => ({
        ...rule,
        resources: [resource],
        verbs: resource === 'events' ? ['create', 'patch'] : rule.verbs,
      })),
    );
    await world.client.patch(Role, metadata, { rules: narrowed });
    await operator.start();
    await addJobSet(namespace, 'unheard', {}, { absent: 'true' });
    await eventually(async () => {
      const wait = await world.waitOf(JobSet, { namespace, name: 'unheard' }, 'jobset');
      expect(wait.reason).toBe('PodUnschedulable');
    });
    expect(operator.log()).toContain('cannot watch events');
    await operator.kill();
  });

  test.concurrent('a deleted webhook Secret is made again, and the API server trusts the new one', async () => {
    const { namespace, operator } = await ownOperator();
    await operator.start();
    const name = { namespace: OWN, name: `headway-jobset-operator-${namespace}-webhook-cert` };
    const old = await world.read(Secret, name);
    await world.client.delete(Secret, name);
    await eventually(async () =>
      expect((await world.read(Secret, name)).data['ca.key']).not.toBe(old.data['ca.key']),
    );
    await eventually(() =>
      expect(addJobSet(namespace, 'bad', { managedBy: 'no domain' })).rejects.toThrow(
        'spec.managedBy',
      ),
    );
    await operator.kill();
  });

  test.concurrent("a folder's certificate is served and replaced live, and bad requests do no harm", async () => {
    const folder = dirname(scratchFile(world, 'tls.crt'));
    const authority = await createAuthority({ commonName: 'ca', days: 1 });
    const issue = async () => {
      const { cert, key } = await issueCertificate(authority, {
        commonName: 'leaf',
        days: 1,
        hosts: ['127.0.0.1'],
      });
      writeFileSync(join(folder, 'tls.crt'), cert);
      writeFileSync(join(folder, 'tls.key'), key);
      return new X509Certificate(cert).fingerprint;
    };
    const first = await issue();
    const address = `127.0.0.1:${await world.cluster.freePort()}`;
    const { operator } = await ownOperator([`--webhook-cert-dir=${folder}`]);
    await operator.start([`--webhook-bind-address=${address}`]);

    const post = (body) =>
      httpsRequest(
        `https://${address}/validate-jobset-x-k8s-io-v1alpha2-jobset`,
        { method: 'POST' },
        body,
      );
    expect(await post('{')).toMatchObject({ code: 400, certificate: { fingerprint: first } });
    expect(await post('{"request":{}}')).toMatchObject({
      code: 400,
      text: expect.stringContaining('AdmissionReview'),
    });
    expect(await post(' '.repeat(8 * 1024 * 1024 + 1))).toMatchObject({
      code: 400,
      text: expect.stringContaining('larger than'),
    });
    const second = await issue();
    await eventually(async () => expect((await post('{')).certificate.fingerprint).toBe(second));
    await operator.kill();
  });

  test.concurrent('secure metrics are only for callers whom the API server authorises', async () => {
    const { namespace, operator } = await ownOperator(['--metrics-secure=true']);
    await operator.start();
    const token = await tokenFor(world, namespace);
    const scrape = (bearer) =>
      httpsRequest(operator.process.metricsUrl.replace('http:', 'https:'), {
        headers: bearer ? { Authorization: `Bearer ${bearer}` } : {},
      });
    expect(
      (await Promise.all([undefined, 'wrong', token].map(scrape))).map(({ code }) => code),
    ).toEqual([401, 401, 403]);

    const apiGroup = 'rbac.authorization.k8s.io';
    const metadata = { name: namespace };
    await world.client.request(`/apis/${apiGroup}/v1/clusterroles`, {
      metadata,
      rules: [{ nonResourceURLs: ['/metrics'], verbs: ['get'] }],
    });
    const subjects = [{ kind: 'ServiceAccount', namespace, name: 'default' }];
    await world.client.request(`/apis/${apiGroup}/v1/clusterrolebindings`, {
      metadata,
      subjects,
      roleRef: { apiGroup, kind: 'ClusterRole', ...metadata },
    });
    await eventually(async () =>
      expect(await scrape(token)).toMatchObject({
        code: 200,
        text: expect.stringContaining('headway_leader 1'),
      }),
    );
    await operator.kill();
  });
});

describe('the listings in the architecture page', () => {
  test.concurrent('the whole controller waits, runs its Pod and cleans up', async () => {
    const uses = [
      { kind: ConfigMap, watch: true },
      { kind: Pod, watch: hasLabel('example.com/task'), verbs: ['create'] },
      { kind: Task, verbs: ['delete'] },
    ];
    const declared = defineOperator({
      name: 'task',
      description: '',
      build: () => ({ controllers: [{ kind: Task, uses }] }),
    });
    const operator = await world.install({ operator: declared, script: bundleListing(world, 0) });
    await operator.start();
    const namespace = await world.namespace();
    const name = { namespace, name: 'a' };
    const pod = { restartPolicy: 'Never', containers: [{ name: 'c', image: 'i' }] };
    await world.client.create(Task, {
      metadata: name,
      spec: { input: 'data', pod, ttlSeconds: 1 },
    });
    await eventually(async () =>
      expect(await world.waitOf(Task, name, 'task')).toMatchObject({ reason: 'InputMissing' }),
    );
    await world.client.create(ConfigMap, { metadata: { namespace, name: 'data' } });
    await eventually(async () =>
      expect((await world.read(Task, name)).status.phase).toBe('Running'),
    );
    await scriptPods(world.client, { namespace }, { runFor: '0s' });
    await eventually(async () => expect(await world.client.get(Task, name)).toBeUndefined());
    await operator.kill();
  });

  test.concurrent('the work queue, the TTL helper and the optional watch work alone', () =>
    whileRunning(
      bundleListing(world, 1),
      { KUBECONFIG: world.cluster.kubeconfig },
      async (output) => {
        await eventually(() => expect(output()).toBe('notInstalled\n'));
        await world.client.create(CustomResourceDefinition, crdFor(Note));
        await eventually(() => expect(output()).toBe('notInstalled\nready\n'));
        const { metadata } = await world.client.create(Note, {
          metadata: { namespace: 'default', name: 'a' },
        });
        await eventually(async () =>
          expect(await world.client.get(Note, metadata)).toBeUndefined(),
        );
        expect(Date.now()).toBeGreaterThanOrEqual(Date.parse(metadata.creationTimestamp) + 2000);
      },
    ));
});
