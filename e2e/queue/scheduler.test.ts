// The operator runs in this process, so that each test can configure it and break its requests.
// Its audit is off: only a wake-up can make a test pass.
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, afterEach, describe, expect, test } from '@jest/globals';
import { ClusterQueue, Cohort, Workload } from '@headway-k8s/api';
import { timestamp } from '@headway-k8s/core';
import { clientFor, definitionOf, instanceOf, readSettings } from '@headway-k8s/core/internal';
import { startOperator, systemClock, systemDial, systemRandom } from '@headway-k8s/core/internal';
import { queueOperator } from '@headway-k8s/queue-operator';
import { answerWith, FaultyTransport } from '@headway-k8s/testing';
import { consistently, eventually, useWorld } from '../harness/index.js';
import { queueCrds } from './crds.fixture.js';
import { conditionsOf, Team } from '../harness/team.js';

const world = useWorld({ crds: queueCrds(), nodes: 0 });
const folder = mkdtempSync(join(tmpdir(), 'headway-scheduler-'));
afterAll(() => rmSync(folder, { recursive: true }));

const ADMITTED = { Admitted: 'True/Admitted' };
const PENDING = { QuotaReserved: 'False/Pending' };

let stop;
afterEach(() => stop?.());

async function startQueue(configuration = {}, prepare = undefined) {
  await stop?.();
  const file = join(folder, 'config.json');
  const header = { apiVersion: 'config.kueue.x-k8s.io/v1beta2', kind: 'Configuration' };
  writeFileSync(file, JSON.stringify({ ...header, ...configuration }));
  const servers = ['webhook', 'metrics', 'health-probe'].map((name) => `--${name}-bind-address=0`);
  const argv = [
    ...servers,
    `--config=${file}`,
    '--leader-elect=false',
    '--audit-interval=0',
    '--wait-report-delay=200ms',
  ];
  const definition = definitionOf(queueOperator);
  const instance = instanceOf(definition, await readSettings(definition, argv), 'default');

  let faults;
  const client = await clientFor(
    { kubeconfig: world.cluster.kubeconfig },
    (real) => (faults = new FaultyTransport(real)),
  );
  prepare?.(faults);
  const quiet = () => undefined;
  const logger = { error: quiet, warn: quiet, info: quiet, debug: quiet };
  const running = await startOperator(instance, {
    client,
    logger,
    clock: systemClock,
    dial: systemDial,
    random: systemRandom,
  });
  stop = async () => {
    stop = undefined;
    await running.stop();
    client.close();
  };
  return faults;
}

const admissionOf = ({ namespace }, name = '') => ({
  method: 'PATCH',
  path: `/namespaces/${namespace}/workloads/${name}`,
  body: 'podSetAssignments',
});
function gate() {
  let open;
  return { opened: new Promise((resolve) => (open = resolve)), open };
}
const numbered = (team, count) =>
  Promise.all(Array.from({ length: count }, (_, i) => team.addWorkload(`w${i + 10}`)));
const having = async (team, type) =>
  (await team.workloads()).filter((w) => conditionsOf(w)[type]?.startsWith('True'));

/** Sets conditions, and other fields of the status, as the creator of a Workload does. */
function report({ metadata }, changes, fields = {}) {
  return eventually(async () => {
    const {
      status,
      metadata: { resourceVersion },
    } = await world.read(Workload, metadata);
    const lastTransitionTime = timestamp(Date.now());
    const conditions = [
      ...status.conditions.filter(({ type }) => !(type in changes)),
      ...Object.entries(changes).map(([type, status]) => ({
        type,
        status,
        reason: 'Reported',
        message: '',
        lastTransitionTime,
      })),
    ];
    const patch = { metadata: { resourceVersion }, status: { conditions, ...fields } };
    await world.client.patch(Workload, metadata, patch, { subresource: 'status' });
  });
}

