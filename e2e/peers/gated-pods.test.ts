// Headway takes over from Kueue, under Pods that Kueue has let past their gates.
import { afterAll, expect, test } from '@jest/globals';
import { ResourceFlavor, Topology } from '@headway-k8s/api';
import { consistently, eventually, shippedOperator } from '../harness/index.js';
import { job, pod, serving } from '../harness/manifests.js';
import { NODES, Team } from '../harness/team.js';
import { World } from '../harness/world.js';
import { key, withSpec } from '../queue/tenant.fixture.js';
import { Peer, peerCrds } from './index.js';

const world = new World();
afterAll(() => world.stop());

class PlacingTeam extends Team {
  override async addFlavor(pool) {
    const metadata = { name: this.flavor(pool) };
    await this.client.create(Topology, {
      metadata,
      spec: { levels: [{ nodeLabel: 'kubernetes.io/hostname' }] },
    });
    return this.client.create(ResourceFlavor, {
      metadata,
      spec: { topologyName: metadata.name, nodeLabels: { pool } },
    });
  }
}

test('no Pod is restarted, and new ones join the Workloads that Kueue admitted', async () => {
  await world.start({ crds: await peerCrds('queue'), nodes: NODES });
  const configuration = { featureGates: { ElasticJobsViaWorkloadSlices: true } };
  const kueue = await Peer.install(world, 'queue', { configuration });
  await kueue.start();
  const plain = await eventually(() => Team.create(world, { reserved: 20 }));
  const teams = [plain, await PlacingTeam.create(world, { reserved: 20 })];
  const member = (name) => pod(name, { group: 'pair', total: 2 });
  const runningIn = (team, count) =>
    eventually(async () => {
      const pods = await team.livePods();
      expect(pods.map(({ status }) => status.phase)).toEqual(Array(count).fill('Running'));
      return pods.map(({ metadata }) => [metadata.uid, metadata.deletionTimestamp]);
    });
  const workloadsOf = async (team) => (await team.workloads()).map(({ metadata }) => metadata.uid);

  for (const team of teams) {
    const manifests = [
      pod('alone'),
      member('one'),
      member('two'),
      job('train'),
      serving('Deployment', 'web'),
      serving('StatefulSet', 'db', { replicas: 2 }),
    ];
    for (const manifest of manifests) await team.submit(manifest);
  }
  const elastic = await plain.submit(
    withSpec(job('grows', { annotations: { [key('elastic-job')]: 'true' } }), { completions: 9 }),
  );
  await runningIn(plain, 8);
  await plain.edit(elastic, { spec: { parallelism: 2 } });
  const stateNow = (counts) =>
    Promise.all(teams.map((team, index) => runningIn(team, counts[index])));
  const before = await stateNow([9, 7]);

  await kueue.uninstall();
  await (await world.install(shippedOperator('queue'))).start();
  await consistently(async () => expect(await stateNow([9, 7])).toEqual(before), 10_000);

  const workloads = await Promise.all(teams.map(workloadsOf));
  for (const team of teams) {
    for (const name of ['one', 'db-1'])
      await team.remove({ kind: 'Pod', metadata: { name, namespace: team.namespace } });
    await team.runs(await team.submit(member('three')));
  }
  await stateNow([9, 7]);
  expect(await Promise.all(teams.map(workloadsOf))).toEqual(workloads);
  await plain.edit(elastic, { spec: { parallelism: 3 } });
  await runningIn(plain, 10);
}, 300_000);
