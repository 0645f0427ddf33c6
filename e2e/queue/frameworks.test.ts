// What must hold for every adapter, with each kind's own operator running.
import { fileURLToPath } from 'node:url';
import { afterAll, describe, expect } from '@jest/globals';
import { Workload } from '@headway-k8s/api';
import { controllerReference, Pod } from '@headway-k8s/core';
import { onBothClocks, test, virtualTest } from '../harness/both-clocks.js';
import { restrictedScenarios } from '../deploy/restricted.scenarios.js';
import { eventually } from '../harness/index.js';
import { ENFORCING_OWNER_PERMISSIONS } from '../harness/owner-permissions.js';
import { extendedFrameworkCrds, queueCrds, sweepCrd } from './crds.fixture.js';
import { frameworkScenarios } from './frameworks.scenarios.js';
import { exemptionScenarios } from './exemptions.scenarios.js';
import { grantScenarios } from './grant.scenarios.js';
import { leftoverScenarios } from './leftovers.scenarios.js';
import { FRAMEWORKS, jobs, ROOM } from '../harness/frameworks.js';
import { integerScenarios } from './integers.scenarios.js';
import { forbid } from './jobs-policy.fixture.js';
import { KINDS, PENDING, RELEASED, SLOW_TO_STOP } from '../harness/manifests.js';
import { rayServiceScenarios } from './ray-service.scenarios.js';
import { reapplyScenarios } from './reapply.scenarios.js';
import { NODES, SPOT_TOLERATION, Team } from '../harness/team.js';
import { trainJobScenarios } from '../training/train-job.scenarios.js';
import { trainJobQueueScenarios } from './train-job.scenarios.js';
import { hangUp } from '../why/why.fixture.js';
import { runSweeps } from './sweeps.fixture.js';

const WORLD = {
  operators: ['queue', 'jobset', 'training', 'ray'],
  args: { queue: [`--config=${fileURLToPath(new URL('frameworks.yaml', import.meta.url))}`] },
  crds: [...queueCrds(), ...(await extendedFrameworkCrds()), sweepCrd()],
  nodes: NODES,
  beside: runSweeps,
  ...ENFORCING_OWNER_PERMISSIONS,
};

const OWN = { key: 'own', operator: 'Exists' };
const KNOWN_FIELDS = {
  spec: { tolerations: [OWN], nodeSelector: { 'kubernetes.io/os': 'linux' } },
};
const UNKNOWN_FIELDS = {
  job: { future: { mesh: { zone: 'east' }, hints: [{ near: { rack: 7 } }] } },
  container: { novelProbe: { every: '1s' } },
  spec: {
    ...KNOWN_FIELDS.spec,
    tolerations: [{ ...OWN, novelWeight: 3 }],
    novelIsolation: { level: [1, { deep: true }] },
  },
};

