// The test plays the cluster autoscaler.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import {
  AdmissionCheck,
  PROVISIONING_CONTROLLER,
  ProvisioningRequestConfig,
} from '@headway-k8s/api';
import { defineKind, timestamp } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually } from '../harness/index.js';
import { job, podTemplate } from '../harness/manifests.js';
import { Team } from '../harness/team.js';

const kindOf = (group, kind) =>
  defineKind({ group, version: 'v1', kind, plural: `${kind.toLowerCase()}s`, namespaced: true });
export const ProvisioningRequest = kindOf('autoscaling.x-k8s.io', 'ProvisioningRequest');
const PodTemplate = kindOf('', 'PodTemplate');

export async function provisioningTeam(
  world,
  config = {},
  version = ProvisioningRequestConfig.version,
  driver = Team,
) {
  const team = await driver.in(world);
  const name = team.namespace;
  const { group: apiGroup, kind } = ProvisioningRequestConfig;
  await world.client.create(
    { ...ProvisioningRequestConfig, version },
    { metadata: { name }, spec: { provisioningClassName: 'queued.example.com', ...config } },
  );
  await world.client.create(AdmissionCheck, {
    metadata: { name },
    spec: { controllerName: PROVISIONING_CONTROLLER, parameters: { apiGroup, kind, name } },
  });
  await team.addFlavor('reserved');
  await team.addClusterQueue(
    { reserved: 9 },
    { admissionChecksStrategy: { admissionChecks: [{ name }] } },
  );
  await team.addLocalQueue();
  return team;
}

export const requestOf = (team, attempt = 1) =>
  eventually(async () => {
    const requests = await team.list(ProvisioningRequest);
    expect(requests.map(({ metadata }) => metadata.name.split('-').at(-1))).toEqual([`${attempt}`]);
    return requests[0];
  }, 300_000);

export function answer(
  { client },
  { metadata },
  type,
  { status = 'True', message = '', ...more } = {},
) {
  const conditions = [
    { type, status, reason: type, message, lastTransitionTime: timestamp(Date.now()) },
  ];
  return client.patch(
    ProvisioningRequest,
    metadata,
    { status: { conditions, ...more } },
    { subresource: 'status' },
  );
}

