import { JobSet } from '@headway-k8s/api';
import { ConfigMap, Job, Node, Pod, Service } from '@headway-k8s/core';
import { describe, expect, test } from '@jest/globals';
import { eventually, imposeQuota, useWorld } from '../harness/index.js';
import { AdmissionPolicy, AdmissionPolicyBinding } from './gatekeepers.js';
import { P, plainJob, replicated, SUCCEEDS } from './manifests.js';
import { record } from '../harness/record.js';
import { sceneIn, uidOf } from './scene.js';
import { placementScenarios } from './placement.scenarios.js';

const world = useWorld({ operators: ['jobset'] });

const one = (options) => ({ replicatedJobs: [replicated('a', options)] });

const limit = ({ client, named }, hard) => imposeQuota(client, named('limit').namespace, hard);

/** A Node that only the Pods given the returned fields can use. */
async function ownNode({ namespace: name }) {
  const taint = { key: 'reserved', value: name, effect: 'NoSchedule' };
  await world.cluster.addNode({ name, taints: [taint] });
  return { nodeSelector: { 'kubernetes.io/hostname': name }, tolerations: [taint] };
}

test.concurrent.each([
  ['count/jobs.batch', 'JobCreationFailed'],
  ['services', 'HeadlessServiceCreationFailed'],
  ['pods', 'PodCreationFailed'],
])('a quota on %s is waited for, in the words of the server', async (resource, reason) => {
  const scene = await sceneIn(world);
  const lift = await limit(scene, { [resource]: '0' });
  await scene.create(one({ script: SUCCEEDS }));
  await scene.waitsFor(reason, 'exceeded quota: limit');
  await scene.counts('a', { active: 0 });
  await lift();
  await scene.condition('Completed');
  await scene.stopsWaiting();
});

test.concurrent('of two Jobs deleted just after one succeeded, only the other runs again', async () => {
  const scene = await sceneIn(world);
  await scene.create(one({ replicas: 2 }));
  const [first] = await scene.running(2);
  // So that both Jobs are missing at once.
  const lift = await limit(scene, { 'count/jobs.batch': '0' });
  const log = await record(scene.client, Job, scene.namespace);
  await scene.exit(first);
  await scene.counts('a', { succeeded: 1 });
  for (const name of ['js-a-1', 'js-a-0']) await scene.client.delete(Job, scene.named(name));
  await scene.waitsFor('JobCreationFailed', 'js-a-1');
  await lift();
  await eventually(() => expect(log.added()).toContain('js-a-1'));
  await scene.counts('a', { succeeded: 1, active: 1 });
  await log.stop();
  expect(log.added()).toEqual(['js-a-1']);
});

test.concurrent('an admission policy is waited for, though it calls the Job invalid', async () => {
  const scene = await sceneIn(world);
  const { client, namespace: name } = scene;
  const rule = {
    apiGroups: ['batch'],
    apiVersions: ['v1'],
    operations: ['CREATE'],
    resources: ['jobs'],
  };
  const namespaceSelector = { matchLabels: { 'kubernetes.io/metadata.name': name } };
  await client.create(AdmissionPolicy, {
    metadata: { name },
    spec: {
      matchConstraints: { resourceRules: [rule], namespaceSelector },
      validations: [{ expression: 'false', message: 'frozen until Monday' }],
    },
  });
  await client.create(AdmissionPolicyBinding, {
    metadata: { name },
    spec: { policyName: name, validationActions: ['Deny'] },
  });
  await eventually(() =>
    expect(client.create(Job, plainJob(name, 'probe'), { dryRun: true })).rejects.toMatchObject({
      code: 422,
    }),
  );
  await scene.create(one({ script: SUCCEEDS }));
  await scene.waitsFor('JobCreationFailed', 'frozen until Monday');
  await client.delete(AdmissionPolicyBinding, { name });
  await scene.condition('Completed');
});

test.concurrent.each([
  ['a stranger', undefined],
  ['an orphan of an earlier JobSet', { [`${P}jobset-name`]: 'js' }],
])("%s that holds a Job's name is waited for, and left alone", async (_, labels) => {
  const scene = await sceneIn(world);
  const holder = await scene.client.create(Job, plainJob(scene.namespace, 'js-a-0', labels));
  await scene.create(one({ script: SUCCEEDS }));
  await scene.waitsFor('NameTaken', 'js-a-0');
  expect(uidOf(await scene.job('js-a-0'))).toBe(uidOf(holder));
  await scene.client.delete(Job, holder.metadata);
  await scene.condition('Completed');
});

test.concurrent('a subdomain that another JobSet has is waited for', async () => {
  const first = await sceneIn(world, 'first');
  const second = await sceneIn(world, 'second', first.namespace);
  const spec = { ...one(), network: { subdomain: 'shared' } };
  await first.create(spec);
  await first.running(1);
  await second.create(spec);
  await second.waitsFor('SubdomainTaken', 'Service shared belongs to JobSet first');
  expect(await second.jobs()).toEqual([]);

  await first.client.delete(JobSet, first.self);
  await second.running(1);
  const service = await second.client.get(Service, second.named('shared'));
  expect(service.spec.selector).toEqual({ [`${P}jobset-name`]: 'second' });
});