describe('configuration', () => {
  // First, as a Workload of any other test would block it.
  test('with blockAdmission, each Workload waits until the last is ready, in any queue', async () => {
    await startQueue({ waitForPodsReady: { timeout: '1h', blockAdmission: true } });
    const [one, other] = await Promise.all([1, 2].map(() => Team.create(world, { reserved: 9 })));
    const first = await one.addWorkload('first');
    await one.shows(first, ADMITTED);
    const second = await other.addWorkload('second');
    expect(await other.waits(second, 'WaitingForPodsReady', Workload)).toContain(
      `${one.namespace}/first`,
    );
    await other.shows(second, { QuotaReserved: 'False/Waiting' });
    await report(first, { PodsReady: 'True' });
    await other.shows(second, ADMITTED);
  });

  test('fair sharing splits spare quota by weight, and preempts to restore that split', async () => {
    const spec = (weight) => ({
      fairSharing: { weight },
      preemption: { reclaimWithinCohort: 'Any' },
    });
    const [top, light, heavy, late] = await Team.cohort(
      world,
      [{ reserved: 6 }],
      ...[1, 2, 3].map((weight) => [{ reserved: 0 }, spec(weight)]),
    );
    const name = late.namespace;
    await world.client.create(Cohort, {
      metadata: { name },
      spec: { parentName: top.namespace, fairSharing: { weight: 3 } },
    });
    await late.editClusterQueue({ cohortName: name });
    // Both queues are made ready, and filled, before either can be served.
    await startQueue();
    await Promise.all([light, heavy].map((team) => team.isActive('True/Ready')));
    await stop();
    await numbered(light, 6);
    await numbered(heavy, 6);
    await startQueue({
      fairSharing: {
        preemptionStrategies: ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'],
      },
    });
    const counts = (type) =>
      Promise.all([light, heavy, late].map(async (team) => (await having(team, type)).length));
    const releaseVictims = async () => {
      for (const team of [light, heavy]) {
        for (const victim of (await having(team, 'Evicted')).filter(
          ({ status }) => status.admission,
        )) {
          expect(conditionsOf(victim).Preempted).toBe('True/InCohortFairSharing');
          await report(victim, { QuotaReserved: 'False', Admitted: 'False' }, { admission: null });
        }
      }
    };
    await eventually(async () => expect(await counts('Admitted')).toEqual([2, 4, 0]));
    expect(await counts('Evicted')).toEqual([0, 0, 0]);

    await numbered(late, 6);
    await eventually(async () => {
      await releaseVictims();
      expect(await counts('Admitted')).toEqual([1, 2, 3]);
    });
    await eventually(async () => {
      const shares = [
        await world.read(ClusterQueue, light.clusterQueue),
        await world.read(Cohort, { name }),
      ];
      expect(shares.map(({ status }) => status.fairSharing)).toEqual(
        Array(2).fill({ weightedShare: 167 }),
      );
    });
    expect(await counts('Evicted')).toEqual([1, 2, 0]);
  });

  test('two Workloads that keep preempting each other are paused, also across a restart', async () => {
    const configuration = {
      fairSharing: { preemptionStrategies: ['LessThanOrEqualToFinalShare'] },
    };
    await startQueue(configuration);
    const spec = { preemption: { reclaimWithinCohort: 'Any' } };
    const [lender, ...rivals] = await Team.cohort(
      world,
      [{ reserved: 0 }],
      ...Array(2).fill([{ reserved: 0 }, spec]),
    );
    for (const team of [lender, ...rivals]) {
      const [cpus, gpus] = team === lender ? [2, 4] : [0, 0];
      const resources = [
        { name: 'cpu', nominalQuota: cpus },
        { name: 'x.io/gpu', nominalQuota: gpus },
      ];
      const flavors = [{ name: team.flavor('reserved'), resources }];
      await team.editClusterQueue({
        resourceGroups: [{ coveredResources: ['cpu', 'x.io/gpu'], flavors }],
      });
      // CPU keeps the rivals' shares equal, whichever of them has the GPUs.
      const requests = team === lender ? { 'x.io/gpu': 2 } : { cpu: 1 };
      await team.shows(await team.addWorkload('base', { requests }), ADMITTED);
    }
    const turns = [];
    for (const team of rivals) {
      turns.push([team, await team.addWorkload('turn', { requests: { 'x.io/gpu': 2 } })]);
      await turns[0][0].shows(turns[0][1], ADMITTED);
    }
    const [first, second] = turns;
    for (const [team, victim] of [first, second, first]) {
      await team.shows(victim, { ...ADMITTED, Evicted: 'True/Preempted' });
      await report(victim, { QuotaReserved: 'False', Admitted: 'False' }, { admission: null });
    }
    expect(await first[0].waits(first[1], 'PreemptionCycle', Workload)).toContain(
      `${second[0].namespace}/turn is left to run until`,
    );
    await startQueue(configuration);
    await second[0].shows(await second[0].addWorkload('later', { requests: {} }), ADMITTED);
    await second[0].shows(second[1], { ...ADMITTED, Evicted: 'False/QuotaReserved' });
  });

  test('resources are left out, converted and ignored as configured', async () => {
    await startQueue({
      resources: {
        excludeResourcePrefixes: ['skipped.io/'],
        transformations: ['skipped.io/a', 'x.io/gpu'].map((input) => ({
          input,
          strategy: 'Replace',
          outputs: { cpu: '1500m' },
        })),
      },
    });
    const team = await Team.create(world, { reserved: 9 });
    const converted = await team.addWorkload('converted', {
      requests: { cpu: 1, 'skipped.io/a': 1, 'x.io/gpu': 2 },
    });
    const { status } = await team.shows(converted, ADMITTED);
    expect(status.admission.podSetAssignments[0].resourceUsage).toEqual({ cpu: '4' });

    const undeclared = await team.addWorkload('undeclared', { requests: { cpu: 1, memory: 1 } });
    await team.waits(undeclared, 'ResourceNotCovered', Workload);
    await startQueue({ resources: { quotaCheckStrategy: 'IgnoreUndeclared' } });
    await team.shows(undeclared, ADMITTED);
  });
});

