import { expect } from '@jest/globals';
import { Pod } from '@headway-k8s/core';
import { explain, withConnection } from '@headway-k8s/inspect';
import { LeaderWorkerSetLabel } from '@headway-k8s/jobs';
import { localTest, test } from '../harness/both-clocks.js';
import { fromCli } from '../harness/cli-source.js';
import { eventually } from '../harness/index.js';
import { JOB_LABEL, metadataFor, PENDING, pod, serving } from '../harness/manifests.js';
import { conditionsOf, Team } from '../harness/team.js';
import { teamWithDefault } from './tenant.fixture.js';

const { doctor } = await fromCli('doctor/doctor.ts');

const NEW_VERSION = { spec: { template: { metadata: { annotations: { version: '2' } } } } };
const isPastGate = ({ spec }) => !spec.schedulingGates;

/** The most Pods that were ever past their gates at once. */
function mostAtOnce(changes) {
  const live = new Set();
  let most = 0;
  for (const { type, object } of changes) {
    const isLive =
      type !== 'DELETED' && isPastGate(object) && /Pending|Running/.test(object.status.phase);
    if (isLive) live.add(object.metadata.uid);
    else live.delete(object.metadata.uid);
    most = Math.max(most, live.size);
  }
  return most;
}

const isUpdated = (team, created, count) =>
  eventually(async () => {
    const pods = await team.runs(created, 'reserved', count);
    expect(pods.map(({ metadata }) => metadata.annotations.version)).toEqual(
      Array(count).fill('2'),
    );
  });

export function servingScenarios(world) {
  localTest(
    'an unlabelled Deployment joins the default queue, and doctor names the GPUs that run outside it',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const older = pod('older', { queue: null });
      older.spec.containers[0].resources.limits = { 'nvidia.com/gpu': 2 };
      await team.submit(older);
      await team.addLocalQueue('default');
      await eventually(async () => {
        const manifest = {
          ...pod('probe', { queue: null }),
          metadata: { name: 'probe', namespace: team.namespace },
        };
        expect(isPastGate(await world.client.create(Pod, manifest, { dryRun: true }))).toBe(false);
      });
      const created = await team.submit(serving('Deployment', 'web', { replicas: 2, queue: null }));
      await eventually(async () =>
        expect((await team.podsOf(created)).map(isPastGate).sort()).toEqual([false, true]),
      );

      const options = { kubeconfig: world.cluster.kubeconfig, namespace: team.namespace };
      await eventually(async () => {
        const target = { kind: 'deployment', name: 'web' };
        const { causes } = await withConnection(options, (connection) =>
          explain(connection, target),
        );
        expect(causes.map(({ reason }) => reason)).toContain('WaitingForQuota');
      });
      let stdout = '';
      const out = { write: (text) => (stdout += text) };
      expect(await doctor({ ...options, operator: 'queue' }, { out, err: out })).not.toBe(0);
      expect(stdout.replace(/\s+/g, ' ')).toContain(
        '1 Pod there, with 2 GPUs, will run on outside quota',
      );
    },
  );

  test.concurrent("a Deployment's rolling update stays within its quota", async () => {
    const team = await teamWithDefault(world, { reserved: 3 });
    const pods = await team.record(Pod);
    const manifest = serving('Deployment', 'web', { replicas: 2 });
    manifest.spec.strategy = { rollingUpdate: { maxSurge: 2 } };
    const created = await team.submit(manifest);
    await team.runs(created, 'reserved', 2);
    await team.edit(created, NEW_VERSION);
    await isUpdated(team, created, 2);
    expect(mostAtOnce(await pods.stop())).toBe(3);
  });

  test.concurrent('a StatefulSet starts whole, updates within its quota, and gives that back at 0 replicas', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const pods = await team.record(Pod);
    const created = await team.submit(serving('StatefulSet', 'db', { replicas: 2 }));
    expect(await team.waits(created, 'ExceedsMaxQuota')).toContain('2 cpu');
    await team.setQuota({ reserved: 2 });
    await team.runs(created, 'reserved', 2);
    const { metadata } = await team.workloadOf(created, { PodsReady: 'True/Started' });
    await team.edit(created, NEW_VERSION);
    await isUpdated(team, created, 2);
    expect(mostAtOnce(await pods.stop())).toBe(2);
    await eventually(async () => expect((await team.read(created)).status.readyReplicas).toBe(2));
    await expect(team.edit(created, { spec: { replicas: 3 } })).rejects.toThrow(
      'scale it to 0 first',
    );

    await team.edit(created, { spec: { replicas: 0 } });
    await team.workloadOf(created, { QuotaReserved: 'False/OnHold' });
    await team.edit(created, { spec: { replicas: 1 } });
    await team.runs(created);
    expect((await team.workloadOf(created)).metadata.uid).toBe(metadata.uid);
  });

  test.concurrent('each group of a LeaderWorkerSet has a Workload, which goes when it is scaled away', async () => {
    const team = await Team.create(world, { reserved: 3 });
    const { template: workerTemplate } = serving('', 'model').spec;
    const spec = { replicas: 2, leaderWorkerTemplate: { size: 2, workerTemplate } };
    const created = await team.submit({
      kind: 'LeaderWorkerSet',
      metadata: metadataFor('model', {}),
      spec,
    });
    // As its own operator would make them.
    const { metadata: marks, spec: podSpec } = created.spec.leaderWorkerTemplate.workerTemplate;
    const addPod = (group, worker) => {
      const name = `model-${group}-${worker}`;
      const labels = {
        ...marks.labels,
        [JOB_LABEL]: name,
        [LeaderWorkerSetLabel.name]: 'model',
        [LeaderWorkerSetLabel.groupIndex]: `${group}`,
        [LeaderWorkerSetLabel.workerIndex]: `${worker}`,
      };
      return team.submit({ kind: 'Pod', metadata: { ...marks, name, labels }, spec: podSpec });
    };
    for (const worker of [0, 1]) await team.runs(await addPod(0, worker));
    const waiting = await addPod(1, 0);
    await eventually(async () =>
      expect((await team.workloads()).map((one) => conditionsOf(one).QuotaReserved)).toEqual([
        'True/QuotaReserved',
        PENDING.QuotaReserved,
      ]),
    );
    await team.edit(created, { spec: { replicas: 1 } });
    await team.remove(waiting);
    await team.workloadOf(created, { PodsReady: 'True/Started' });
  });
}