test.concurrent("someone's own headless Service is used once it selects the Pods", async () => {
  const scene = await sceneIn(world);
  const spec = { clusterIP: 'None', ipFamilyPolicy: 'SingleStack' };
  await scene.client.create(Service, { metadata: scene.self, spec });
  await scene.create(one());
  await scene.waitsFor('SubdomainTaken', 'has no selector');
  const other = { [`${P}group-name`]: 'other' };
  await scene.client.patch(Service, scene.self, { spec: { selector: other } });
  await scene.waitsFor('SubdomainTaken', 'does not select');
  const selector = { [`${P}group-name`]: 'default' };
  await scene.client.patch(Service, scene.self, { spec: { selector } });
  await scene.running(1);
});

test.concurrent('a Pod that fits no Node is waited for', async () => {
  const scene = await sceneIn(world);
  const { namespace: name } = scene;
  const tolerations = [{ key: 'reserved', value: name }];
  await scene.create(
    one({ pod: { nodeSelector: { 'kubernetes.io/hostname': name }, tolerations } }),
  );
  await scene.waitsFor('PodUnschedulable', /Pod js-a-0-0-\w+ .*node affinity\/selector/);
  await scene.events('Warning PodUnschedulable');
  await ownNode(scene);
  await scene.running(1);
  await scene.stopsWaiting();
});

test.concurrent('an image that cannot be pulled is waited for', async () => {
  const scene = await sceneIn(world);
  await scene.create(
    one({ pods: 2, script: { stuck: 'ImagePullBackOff' }, container: { image: 'typo' } }),
  );
  await scene.waitsFor('ImagePullFailed', /one of 2 such Pods\) cannot pull typo/);
});

test.concurrent("a container's missing ConfigMap is waited for", async () => {
  const scene = await sceneIn(world);
  await scene.create(one({ container: { envFrom: [{ configMapRef: { name: 'settings' } }] } }));
  await scene.waitsFor('ContainerConfigError', '"settings" not found');
  await scene.client.create(ConfigMap, { metadata: scene.named('settings') });
  await scene.running(1);
  await scene.stopsWaiting();
});

test.concurrent("a volume's missing ConfigMap is waited for, in the words of the Node", async () => {
  const scene = await sceneIn(world);
  const volumes = [{ name: 'data', configMap: { name: 'settings' } }];
  await scene.create(one({ pod: { volumes } }));
  await scene.waitsFor('VolumeMountFailed', 'volume "data" : configmap "settings" not found');
  await scene.client.create(ConfigMap, { metadata: scene.named('settings') });
  await scene.running(1);
  await scene.stopsWaiting();
});

test.concurrent('a rank that keeps crashing alone is named', async () => {
  const scene = await sceneIn(world);
  await scene.create(
    one({ pods: 2, job: { backoffLimit: 100 }, pod: { restartPolicy: undefined } }),
  );
  const [, rank] = await scene.running(2);
  await scene.exit(rank, 3);
  await scene.waitsFor('CrashLoop', new RegExp(`${rank.metadata.name} .* exit code 3`));
});

test.concurrent('a Pod that outstays its grace period is named as holding up a restart', async () => {
  const scene = await sceneIn(world);
  await scene.create({
    ...one({ pods: 2, pod: { terminationGracePeriodSeconds: 1 } }),
    failurePolicy: { maxRestarts: 1 },
  });
  const [stuck] = await scene.running(2);
  await scene.script(stuck, { stopAfter: 'forever' });
  await scene.client.delete(Job, scene.named('js-a-0'), { propagation: 'Foreground' });
  await scene.waitsFor('PodStuckTerminating', stuck.metadata.name);
  await scene.client.delete(Pod, stuck.metadata, { gracePeriodSeconds: 0 });
  await scene.running(2);
  await scene.stopsWaiting();
});

test.concurrent('a lost Node is named as holding up a restart', async () => {
  const scene = await sceneIn(world);
  const { namespace: name } = scene;
  await scene.create({
    failurePolicy: { maxRestarts: 1, restartStrategy: 'BlockingRecreate' },
    replicatedJobs: [replicated('a'), replicated('b', { pod: await ownNode(scene) })],
  });
  const [failing] = await scene.running(2);
  await world.cluster.loseNode(name);
  // The node controller would come to the same verdict, most of a minute later.
  const conditions = [{ type: 'Ready', status: 'Unknown', message: 'No heartbeat' }];
  await scene.client.patch(Node, { name }, { status: { conditions } }, { subresource: 'status' });
  await scene.exit(failing, 1);
  await scene.waitsFor('NodeLost', `cannot finish terminating, as it is on Node ${name}`);
  await ownNode(scene);
  await scene.running(2, { [`${P}restart-attempt`]: '1' });
});

describe('exclusive placement', () => placementScenarios(world));