test('one cycle admits all that fits of a deep queue, in order', async () => {
  const team = await Team.create(world, { reserved: 20 });
  const all = [];
  for (let i = 10; i < 35; i++) all.push(await team.addWorkload(`w${i}`));
  // No admission is answered until all twenty have been sent.
  const { opened, open } = gate();
  const sent = new Set();
  await startQueue({}, (faults) =>
    all.forEach(({ metadata: { name } }) =>
      faults.inject(admissionOf(team, name), async (pass) => {
        if (sent.add(name).size === 20) open();
        await opened;
        return pass();
      }),
    ),
  );
  const names = (workloads) => workloads.map(({ metadata }) => metadata.name);
  await eventually(async () =>
    expect(names(await having(team, 'Admitted'))).toEqual(names(all.slice(0, 20))),
  );
});

test('after a restart, a finished Workload holds nothing and a running one still does', async () => {
  await startQueue();
  const [team, other] = await Team.cohort(world, [{ reserved: 2 }], [{ reserved: 0 }]);
  const [done, running] = await numbered(team, 2);
  await Promise.all([done, running].map((one) => team.shows(one, ADMITTED)));
  await stop();
  await report(done, { Finished: 'True' });
  const next = await other.addWorkload('a');
  const last = await other.addWorkload('b');
  await startQueue();
  await other.shows(next, ADMITTED);
  await other.shows(last, PENDING);
});

describe('an admission that is not yet stored', () => {
  /** `slow` is admitted to all the quota of a cohort, by the pass of a queue that is then deleted. */
  async function withDeciderGone(fault) {
    const faults = await startQueue();
    const teams = await Team.cohort(world, [{ reserved: 0 }], [{ reserved: 0 }], [{ reserved: 0 }]);
    const { namespace: name } = teams[0];
    const [decider, first, second] = teams.sort((a, b) => (a.namespace < b.namespace ? -1 : 1));
    const lift = faults.inject(admissionOf(first), fault);
    // Any other write to it would void the admission, so it is first left to come to rest.
    const slow = await first.addWorkload('slow');
    await first.waits(slow, 'ExceedsMaxQuota', Workload);
    const resourceGroups = first.resourceGroups({ reserved: 1 });
    await world.client.create(Cohort, { metadata: { name }, spec: { resourceGroups } });
    await eventually(() => expect(faults.requests(admissionOf(first)).length).toBeGreaterThan(0));

    const urgent = await second.addWorkload('urgent', { priority: 9 });
    await world.client.delete(ClusterQueue, decider.clusterQueue);
    await world.client
      .patch(ClusterQueue, decider.clusterQueue, { metadata: { finalizers: null } })
      .catch((error) => expect(error.code).toBe(404));
    await consistently(() => expect(faults.requests(admissionOf(second)).length).toBe(0), 700);
    return { lift, first, second, slow, urgent };
  }

  test('counts as used while it is in flight, whoever decides next', async () => {
    const { opened, open } = gate();
    const { first, second, slow, urgent } = await withDeciderGone((pass) =>
      opened.then(pass),
    ).finally(open);
    await first.shows(slow, ADMITTED);
    await second.shows(urgent, PENDING);
  });

  test('counts as used while its outcome is unknown, and is sent again', async () => {
    const { lift, first, second, slow, urgent } = await withDeciderGone(answerWith(504, 'timeout'));
    lift();
    await first.shows(slow, ADMITTED);
    await second.shows(urgent, PENDING);
  });

  test('holds nothing once it is refused, not even its deleted ClusterQueue', async () => {
    const faults = await startQueue();
    const team = await Team.create(world, { reserved: 1 });
    faults.inject(admissionOf(team), answerWith(403, 'not allowed'));
    await team.addWorkload('refused');
    const queue = await world.read(ClusterQueue, team.clusterQueue);
    expect(await team.waits(queue, 'WriteRefused', ClusterQueue)).toContain('not allowed');
    await world.client.delete(ClusterQueue, team.clusterQueue);
    await eventually(async () =>
      expect(await world.client.get(ClusterQueue, team.clusterQueue)).toBeUndefined(),
    );
  });
});
