import { expect } from '@jest/globals';
import { ClusterQueue } from '@headway-k8s/api';
import { defineKind } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { job, PENDING } from '../harness/manifests.js';
import { Team } from '../harness/team.js';

const API = { group: 'resource.k8s.io', version: 'v1' };
const DeviceClass = defineKind({
  ...API,
  kind: 'DeviceClass',
  plural: 'deviceclasses',
  namespaced: false,
});
const Template = defineKind({
  ...API,
  kind: 'ResourceClaimTemplate',
  plural: 'resourceclaimtemplates',
  namespaced: true,
});
const GPU = 'example.com/gpu';
const ADMITTED = { Admitted: 'True/Admitted' };

async function teamWithGpus(world, gpus) {
  const team = await Team.create(world, { reserved: 9 });
  const resources = [
    { name: 'cpu', nominalQuota: 9 },
    { name: GPU, nominalQuota: gpus },
  ];
  const resourceGroups = [
    { coveredResources: ['cpu', GPU], flavors: [{ name: team.flavor('reserved'), resources }] },
  ];
  await world.client.patch(ClusterQueue, team.clusterQueue, { spec: { resourceGroups } });
  return team;
}

const addClass = ({ client }, name) => client.create(DeviceClass, { metadata: { name }, spec: {} });

function addTemplate(team, name, counts) {
  const requests = Object.entries(counts).map(([deviceClassName, count], index) => ({
    name: `r${index}`,
    exactly: { deviceClassName, count },
  }));
  return team.submit({ metadata: { name }, spec: { spec: { devices: { requests } } } }, Template);
}

const claiming = (name, template, pods = 1) =>
  job(name, {
    pods,
    spec: { resourceClaims: [{ name: 'own', resourceClaimTemplateName: template }] },
  });

const usageOf = async (team, created) =>
  (await team.workloadOf(created, ADMITTED)).status.admission.podSetAssignments[0].resourceUsage;

export function deviceScenarios(world) {
  test.concurrent('a job waits for its template and its class, is charged their devices, and says when no Node has them', async () => {
    const team = await teamWithGpus(world, 6);
    const created = await team.submit(claiming('first', 'gpus', 2));
    expect(await team.waits(created, 'ResourceClaimNotUsable')).toContain('gpus does not exist');
    await addTemplate(team, 'gpus', { 'gpu.example.com': 1, 'big-gpu.example.com': 2 });
    for (const name of ['gpu.example.com', 'big-gpu.example.com']) await addClass(team, name);
    expect(await usageOf(team, created)).toEqual({ cpu: '2', [GPU]: '6' });
    await team.workloadOf(await team.submit(claiming('second', 'gpus')), PENDING);
    expect(await team.waits(created, 'PodUnschedulable')).toContain('cannot allocate all claims');
  });

  virtualTest.concurrent('devices are charged again after a requeue', async () => {
    const team = await teamWithGpus(world, 2);
    await addClass(team, 'gpu.example.com');
    await addTemplate(team, 'gpus', { 'gpu.example.com': 2 });
    const created = await team.submit(claiming('train', 'gpus'));
    await team.runs(created);
    await team.setActive(created, false);
    await team.waits(created, 'Deactivated');
    await team.setActive(created, true);
    expect(await usageOf(team, created)).toEqual({ cpu: '1', [GPU]: '2' });
  });

  virtualTest.concurrent(
    'a class that is in no mapping holds its job, unless it is for a network',
    async () => {
      const team = await teamWithGpus(world, 0);
      for (const name of ['tpu.example.com', 'compute-domain-default-channel.nvidia.com']) {
        await addClass(team, name);
        await addTemplate(team, name.slice(0, 3), { [name]: 1 });
      }
      const unmapped = await team.submit(claiming('unmapped', 'tpu'));
      expect(await team.waits(unmapped, 'ResourceClaimNotUsable')).toContain('deviceClassMappings');
      expect(await usageOf(team, await team.submit(claiming('linked', 'com')))).toEqual({
        cpu: '1',
      });
    },
  );
}