function adapterScenarios(world, { kind, make, isSuspended, suspension, suspendField, end }) {
  const realFor = (sample) => (kind === sample ? test : virtualTest);

  test.concurrent('is restored exactly when evicted, unknown fields and all, and can be admitted to another flavor', async () => {
    const team = await Team.create(world, { spot: ROOM, reserved: 0 });
    // The API server knows every field of a Job.
    const manifest = make('moved', kind === 'Job' ? KNOWN_FIELDS : UNKNOWN_FIELDS);
    const created = await team.submit(manifest);
    expect(created.spec).toMatchObject(manifest.spec);
    expect(isSuspended(created)).toBe(true);
    const [first] = await team.runs(created, 'spot');
    expect(first.spec.nodeSelector).toEqual({ 'kubernetes.io/os': 'linux', pool: 'spot' });
    expect(first.spec.tolerations).toEqual(expect.arrayContaining([OWN, SPOT_TOLERATION]));
    await team.workloadOf(created, { PodsReady: 'True/Started' });

    await team.setActive(created, false);
    const { status } = await team.workloadOf(created, {
      ...RELEASED,
      Requeued: 'False/Deactivated',
    });
    expect(status.admission).toBeUndefined();
    expect(status.schedulingStats.evictions).toEqual([
      { reason: 'Deactivated', underlyingCause: '', count: 1 },
    ]);
    expect((await team.read(created)).spec).toEqual(created.spec);
    expect(await team.waits(created, 'Deactivated')).toContain('spec.active');

    await team.setQuota({ spot: 0, reserved: ROOM });
    await team.setActive(created, true);
    const [second] = await team.runs(created, 'reserved');
    expect(second.spec.tolerations).not.toContainEqual(SPOT_TOLERATION);
    await team.workloadOf(created, {
      Evicted: 'False/QuotaReserved',
      Requeued: 'True/Reactivated',
    });
    expect((await team.read(created)).spec).toMatchObject(manifest.spec);
    expect(await team.workloads()).toHaveLength(1);
    await eventually(async () => {
      const reasons = (await world.eventsOf(created)).map(({ reason }) => reason);
      expect(reasons).toEqual(expect.arrayContaining(['Started', 'Stopped']));
    });
  });

  realFor('JobSet').concurrent.each(['deleted', 'deleted by force'])(
    'whose Workload is %s stops before another is admitted, and leaves the old Nodes',
    async (how) => {
      const team = await Team.create(world, { spot: ROOM, reserved: 0 });
      const created = await team.submit(make('moved', SLOW_TO_STOP));
      const [old] = await team.runs(created, 'spot');
      const { metadata } = await team.workloadOf(created);
      await team.setQuota({ spot: 0, reserved: ROOM });
      const pods = await team.record(Pod);

      if (how === 'deleted by force') {
        await world.client.patch(Workload, metadata, { metadata: { finalizers: null } });
      }
      await world.client.delete(Workload, metadata);
      expect(await team.waits(created, 'PodsNotStopped')).toContain(old.metadata.name);
      expect(isSuspended(await team.read(created))).toBe(true);
      expect((await team.workloads()).filter((w) => w.metadata.uid !== metadata.uid)).toEqual([]);

      const before = [...(await team.list(Pod)), ...pods.changes.map(({ object }) => object)];
      const seen = new Set(before.map((pod) => pod.metadata.uid));
      await team.script(created, { stopAfter: '0s' });
      await team.runs(created, 'reserved');
      expect((await team.workloadOf(created)).metadata.uid).not.toBe(metadata.uid);
      const later = (await pods.stop()).filter(({ object }) => !seen.has(object.metadata.uid));
      expect(new Set(later.map(({ object }) => object.spec.nodeSelector.pool))).toEqual(
        new Set(['reserved']),
      );
    },
  );

  realFor('RayJob').concurrent.each(['deactivated', 'deleted'])(
    'that is %s before it is ready keeps its quota until its Pods have stopped',
    async (how) => {
      const team = await Team.create(world, { reserved: ROOM });
      const script = { ...SLOW_TO_STOP.script, readyAfter: '10m' };
      const leaving = await team.submit(make('leaving', { ...SLOW_TO_STOP, script }));
      const [pod] = await team.runs(leaving);
      const workload = await team.workloadOf(leaving);
      const next = await team.submit(jobs.make('next', { cpu: String(ROOM) }));

      if (how === 'deactivated') await team.setActive(leaving, false);
      else await world.client.delete(KINDS[kind], leaving.metadata, { propagation: 'Background' });
      const [subject, subjectKind] =
        how === 'deactivated' ? [leaving, KINDS[kind]] : [workload, Workload];
      expect(await team.waits(subject, 'PodsNotStopped', subjectKind)).toContain(pod.metadata.name);
      await team.workloadOf(next, PENDING);

      await team.script(leaving, { stopAfter: '0s' });
      await team.runs(next);
      if (how === 'deactivated') return;
      await eventually(async () =>
        expect(await world.client.get(Workload, workload.metadata)).toBeUndefined(),
      );
    },
  );

  realFor('TFJob').concurrent(
    "stays suspended until it is admitted, and says in the server's words if it then cannot start",
    async () => {
      const team = await Team.create(world, { reserved: 0 });
      const created = await team.submit(make('frozen'));
      await team.workloadOf(created, PENDING);
      await team.edit(created, suspension(false));
      await eventually(async () => expect(isSuspended(await team.read(created))).toBe(true));

      const probe = () =>
        world.client.patch(KINDS[kind], created.metadata, suspension(false), { dryRun: true });
      const lift = await forbid(
        team,
        KINDS[kind],
        `${suspendField} == true`,
        'a change freeze is on',
        probe,
      );
      await team.setQuota({ reserved: ROOM });
      expect(await team.waits(created, 'FailedToStart')).toContain('a change freeze is on');
      expect(
        await team.waits(await team.workloadOf(created), 'JobWriteRefused', Workload),
      ).toContain('a change freeze is on');
      await lift();
      await team.workloadOf(created, { PodsReady: 'True/Started' });

      await team.edit(created, suspension(true));
      await eventually(async () => expect(isSuspended(await team.read(created))).toBe(false));
      await team.runs(created);
    },
  );

  realFor('RayCluster').concurrent(
    'that belongs to a waiting job is suspended, and gets no Workload',
    async () => {
      const team = await Team.create(world, { reserved: 0 });
      // A configured kind may make jobs of any kind.
      const parent = await team.submit(FRAMEWORKS.at(-1).make('parent'));
      await team.workloadOf(parent);
      const child = await team.submit(
        make('child', { metadata: { ownerReferences: [controllerReference(parent)] } }),
      );
      const isHeld = async () => expect(isSuspended(await team.read(child))).toBe(true);
      await eventually(isHeld);
      await team.edit(child, suspension(false));
      await eventually(isHeld);
      expect(await team.workloads()).toHaveLength(1);
    },
  );

  realFor('Job').concurrent(
    'that names as its controller a job that would not have made it is queued by itself',
    async () => {
      const team = await Team.create(world, { reserved: 1 });
      const other = await team.submit(jobs.make('other'));
      await team.runs(other);
      const claimant = await team.submit(
        make('claimant', { metadata: { ownerReferences: [controllerReference(other)] } }),
      );
      expect(isSuspended(claimant)).toBe(true);
      await team.workloadOf(claimant, PENDING);
      await team.setQuota({ reserved: 1 + ROOM });
      await team.runs(claimant);
    },
  );

  if (!end) return;
  realFor('Job').concurrent('finishes its Workload as it ends, which frees its quota', async () => {
    const team = await Team.create(world, { reserved: kind === 'RayJob' ? ROOM : 1 });
    for (const [exitCode, Finished] of [
      [1, 'True/Failed'],
      [0, 'True/Succeeded'],
    ]) {
      const created = await team.submit(make(`exit-${exitCode}`));
      await team.runs(created);
      await end(team, created, exitCode);
      await team.workloadOf(created, { Finished });
    }
  });
}

afterAll(hangUp);

onBothClocks(WORLD, (world) => {
  describe.each(FRAMEWORKS)('a $kind', (framework) => adapterScenarios(world, framework));
  frameworkScenarios(world);
  describe('a job and its grant', () => grantScenarios(world));
  describe('what a job leaves running', () => leftoverScenarios(world));
  describe('no silent exemption', () => exemptionScenarios(world));
  rayServiceScenarios(world);
  describe('a TrainJob', () => trainJobScenarios(world));
  describe('a queued TrainJob', () => trainJobQueueScenarios(world));
  if (world.isVirtual) return;
  integerScenarios(world);
  reapplyScenarios(world);
  restrictedScenarios(world);
});
