// What a job can ask of its queue by a label or an annotation, and what it gives back as it goes.
import { expect } from '@jest/globals';
import { Workload, WorkloadPriorityClass } from '@headway-k8s/api';
import { Job } from '@headway-k8s/core';
import { test, virtualTest } from '../harness/both-clocks.js';
import { consistently, eventually, scriptPods } from '../harness/index.js';
import { forbid } from './jobs-policy.fixture.js';
import { job, jobSet, PENDING, podTemplate, RELEASED } from '../harness/manifests.js';
import { conditionsOf, Team } from '../harness/team.js';

const key = (name) => `kueue.x-k8s.io/${name}`;
const withSpec = (manifest, spec) => ({ ...manifest, spec: { ...manifest.spec, ...spec } });

export function jobRequestScenarios(world) {
  const reclaimable = (team, created, count) =>
    eventually(async () =>
      expect((await team.workloadOf(created)).status.reclaimablePods).toEqual([
        { name: 'main', count },
      ]),
    );
  const endPods = ({ namespace }, labels, exitCode = 0) =>
    scriptPods(world.client, { namespace, labels }, { runFor: '0s', exitCode });

  test.concurrent('a gated job waits until its last gate is removed, and no gate can be added', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const gated = (gates) => ({ annotations: { [key('admission-gated-by')]: gates } });
    await expect(team.submit(job('bad', gated('no-domain')))).rejects.toThrow(
      '"no-domain" is not a name',
    );
    const created = await team.submit(job('gated', gated('example.com/data, example.com/budget')));
    await team.workloadOf(created, { QuotaReserved: 'False/AdmissionGated' });
    await expect(team.edit(created, { metadata: gated('example.com/other') })).rejects.toThrow(
      'removed but not added',
    );

    await team.edit(created, { metadata: gated('example.com/budget') });
    await eventually(async () =>
      expect(await team.waits(created, 'AdmissionGated')).toContain('until example.com/budget is'),
    );
    await team.edit(created, { metadata: gated(null) });
    await team.runs(created);
  });

  virtualTest.concurrent(
    'a job that outruns its maximum execution time is stopped, says so, and has it all again if reactivated',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const limit = (seconds) => ({ labels: { [key('max-exec-time-seconds')]: seconds } });
      await expect(team.submit(job('bad', limit('0')))).rejects.toThrow('max-exec-time-seconds');
      const versions = await team.record(Workload);
      const created = await team.submit(job('timed', limit('4')));
      const OUT_OF_TIME = {
        ...RELEASED,
        Evicted: 'True/DeactivatedDueToMaximumExecutionTimeExceeded',
      };
      await team.workloadOf(created, OUT_OF_TIME);
      expect(await team.waits(created, 'Deactivated')).toContain('maximum execution time of 4 s');

      await team.setActive(created, true);
      await eventually(async () =>
        expect(
          (await team.workloadOf(created, OUT_OF_TIME)).status.schedulingStats.evictions,
        ).toEqual([
          { reason: 'Deactivated', underlyingCause: 'MaximumExecutionTimeExceeded', count: 2 },
        ]),
      );
      const timeOf = ({ status }, type) =>
        Date.parse(status.conditions.find((c) => c.type === type).lastTransitionTime);
      const lengths = (await versions.stop())
        .filter(({ object }) => conditionsOf(object).DeactivationTarget)
        .map(({ object }) => timeOf(object, 'DeactivationTarget') - timeOf(object, 'Admitted'));
      expect(lengths.length).toBeGreaterThanOrEqual(2);
      expect(Math.min(...lengths)).toBeGreaterThanOrEqual(4000);
    },
  );

  test.concurrent.each([
    ['its parallelism', {}, { parallelism: 2, completions: 4 }],
    [
      'its completions too',
      { [key('job-completions-equal-parallelism')]: 'true' },
      { parallelism: 2, completions: 2 },
    ],
  ])(
    'a Job that may start smaller has %s lowered, and restored when it stops',
    async (_, more, size) => {
      const team = await Team.create(world, { reserved: 2 });
      const annotations = { [key('job-min-parallelism')]: '2', ...more };
      const created = await team.submit(
        withSpec(job('flexible', { pods: 4, annotations }), { completionMode: 'Indexed' }),
      );
      await team.runs(created, 'reserved', 2);
      await team.workloadOf(created, { PodsReady: 'True/Started' });
      expect((await team.read(created)).spec).toMatchObject(size);
      // Its manifest's own size, applied again, changes nothing. Any other is refused.
      const reapplied = await team.edit(created, { spec: { parallelism: 4, completions: 4 } });
      expect(reapplied.spec).toMatchObject(size);
      await expect(
        team.edit(created, {
          spec: { parallelism: 3, completions: size.completions === 2 ? 3 : 4 },
        }),
      ).rejects.toThrow('only while the job is suspended');

      await team.setActive(created, false);
      await team.workloadOf(created, RELEASED);
      expect((await team.read(created)).spec).toEqual(created.spec);
      await team.setQuota({ reserved: 4 });
      await team.setActive(created, true);
      await team.runs(created, 'reserved', 4);
    },
  );

  test.concurrent("a Job's indexes free their quota as they succeed or fail for good", async () => {
    const team = await Team.create(world, { reserved: 3 });
    const created = await team.submit(
      withSpec(job('wide', { pods: 3 }), { completionMode: 'Indexed', backoffLimitPerIndex: 0 }),
    );
    await team.runs(created, 'reserved', 3);
    const next = await team.submit(job('next', { cpu: '2' }));
    await endPods(team, { 'batch.kubernetes.io/job-completion-index': '0' });
    await reclaimable(team, created, 1);
    await team.workloadOf(next, PENDING);
    await endPods(team, { 'batch.kubernetes.io/job-completion-index': '1' }, 1);
    await team.runs(next);
    await eventually(async () =>
      expect(conditionsOf(await team.workloadOf(created)).PodsReady).toMatch(/^True/),
    );
  });

  test.concurrent('a JobSet that restarts takes its reclaimed quota back, and is released even if that write is refused', async () => {
    const team = await Team.create(world, { reserved: 2 });
    const manifest = withSpec(jobSet('again', { replicas: 2 }), {
      failurePolicy: { maxRestarts: 5 },
    });
    manifest.spec.replicatedJobs[0].template.spec.backoffLimit = 0;
    const created = await team.submit(manifest);
    const endJob = (index, exitCode) =>
      endPods(team, { 'jobset.sigs.k8s.io/job-index': index }, exitCode);
    const succeedOne = async () => {
      await team.runs(created, 'reserved', 2);
      await endJob('0', 0);
      await reclaimable(team, created, 1);
    };
    await succeedOne();
    await endJob('1', 1);
    await reclaimable(team, created, 0);

    await succeedOne();
    const { metadata } = await team.workloadOf(created);
    const lowered = { status: { reclaimablePods: [{ name: 'main', count: 0 }] } };
    const probe = () =>
      world.client.patch(Workload, metadata, lowered, { subresource: 'status', dryRun: true });
    await forbid(
      team,
      Workload,
      'object.status.reclaimablePods[0].count > 0',
      'it cannot fall',
      probe,
    );
    await endJob('1', 1);
    expect(await team.waits(created, 'WriteRefused')).toContain('it cannot fall');
    await team.setActive(created, false);
    await team.workloadOf(created, RELEASED);
  });

  virtualTest.concurrent(
    'a JobSet that restarts with more Pods than it was granted is queued again',
    async () => {
      const team = await Team.create(world, { reserved: 2 });
      const manifest = withSpec(jobSet('outgrown', { replicas: 2 }), {
        failurePolicy: { maxRestarts: 5 },
      });
      manifest.spec.replicatedJobs[0].template.spec.backoffLimit = 0;
      const created = await team.submit(manifest);
      await team.runs(created, 'reserved', 2);
      await endPods(team, { 'jobset.sigs.k8s.io/job-index': '0' });
      await reclaimable(team, created, 1);
      await team.setActive(created, false);
      await team.workloadOf(created, RELEASED);
      await team.setQuota({ reserved: 1 });
      await team.setActive(created, true);
      await team.runs(created, 'reserved', 1);

      await endPods(team, { 'jobset.sigs.k8s.io/job-index': '1' }, 1);
      await team.workloadOf(created, { ...PENDING, Evicted: 'True/Outgrown' });
      await team.waits(created, 'ExceedsMaxQuota');
      expect(await team.podsOf(created)).toEqual([]);
      await team.setQuota({ reserved: 2 });
      await team.runs(created, 'reserved', 2);
    },
  );

  test.concurrent('a JobSet runs although no flavor suits a stage of it that has no Pods', async () => {
    const team = await Team.create(world, { reserved: 1 });
    const manifest = jobSet('staged', { replicas: 1 });
    const spare = {
      ...structuredClone(manifest.spec.replicatedJobs[0]),
      name: 'spare',
      replicas: 0,
    };
    spare.template.spec.template.spec.nodeSelector = { pool: 'elsewhere' };
    manifest.spec.replicatedJobs.push(spare);
    await team.runs(await team.submit(manifest));
  });

  const prebuilt = ({ namespace }, cpu) =>
    world.client.create(Workload, {
      metadata: { name: 'ready-made', namespace },
      spec: {
        queueName: 'main',
        podSets: [{ name: 'main', count: 1, template: podTemplate({ cpu }) }],
      },
    });
  const NAMES_PREBUILT = { labels: { [key('prebuilt-workload-name')]: 'ready-made' } };

  test.concurrent('a job waits for its prebuilt Workload, runs on it, and shares it with no other', async () => {
    const team = await Team.create(world, { reserved: 2 });
    const created = await team.submit(job('taker', NAMES_PREBUILT));
    expect(await team.waits(created, 'PrebuiltWorkloadNotFound')).toContain('ready-made');
    const { metadata } = await prebuilt(team, '1');
    await team.runs(created);
    expect(
      await team.waits(await team.submit(job('second', NAMES_PREBUILT)), 'PrebuiltWorkloadTaken'),
    ).toContain('Job taker');
    await team.script(created, { runFor: '0s' });
    await team.workloadOf(created, { Finished: 'True/Succeeded' });
    expect((await team.workloads()).map((one) => one.metadata.uid)).toEqual([metadata.uid]);
  });

  virtualTest.concurrent(
    'a job that asks for more than its prebuilt Workload never runs, and says so',
    async () => {
      const team = await Team.create(world, { reserved: 2 });
      await prebuilt(team, '500m');
      const created = await team.submit(job('greedy', NAMES_PREBUILT));
      expect(await team.waits(created, 'WorkloadFinished')).toContain('OutOfSync');
      await team.workloadOf(created, { Finished: 'True/OutOfSync' });
      expect((await team.read(created)).metadata.generation).toBe(1);
    },
  );

  test.concurrent('a job says that its priority class is missing, and a job that it then preempts says by whom', async () => {
    const team = await Team.create(
      world,
      { reserved: 1 },
      { preemption: { withinClusterQueue: 'LowerPriority' } },
    );
    const victim = await team.submit(job('victim'));
    await team.runs(victim);
    const urgent = await team.submit(
      job('urgent', { labels: { [key('priority-class')]: team.namespace } }),
    );
    expect(await team.waits(urgent, 'PriorityClassNotFound')).toContain(team.namespace);
    await world.client.create(WorkloadPriorityClass, {
      metadata: { name: team.namespace },
      value: 10,
    });
    await team.runs(urgent);
    expect(await team.waits(victim, 'Preempted')).toContain(
      (await team.workloadOf(urgent)).metadata.name,
    );
    await team.workloadOf(victim, { Evicted: 'True/Preempted', Requeued: 'True/Preempted' });
    await team.script(urgent, { runFor: '0s' });
    await team.runs(victim);
  });

  virtualTest.concurrent(
    'a job that is made again under the same name gets its own Workload, and the old one lets go',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const first = await team.submit(job('twice', { script: { stuck: 'ImagePullBackOff' } }));
      await team.waits(first, 'ImagePullFailed');
      await world.client.delete(Job, first.metadata, { propagation: 'Background' });
      const second = await team.submit(job('twice'));
      await team.runs(second);
      await eventually(async () => expect(await team.workloads()).toHaveLength(1));
      await consistently(() => team.workloadOf(second, { Admitted: 'True/Admitted' }), 300);
    },
  );
}
