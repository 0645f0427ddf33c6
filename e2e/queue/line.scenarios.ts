// Admission fair sharing, and the visibility API.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { LocalQueue, VISIBILITY_GROUP } from '@headway-k8s/api';
import { explain, withConnection } from '@headway-k8s/inspect';
import { heldAdmission } from '@headway-k8s/jobs';
import { localTest, test, virtualTest } from '../harness/both-clocks.js';
import { eventually } from '../harness/index.js';
import { job, PENDING } from '../harness/manifests.js';
import { Team } from '../harness/team.js';

const BY_USAGE = { admissionScope: { admissionMode: 'UsageBasedAdmissionFairSharing' } };

/** Workloads are named after their LocalQueues, and all wait. */
async function sharingTeam(world, weights, names) {
  const team = await Team.create(world, { reserved: 0 }, BY_USAGE);
  for (const [name, weight] of Object.entries(weights))
    await team.addLocalQueue(name, { fairSharing: { weight } });
  for (const name of names)
    await team.shows(await team.addWorkload(name, { queueName: name[0] }), PENDING);
  return team;
}

const admits = (team, names) =>
  eventually(async () =>
    expect(
      (await team.workloads()).filter(heldAdmission).map(({ metadata }) => metadata.name),
    ).toEqual(names),
  );

export function lineScenarios(world) {
  test.concurrent("a burst of one LocalQueue does not pass another's Workloads", async () => {
    const team = await sharingTeam(world, { a: 1, b: 1 }, ['a1', 'a2', 'b1']);
    await team.setQuota({ reserved: 2 });
    await admits(team, ['a1', 'b1']);
  });

  virtualTest.concurrent(
    'a LocalQueue of weight 0 goes last, and one that is missing changes no order',
    async () => {
      const team = await sharingTeam(world, { a: 0, b: 1 }, ['a1', 'b1', 'b2']);
      await team.addWorkload('lost', { queueName: 'missing' });
      await team.setQuota({ reserved: 2 });
      await admits(team, ['b1', 'b2']);
    },
  );

  virtualTest(
    'usage counts under a long half-life, survives a restart, and decays with its penalty',
    async () => {
      const team = await sharingTeam(world, { a: 1, b: 1 }, []);
      const consumed = async () => {
        const { status } = await world.read(LocalQueue, { namespace: team.namespace, name: 'a' });
        return status.fairSharing.admissionFairSharingStatus.consumedResources.cpu;
      };
      await team.setQuota({ reserved: 1 });
      const used = await team.submit(
        job('used', { queue: 'a', cpu: '1m', script: { runFor: '6m' } }),
      );
      await sleep(11 * 60_000);
      await team.workloadOf(used, { Finished: 'True/Succeeded' });
      const peak = await consumed();
      expect(peak).toMatch(/^[1-9]\d*n$/);
      await team.setQuota({ reserved: 0 });
      await world.operator('queue').restart();
      for (const name of ['a1', 'b1'])
        await team.shows(await team.addWorkload(name, { queueName: name[0] }), PENDING);
      await team.setQuota({ reserved: 1 });
      await admits(team, ['b1']);
      await sleep(11 * 60_000);
      expect(parseInt(await consumed())).toBeLessThan(parseInt(peak));
    },
  );

  localTest(
    'a user of one namespace learns their place in line, among queues of one name',
    async () => {
      const team = await Team.create(world, { reserved: 0 });
      const other = await Team.in(world);
      await other.addLocalQueue('main', { clusterQueue: team.namespace });
      await other.shows(await other.addWorkload('theirs', { priority: 5 }), PENDING);
      const { metadata } = await team.workloadOf(await team.submit(job('mine')), PENDING);

      const base = `/apis/${VISIBILITY_GROUP}/v1beta2`;
      const ofTeam = `${base}/namespaces/${team.namespace}/localqueues/main/pendingworkloads`;
      const placesAt = async (path) =>
        (await world.client.request(path)).items.map((one) => [
          one.metadata.name,
          one.positionInClusterQueue,
          one.positionInLocalQueue,
        ]);
      await eventually(async () => expect(await placesAt(ofTeam)).toEqual([[metadata.name, 1, 0]]));
      const whole = `${base}/clusterqueues/${team.namespace}/pendingworkloads`;
      expect(await placesAt(`${whole}?limit=${'9'.repeat(30)}`)).toEqual([
        ['theirs', 0, 0],
        [metadata.name, 1, 0],
      ]);
      expect(await placesAt(`${whole}?offset=1&limit=1`)).toHaveLength(1);
      await expect(placesAt(`${whole}?limit=-1`)).rejects.toThrow('limit must be a whole number');

      const kubeconfig = await team.user('researcher', [
        { apiGroups: ['*'], resources: ['*'], verbs: ['get', 'list'] },
      ]);
      await withConnection({ kubeconfig, namespace: team.namespace }, async (connection) => {
        await expect(connection.client.request(whole)).rejects.toThrow('forbidden');
        const { causes } = await explain(connection, { kind: 'job', name: 'mine' });
        expect(causes.flatMap(({ facts }) => facts)).toContain(
          `It is number 2 in the line of ClusterQueue ${team.namespace}.`,
        );
      });
    },
  );
}
