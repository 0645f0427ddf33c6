import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { createServer } from 'node:https';
import { dirname } from 'node:path';
import { json } from 'node:stream/consumers';
import { expect } from '@jest/globals';
import { defineKind, Job, Pod, Service } from '@headway-k8s/core';
import { createAuthority, issueCertificate } from '@headway-k8s/core/internal';
import { sampledTest, test } from '../harness/both-clocks.js';
import { CLI_BUNDLE } from '../harness/cli-source.js';
import { eventually, imposeQuota } from '../harness/index.js';
import { job as plainJob, kindOf, podTemplate, replicatedJob } from '../harness/manifests.js';
import { containing, EVERY_KIND, including } from './why.fixture.js';
import { only, READ_ALL, sampledBy, WhyDriver } from './why.fixture.js';

const LONG = 300_000;
const Webhooks = defineKind({
  group: 'admissionregistration.k8s.io',
  version: 'v1',
  namespaced: false,
  kind: 'ValidatingWebhookConfiguration',
  plural: 'validatingwebhookconfigurations',
});

/** A webhook on loopback that refuses every Pod of a namespace. */
async function refusePods({ client, namespace }, message) {
  const authority = await createAuthority({ commonName: 'test', days: 1 });
  const leaf = { commonName: 'guard', hosts: ['127.0.0.1'], days: 1 };
  const { cert, key } = await issueCertificate(authority, leaf);
  const server = createServer({ cert, key }, async (request, reply) => {
    const review = await json(request);
    const response = { uid: review.request.uid, allowed: false, status: { message } };
    reply.end(JSON.stringify({ apiVersion: review.apiVersion, kind: review.kind, response }));
  }).unref();
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const webhook = {
    name: 'guard.example.com',
    sideEffects: 'None',
    admissionReviewVersions: ['v1'],
    clientConfig: {
      url: `https://127.0.0.1:${server.address().port}`,
      caBundle: btoa(authority.cert),
    },
    namespaceSelector: { matchLabels: { 'kubernetes.io/metadata.name': namespace } },
    rules: [{ apiGroups: [''], apiVersions: ['v1'], resources: ['pods'], operations: ['CREATE'] }],
  };
  await client.create(Webhooks, { metadata: { name: namespace }, webhooks: [webhook] });
  const probe = { metadata: { name: 'probe', namespace }, ...podTemplate() };
  await eventually(() =>
    expect(client.create(Pod, probe, { dryRun: true })).rejects.toThrow(message),
  );
  return () => server.close().closeAllConnections();
}

/** Runs the command at the end of a next step, as a person would paste it. */
function paste({ cluster }, { next }) {
  const env = {
    PATH: `${dirname(cluster.kubectl)}:${process.env.PATH}`,
    HOME: cluster.privateDirectory,
  };
  const installed = 'node=$1 bundle=$2; headway() { "$node" "$bundle" "$@"; }';
  const command = next.slice(next.search(/(kubectl|headway) /));
  execFileSync('sh', ['-c', `${installed}; ${command}`, 'sh', process.execPath, CLI_BUNDLE], {
    env,
  });
}

