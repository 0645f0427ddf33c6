import { expect } from '@jest/globals';
import { AdmissionCheck, LocalQueue, Workload } from '@headway-k8s/api';
import { RuntimeClass, timestamp } from '@headway-k8s/core';
import { matrixTest, test, virtualTest } from '../harness/both-clocks.js';
import { eventually } from '../harness/index.js';
import { job, SLOW_TO_STOP } from '../harness/manifests.js';
import { conditionsOf, Team } from '../harness/team.js';

const RESERVED = { QuotaReserved: 'True/QuotaReserved' };

export function admissionCheckScenarios(world) {
  /** A team whose queue has one check, and a way to answer it as an outside controller does. */
  async function checkedTeam(cpus = { reserved: 1 }) {
    const team = await Team.create(world);
    const name = team.namespace;
    await world.client.create(AdmissionCheck, {
      metadata: { name },
      spec: { controllerName: 'example.com/budget' },
    });
    const active = {
      type: 'Active',
      status: 'True',
      reason: 'Active',
      message: '',
      lastTransitionTime: timestamp(Date.now()),
    };
    await world.client.patch(
      AdmissionCheck,
      { name },
      { status: { conditions: [active] } },
      { subresource: 'status' },
    );
    await Promise.all([team.addFlavor('reserved'), team.addLocalQueue()]);
    await team.addClusterQueue(cpus, { admissionChecksStrategy: { admissionChecks: [{ name }] } });

    async function answer(created, state, more = {}) {
      const { metadata } = await team.workloadOf(created);
      const check = {
        name,
        state,
        message: '',
        lastTransitionTime: timestamp(Date.now()),
        ...more,
      };
      await world.client.apply(
        Workload,
        {
          metadata: { name: metadata.name, namespace: name },
          status: { admissionChecks: [check] },
        },
        { subresource: 'status', manager: 'budget' },
      );
      return check;
    }
    const checkOf = (created, expected) =>
      eventually(async () => {
        const { status } = await team.workloadOf(created);
        expect(status.admissionChecks).toMatchObject([expected]);
        return status;
      });
    return { team, answer, checkOf };
  }

  test.concurrent('a Pending check holds quota in plain sight, and Ready starts the job with its additions', async () => {
    const { team, answer, checkOf } = await checkedTeam();
    const created = await team.submit(job('checked'));
    const { status } = await team.workloadOf(created, RESERVED);
    expect(conditionsOf({ status }).Admitted).toBeUndefined();
    expect(await team.waits(created, 'AdmissionChecksPending')).toContain(
      `example.com/budget has left Pending since ${status.admissionChecks[0].lastTransitionTime}`,
    );

    const update = {
      name: 'main',
      labels: { account: 'a1' },
      annotations: { ticket: '7' },
      nodeSelector: { 'kubernetes.io/os': 'linux' },
      tolerations: [{ key: 'paid', operator: 'Exists' }],
    };
    await answer(created, 'Ready', { podSetUpdates: [update] });
    const [pod] = await team.runs(created);
    expect(pod.metadata).toMatchObject({
      labels: update.labels,
      annotations: update.annotations,
    });
    expect(pod.spec.nodeSelector).toEqual({ ...update.nodeSelector, pool: 'reserved' });
    expect(pod.spec.tolerations).toContainEqual(update.tolerations[0]);

    await answer(created, 'Retry');
    expect(
      (await checkOf(created, { state: 'Pending', retryCount: 1 })).admissionChecks[0]
        .podSetUpdates ?? [],
    ).toEqual([]);
    await team.workloadOf(created, { ...RESERVED, Admitted: 'False/UnsatisfiedChecks' });
    expect((await team.read(created)).spec).toEqual(created.spec);
  });

  test.concurrent('an overhead that is edited during a check is charged', async () => {
    const { team, answer } = await checkedTeam({ reserved: 4 });
    const name = team.namespace;
    const costing = (cpu) => ({ overhead: { podFixed: { cpu } } });
    await world.client.create(RuntimeClass, {
      metadata: { name },
      handler: 'sandbox',
      ...costing('250m'),
    });
    const created = await team.submit(job('sandboxed', { spec: { runtimeClassName: name } }));
    const isCharged = (cpu) =>
      eventually(async () => {
        const { status } = await team.workloadOf(created, RESERVED);
        expect(status.admission.podSetAssignments[0].resourceUsage).toEqual({ cpu });
      });
    await isCharged('1250m');
    await world.client.patch(RuntimeClass, { name }, costing('2'));
    await isCharged('3');
    await answer(created, 'Ready');
    await team.runs(created);
  });

  virtualTest.concurrent(
    'Retry gives the quota back, for no less than requeueAfterSeconds',
    async () => {
      const { team, answer, checkOf } = await checkedTeam();
      const created = await team.submit(job('retried'));
      await team.workloadOf(created, RESERVED);
      const versions = await team.record(Workload);
      const check = await answer(created, 'Retry', { requeueAfterSeconds: 8, message: 'no funds' });
      await checkOf(created, { state: 'Pending', retryCount: 1 });
      const { status } = await team.workloadOf(created, {
        ...RESERVED,
        Requeued: 'True/BackoffFinished',
      });
      const reservedAt = status.conditions.find(
        ({ type }) => type === 'QuotaReserved',
      ).lastTransitionTime;
      expect(Date.parse(reservedAt) - Date.parse(check.lastTransitionTime)).toBeGreaterThanOrEqual(
        8000,
      );
      expect(
        (await versions.stop()).flatMap(({ object }) => object.status.conditions),
      ).toContainEqual(
        expect.objectContaining({
          type: 'Evicted',
          reason: 'AdmissionCheck',
          message: expect.stringContaining('no funds'),
        }),
      );
    },
  );

  virtualTest.concurrent(
    'a Retry that comes while the Workload is already evicted is reset too',
    async () => {
      const { team, answer, checkOf } = await checkedTeam();
      const created = await team.submit(job('late', SLOW_TO_STOP));
      await team.workloadOf(created, RESERVED);
      await answer(created, 'Ready');
      await team.runs(created);
      await answer(created, 'Retry');
      await team.waits(created, 'PodsNotStopped');
      await team.waits(await team.workloadOf(created), 'JobStopping', Workload);
      await answer(created, 'Retry');
      await checkOf(created, { state: 'Pending', retryCount: 2 });
      await team.script(created, { stopAfter: '0s' });
      await team.waits(created, 'AdmissionChecksPending');
    },
  );

  virtualTest.concurrent(
    'Rejected deactivates, the job says why, and reactivating it asks again',
    async () => {
      const { team, answer, checkOf } = await checkedTeam();
      const created = await team.submit(job('rejected'));
      await team.workloadOf(created, RESERVED);
      await answer(created, 'Rejected', { message: 'the project is closed' });
      expect(await team.waits(created, 'Deactivated')).toContain('Rejected: the project is closed');
      const stopped = await team.workloadOf(created, {
        Evicted: 'True/DeactivatedDueToAdmissionCheck',
        QuotaReserved: 'False/Pending',
      });
      expect(conditionsOf(stopped).DeactivationTarget).toBeUndefined();

      await team.setActive(created, true);
      await team.workloadOf(created, { ...RESERVED, Requeued: 'True/Reactivated' });
      await checkOf(created, { state: 'Pending' });
      await answer(created, 'Ready');
      await team.runs(created);
    },
  );

  virtualTest.concurrent(
    'additions that contradict the job end its start, and the job says so',
    async () => {
      const { team, answer } = await checkedTeam();
      const created = await team.submit(job('torn'));
      await team.workloadOf(created, RESERVED);
      await answer(created, 'Ready', {
        podSetUpdates: [{ name: 'main', nodeSelector: { pool: 'spot' } }],
      });
      expect(await team.waits(created, 'RequeueBackoff')).toContain(
        'has pool=spot, which contradicts its nodeSelector',
      );
      await team.workloadOf(created, {
        Evicted: 'True/FailedToStart',
        QuotaReserved: 'False/Pending',
      });
    },
  );

  virtualTest.concurrent('a check that its queue drops is no longer waited for', async () => {
    const { team, answer } = await checkedTeam();
    const created = await team.submit(job('freed'));
    await team.workloadOf(created, RESERVED);
    await answer(created, 'Pending', { message: 'still counting' });
    await team.editClusterQueue({ admissionChecksStrategy: null });
    await team.runs(created);
    expect((await team.workloadOf(created)).status.admissionChecks).toBeUndefined();
  });

  matrixTest.concurrent.each(['ClusterQueue', 'LocalQueue'])(
    'Hold on a %s drops a reservation and lets an admitted job run, and HoldAndDrain stops that too',
    async (kind) => {
      const { team, answer } = await checkedTeam({ reserved: 2 });
      const stop = (stopPolicy) =>
        kind === 'ClusterQueue'
          ? team.editClusterQueue({ stopPolicy })
          : world.client.patch(
              LocalQueue,
              { namespace: team.namespace, name: 'main' },
              { spec: { stopPolicy } },
            );
      const admitted = await team.submit(job('admitted'));
      const reserved = await team.submit(job('reserved'));
      for (const one of [admitted, reserved]) await team.workloadOf(one, RESERVED);
      await answer(admitted, 'Ready');
      const [pod] = await team.runs(admitted);

      await stop('Hold');
      const dropped = await team.workloadOf(reserved, { QuotaReserved: 'False/Inadmissible' });
      expect(dropped.status.admission).toBeUndefined();
      await team.waits(reserved, `${kind}IsInactive`);
      expect((await team.runs(admitted))[0].metadata.uid).toBe(pod.metadata.uid);

      await stop('HoldAndDrain');
      await team.workloadOf(admitted, {
        Evicted: `True/${kind}Stopped`,
        QuotaReserved: 'False/Inadmissible',
      });
      await stop('None');
      await team.workloadOf(admitted, { ...RESERVED, Requeued: `True/${kind}Restarted` });
      await team.waits(admitted, 'AdmissionChecksPending');
    },
  );
}
