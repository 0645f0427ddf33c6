// What a job's Pods request, and where they run, is held to its grant.
import { setTimeout as sleep } from 'node:timers/promises';
import { expect } from '@jest/globals';
import { RayCluster, ResourceFlavor } from '@headway-k8s/api';
import { controllerReference, Job, Pod } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { rayClusters } from '../harness/frameworks.js';
import { eventually } from '../harness/index.js';
import {
  job,
  jobSet,
  PENDING,
  podTemplate,
  QUEUE_LABEL,
  replicatedJob,
} from '../harness/manifests.js';
import { conditionsOf, Team } from '../harness/team.js';
import { key, pyTorchJob, rayJob, uses, whileQueueIsDown, withSpec } from './tenant.fixture.js';

const READY = { PodsReady: 'True/Started' };
const EXCEEDED = { Evicted: 'True/ExceededGrant', ...PENDING };
const TWENTY = { spec: { parallelism: 20, completions: 20 } };

const withWorkers = (
  {
    spec: {
      workerGroupSpecs: [group],
    },
  },
  edit,
) => {
  const edited = structuredClone(group);
  edit(edited, edited.template);
  return { spec: { workerGroupSpecs: [edited] } };
};

export function grantScenarios(world) {
  async function runningRayJob() {
    const team = await Team.create(world, { reserved: 3, spot: 0 });
    const parent = await team.submit(rayJob('parent'));
    await team.workloadOf(parent, READY);
    await uses(team, 2.5);
    const [cluster] = await team.list(RayCluster);
    return { team, parent, cluster };
  }

  async function runningJobSet() {
    const team = await Team.create(world, { reserved: 2 });
    const parent = await team.submit(jobSet('parent'));
    await team.runs(parent);
    const [child] = await team.list(Job);
    return { team, parent, child };
  }

  test.concurrent('a Job that forges the record of its start as it grows is queued at its new size', async () => {
    const team = await Team.create(world, { reserved: 2 });
    const created = await team.submit(withSpec(job('forger'), { completions: 50 }));
    await team.runs(created);
    const size = { granted: 20, was: [1] };
    const record = JSON.stringify({ main: { nodeSelector: ['pool'], tolerations: [], size } });
    await team.edit(created, {
      metadata: { annotations: { 'headway.dev/added-by-queue': record } },
      spec: { parallelism: 20 },
    });
    expect(await team.waits(created, 'ExceedsMaxQuota')).toContain('20 cpu');
    await uses(team, 0);
  });

  test.concurrent("a running job cannot change its flavor's selector, and no child can outgrow its parent", async () => {
    const { team, parent, cluster } = await runningRayJob();
    const headGroupSpec = { template: { spec: { nodeSelector: { pool: 'spot' } } } };
    await expect(
      team.edit(parent, { spec: { rayClusterSpec: { headGroupSpec } } }),
    ).rejects.toThrow('nodeSelector[pool]: ties the job to the flavor');
    for (const [edit, refusal] of [
      [{ spec: { headGroupSpec } }, 'must select pool=reserved'],
      [
        withWorkers(cluster, (group) => (group.replicas = 20)),
        'it runs 20 Pods, and RayJob parent has quota for 1',
      ],
      [
        withWorkers(cluster, (group) => (group.groupName = 'other')),
        'RayJob parent has no such Pods',
      ],
      [
        withWorkers(
          cluster,
          (_, { spec }) => (spec.containers[0].resources.requests.cpu = '1100m'),
        ),
        'requests 1100m cpu for container main, in place of 1 cpu',
      ],
    ])
      await expect(team.edit(cluster, edit)).rejects.toThrow(refusal);
    await team.edit(
      cluster,
      withWorkers(cluster, (group) => (group.replicas = 0)),
    );

    const scaled = await runningJobSet();
    await expect(scaled.team.edit(scaled.child, TWENTY)).rejects.toThrow(
      'JobSet parent has quota for 1',
    );
  });

  test.concurrent("the Pods of a forged child count against its parent's grant, though they lack the queue's labels", async () => {
    const { team, parent } = await runningRayJob();
    const metadata = { ownerReferences: [controllerReference(parent)] };
    const forged = await team.submit(rayClusters.make('forged', { queue: null, metadata }));
    await team.workloadOf(parent, EXCEEDED);
    expect(await team.waits(parent, 'RequeueBackoff')).toMatch(
      /Pod forged-\S+ is of none of its pod sets/,
    );
    expect(await team.waits(forged, 'ExceedsParent')).toContain('RayJob parent has no such Pods');
    await uses(team, 0);
  });

  test.concurrent('a running job cannot name another manager, and a child that does is still stopped', async () => {
    const { team, parent, cluster } = await runningRayJob();
    const elsewhere = { spec: { managedBy: key('multikueue') } };
    await expect(team.edit(parent, elsewhere)).rejects.toThrow('spec.managedBy');
    await team.edit(cluster, elsewhere);
    await team.setActive(parent, false);
    await team.workloadOf(parent, PENDING);
    await uses(team, 0);
  });

  virtualTest.each([
    ['more Pods', (group) => (group.replicas = 20), 'Pod set small has'],
    [
      'larger Pods',
      (_, { spec }) => (spec.containers[0].resources.requests.cpu = '8'),
      'requests 8 cpu for container main, in place of 1 cpu',
    ],
    [
      'another container',
      (_, { spec }) =>
        spec.containers.push({ ...podTemplate({ cpu: '8' }).spec.containers[0], name: 'more' }),
      'requests 9 cpu, in place of 1 cpu',
    ],
    [
      'a GPU',
      (_, { spec }) => (spec.containers[0].resources.limits = { 'nvidia.com/gpu': '1' }),
      'requests 1 nvidia.com/gpu, in place of 0',
    ],
    [
      'other Nodes',
      (_, { spec }) => (spec.nodeSelector = { pool: 'spot' }),
      'does not select pool=reserved',
    ],
    ['no labels', (_, template) => (template.metadata.labels = {}), 'is of none of its pod sets'],
  ])(
    "a RayJob's cluster that got %s past the webhook is stopped, even if the edit is undone",
    async (what, edit, cause) => {
      const { team, parent, cluster } = await runningRayJob();
      // Without its label, only the webhook that fails open sees the cluster.
      await team.edit(cluster, { metadata: { labels: { [QUEUE_LABEL]: null } } });
      await whileQueueIsDown(world, async () => {
        const workers = () => team.livePods({ 'ray.io/node-type': 'worker' });
        const [old] = await workers();
        await team.edit(cluster, withWorkers(cluster, edit));
        await world.client.delete(Pod, old.metadata);
        await eventually(async () => {
          const names = (await workers()).map(({ metadata }) => metadata.name);
          expect(names.length > 0 && !names.includes(old.metadata.name)).toBe(true);
        });
        // Its own operator would delete the Pods that are too many.
        if (what !== 'more Pods')
          await team.edit(
            cluster,
            withWorkers(cluster, () => undefined),
          );
      });
      await team.workloadOf(parent, EXCEEDED);
      expect(await team.waits(parent, 'RequeueBackoff')).toContain(cause);
      await uses(team, 0);
      await uses(team, 2.5);
    },
  );

  virtualTest(
    'a JobSet whose Job was scaled past the webhook is stopped, and starts again only once that is undone',
    async () => {
      const { team, parent, child } = await runningJobSet();
      await whileQueueIsDown(world, async () => {
        await team.edit(child, TWENTY);
        await uses(team, 20);
      });
      await team.workloadOf(parent, EXCEEDED);
      expect(await team.waits(parent, 'RequeueBackoff')).toContain(
        'Pod set main has 20 Pods, in place of 1',
      );
      const pods = await team.record(Pod);
      await sleep(70_000);
      expect(await team.waits(parent, 'RequeueBackoff')).toContain(
        'Job parent-main-0 must be corrected or deleted',
      );
      expect(await pods.stop()).toEqual([]);

      await team.edit(child, { spec: { parallelism: 1, completions: 1 } });
      await sleep(120_000);
      await team.runs(parent);
    },
  );

  virtualTest.concurrent(
    'a job runs on when its flavor is relabelled, its Pods are replaced and a harmless field is edited',
    async () => {
      const team = await Team.create(world, { reserved: 3 });
      const manifest = pyTorchJob('honest', 2, { script: { stopAfter: '20s' } });
      manifest.spec.pytorchReplicaSpecs.Worker.restartPolicy = 'OnFailure';
      const created = await team.submit(manifest);
      const [, worker] = await team.runs(created, 'reserved', 3);
      const flavor = { name: team.flavor('reserved') };
      const relabel = (zone) =>
        world.client.patch(ResourceFlavor, flavor, { spec: { nodeLabels: { zone } } });
      await relabel('east');
      await world.client.delete(Pod, worker.metadata);
      await sleep(25_000);
      await team.runs(created, 'reserved', 3);
      await relabel(null);
      await team.edit(created, { spec: { runPolicy: { ttlSecondsAfterFinished: 5 } } });
      await sleep(70_000);
      expect(conditionsOf(await team.workloadOf(created)).Evicted).toBeUndefined();
    },
  );

  test.concurrent('a JobSet whose restart needs the quota that it freed waits for it', async () => {
    const team = await Team.create(world, { reserved: 3 });
    const replicatedJobs = [replicatedJob('short', { replicas: 2 }), replicatedJob('long')];
    for (const { template } of replicatedJobs) template.spec.backoffLimit = 0;
    const manifest = withSpec(jobSet('again'), {
      failurePolicy: { maxRestarts: 3 },
      replicatedJobs,
    });
    const end = (name, exitCode) =>
      team.scriptPods(
        { runFor: '0s', exitCode },
        { 'jobset.sigs.k8s.io/replicatedjob-name': name },
      );
    const restarting = await team.submit(manifest);
    await team.runs(restarting, 'reserved', 3);
    const next = await team.submit(job('next', { cpu: '2' }));
    await end('short', 0);
    await team.runs(next);

    await end('long', 1);
    await team.workloadOf(restarting, { ...PENDING, Evicted: 'True/Outgrown' });
    await uses(team, 2);
    await team.script(next, { runFor: '0s' });
    await team.runs(restarting, 'reserved', 3);
  });

  virtualTest.concurrent(
    'a Job that was started with fewer completions frees those that are done, and needs them again if evicted',
    async () => {
      const team = await Team.create(world, { reserved: 3 });
      const annotations = {
        [key('job-min-parallelism')]: '2',
        [key('job-completions-equal-parallelism')]: 'true',
      };
      const shrunk = await team.submit(
        withSpec(job('shrunk', { pods: 6, annotations }), { completionMode: 'Indexed' }),
      );
      const [first, second] = await team.runs(shrunk, 'reserved', 3);
      const next = await team.submit(job('next', { cpu: '2' }));
      for (const { metadata } of [first, second]) {
        await world.client.patch(Pod, metadata, { metadata: { labels: { done: '' } } });
      }
      await team.scriptPods({ runFor: '0s' }, { done: '' });
      await team.runs(next);

      await team.setActive(shrunk, false);
      const { status } = await team.workloadOf(shrunk, PENDING);
      expect(status.reclaimablePods).toEqual([{ name: 'main', count: 2 }]);
    },
  );

  // The model's Job controller has no limit for each index.
  test.concurrent('a JobSet stays ready when an index of its Job fails for good', async () => {
    const team = await Team.create(world, { reserved: 2 });
    const manifest = jobSet('partly', { pods: 2 });
    manifest.spec.replicatedJobs[0].template.spec.backoffLimitPerIndex = 0;
    const created = await team.submit(manifest);
    await team.workloadOf(created, READY);
    await team.scriptPods(
      { runFor: '0s', exitCode: 1 },
      { 'batch.kubernetes.io/job-completion-index': '0' },
    );
    await eventually(async () =>
      expect(await team.list(Job)).toMatchObject([{ status: { failedIndexes: '0', ready: 1 } }]),
    );
    await eventually(async () => {
      expect((await team.read(created)).status.replicatedJobsStatus).toMatchObject([{ ready: 1 }]);
      expect(conditionsOf(await team.workloadOf(created)).PodsReady).toMatch(/^True/);
    });
  });
}