export function holdScenarios(world) {
  test.concurrent(
    'every kind: a child that a ResourceQuota refuses, and then a webhook',
    async () => {
      const driver = await WhyDriver.in(world);
      await imposeQuota(driver.client, driver.namespace, { pods: '0' });
      await driver.submitEach(EVERY_KIND);
      const cause = {
        message: containing('exceeded quota: limit'),
        next: containing('describe resourcequota'),
      };
      for (const { causes } of await driver.waitFor(cause))
        expect(causes[0].facts).not.toEqual(including('annotation'));

      // Someone who may not try the write is told what the operator published.
      const kubeconfig = await driver.user('reader', READ_ALL);
      const jobs = driver.jobs.filter(({ kind }) => kind === 'TFJob');
      const [{ restricted }] = await driver.waitFor(
        { ...cause, facts: including('annotation') },
        { jobs, kubeconfig },
      );
      expect(restricted).toEqual(including('a dry run to create Pod'));

      // A webhook is asked before the quota is. A Job's controller learns of it at its next try.
      const close = await refusePods(driver, 'no cost centre');
      const denied = {
        message: containing('denied the request: no cost centre'),
        next: containing('webhook'),
      };
      await driver.waitFor(denied).finally(close);
    },
    LONG,
  );

  sampledTest.concurrent.each(sampledBy('TFJob', 'RayCluster'))(
    "%s: someone else's object has the name of a child",
    async (_, frameworks) => {
      const driver = await WhyDriver.in(world);
      const pods = [
        'pytorchjob-master-0',
        'tfjob-worker-0',
        'mpijob-launcher',
        'xgboostjob-master-0',
        'jaxjob-worker-0',
        'paddlejob-worker-0',
        'mxjob-worker-0',
      ];
      const held = { schedulingGates: [{ name: 'example.com/never' }] };
      for (const name of pods)
        await driver.submit({ metadata: { name }, ...podTemplate({ spec: held }) }, Pod);
      for (const name of ['jobset-main-0', 'mpijobv2-launcher', 'rayjob']) {
        const { spec, ...rest } = plainJob(name, { queue: null });
        await driver.submit({ ...rest, spec: { ...spec, suspend: true } }, Job);
      }
      for (const name of ['raycluster-head-svc', 'rayservice-serve-svc'])
        await driver.submit({ metadata: { name }, spec: { clusterIP: 'None' } }, Service);
      await driver.submitEach(frameworks.filter(({ kind }) => kind !== 'Job'));
      await driver.waitFor(({ metadata }) => ({
        reason: 'NameTaken',
        message: expect.stringMatching(`(Pod|Job|Service) \\S*${metadata.name}`),
        next: expect.stringMatching(`describe (pod|job|service)/${metadata.name}`),
      }));
    },
    LONG,
  );

  test.concurrent('a JobSet whose dependsOn is not met', async () => {
    const driver = await WhyDriver.in(world);
    const train = {
      ...replicatedJob('train'),
      dependsOn: [{ name: 'prepare', status: 'Complete' }],
    };
    await driver.submitEach(only('JobSet'), {
      job: { replicatedJobs: [replicatedJob('prepare'), train] },
    });
    await driver.waitFor({
      reason: 'DependencyNotMet',
      message: containing('train starts once prepare is Complete'),
      wakes: 'a change to Job jobset-prepare-0',
    });
  });

  test.concurrent(
    'every kind: suspended by a person, then kept by a finalizer; and the next steps work',
    async () => {
      const driver = await WhyDriver.in(world);
      const metadata = { finalizers: ['example.com/archive'] };
      await driver.submitEach(EVERY_KIND, ({ suspension }) => ({
        job: suspension(true).spec,
        metadata,
      }));
      const suspended = await driver.waitFor({
        reason: 'Suspended',
        since: expect.any(String),
        facts: including('It was set by the client'),
      });
      paste(world, suspended[2].causes[0]);
      await driver.until(driver.jobs[2], ({ state }) => expect(state).toBe('running'));

      for (const job of driver.jobs) await driver.client.delete(kindOf(job), job.metadata);
      const [kept] = await driver.waitFor({
        reason: 'FinalizerPending',
        message: containing('example.com/archive'),
        facts: including('example.com/archive was added by'),
      });
      paste(world, kept.causes[0]);
      await expect(driver.why(driver.jobs[0])).rejects.toThrow('there is no Job "job"');
    },
    LONG,
  );

  test.concurrent('every kind: managedBy a controller that is not there', async () => {
    const driver = await WhyDriver.in(world);
    const managedBy = 'kueue.x-k8s.io/multikueue';
    await driver.submitEach(EVERY_KIND, ({ suspendField }) => ({
      job: suspendField.includes('runPolicy') ? { runPolicy: { managedBy } } : { managedBy },
    }));
    await driver.waitFor({
      reason: 'ManagedElsewhere',
      message: containing(managedBy),
      facts: including('Nothing has ever written its status'),
    });
  });
}