export function provisioningScenarios(world) {
  test.concurrent('a job says what the autoscaler last said and since when, and starts on the Nodes that it adds', async () => {
    const podSetUpdates = {
      nodeSelector: [{ key: 'kubernetes.io/hostname', valueFromProvisioningClassDetail: 'node' }],
    };
    const team = await provisioningTeam(
      world,
      { parameters: { zone: 'a' }, podSetUpdates },
      'v1beta1',
    );
    const annotations = { 'provreq.kueue.x-k8s.io/maxRunDurationSeconds': '60' };
    const created = await team.submit(job('train', { pods: 2, annotations }));
    const request = await requestOf(team);
    expect(request.spec).toMatchObject({
      parameters: { zone: 'a', maxRunDurationSeconds: '60' },
      podSets: [{ count: 2 }],
    });
    const [{ template }] = await team.list(PodTemplate);
    expect(template.spec.nodeSelector).toEqual({ pool: 'reserved' });
    expect(await team.waits(created, 'ProvisioningPending')).toContain(
      `since ${request.metadata.creationTimestamp}. The autoscaler has not answered.`,
    );
    await answer(team, request, 'Provisioned', { status: 'False', message: 'out of stock' });
    await eventually(async () =>
      expect(await team.waits(created, 'ProvisioningPending')).toContain('out of stock'),
    );

    await answer(team, request, 'Provisioned', { provisioningClassDetails: { node: 'reserved' } });
    const [{ metadata, spec }] = await team.runs(created, 'reserved', 2);
    expect(metadata.annotations['autoscaling.x-k8s.io/consume-provisioning-request']).toBe(
      request.metadata.name,
    );
    expect(spec.nodeSelector['kubernetes.io/hostname']).toBe('reserved');
    await team.script(created, { runFor: '0s' });
    await eventually(async () => expect(await team.list(ProvisioningRequest)).toEqual([]));
  });

  virtualTest.concurrent(
    'a failed request is made again after a backoff, up to the limit',
    async () => {
      const team = await provisioningTeam(world, { retryStrategy: { backoffLimitCount: 1 } });
      const created = await team.submit(job('train'));
      await answer(team, await requestOf(team), 'Failed', { message: 'no capacity' });
      expect(await team.waits(created, 'RequeueBackoff')).toContain(
        'Attempt 1 of 2 failed: no capacity',
      );
      await answer(team, await requestOf(team, 2), 'BookingExpired');
      expect(await team.waits(created, 'Deactivated')).toContain('Attempt 2 of 2 failed');
    },
  );

  virtualTest.concurrent(
    'a request that fails while its job runs evicts the job, which then asks again',
    async () => {
      const team = await provisioningTeam(world);
      const created = await team.submit(job('train', { script: { stopAfter: '20s' } }));
      const request = await requestOf(team);
      await answer(team, request, 'Provisioned');
      await team.runs(created);
      await answer(team, request, 'Failed');
      await answer(team, await requestOf(team, 2), 'Provisioned');
      await team.runs(created);
    },
  );

  virtualTest.concurrent('a request whose name is shortened is made once', async () => {
    const team = await provisioningTeam(world);
    await team.addWorkload('w'.repeat(250));
    const uidsNow = async () =>
      (await team.list(ProvisioningRequest)).map(({ metadata }) => metadata.uid);
    await eventually(async () => expect(await uidsNow()).toHaveLength(1));
    const uids = await uidsNow();
    await consistently(async () => expect(await uidsNow()).toEqual(uids), 10_000);
  });

  virtualTest.concurrent(
    "someone else's PodTemplate under the expected name is not believed",
    async () => {
      const team = await provisioningTeam(world);
      const name = `ppt-big-${team.namespace}-1-main`;
      const template = { spec: { containers: [{ name: 'tiny' }] } };
      await team.submit(
        { metadata: { name, labels: { 'kueue.x-k8s.io/managed': 'true' } }, template },
        PodTemplate,
      );
      await sleep(1000);
      await team.addWorkload('big', { requests: { cpu: '4' } });
      expect((await requestOf(team)).spec.podSets[0].podTemplateRef).toEqual({ name });
      const [stored] = await team.list(PodTemplate);
      expect(stored.template.spec.containers[0].resources.requests).toEqual({ cpu: '4' });
    },
  );

  virtualTest.concurrent('a request has no pod set of no Pods', async () => {
    const team = await provisioningTeam(world);
    const podSets = [0, 1].map((count) => ({
      name: `of-${count}`,
      count,
      template: podTemplate(),
    }));
    await team.addWorkload('train', { podSets });
    expect((await requestOf(team)).spec.podSets).toMatchObject([{ count: 1 }]);
  });

  virtualTest.concurrent('a job that asks for no managed resource needs no request', async () => {
    const team = await provisioningTeam(world, { managedResources: ['nvidia.com/gpu'] });
    await team.runs(await team.submit(job('small')));
    expect(await team.list(ProvisioningRequest)).toEqual([]);
  });

  virtualTest.concurrent(
    "each slice of an elastic job starts its Pods on its own request's Nodes",
    async () => {
      const podSetUpdates = {
        nodeSelector: [{ key: 'reservation', valueFromProvisioningClassDetail: 'name' }],
      };
      const team = await provisioningTeam(world, { podSetUpdates });
      const manifest = job('grows', { annotations: { 'kueue.x-k8s.io/elastic-job': 'true' } });
      const created = await team.submit({
        ...manifest,
        spec: { ...manifest.spec, completions: 9 },
      });
      for (const [index, name] of ['first', 'second'].entries()) {
        await team.edit(created, { spec: { parallelism: index + 1 } });
        const request = await eventually(async () => {
          const unanswered = (await team.list(ProvisioningRequest)).filter(({ status }) => !status);
          expect(unanswered).toHaveLength(1);
          return unanswered[0];
        });
        await answer(team, request, 'Provisioned', { provisioningClassDetails: { name } });
        await team.podOf(
          created,
          ({ spec }) => !spec.schedulingGates && spec.nodeSelector.reservation === name,
        );
      }
    },
  );
}
