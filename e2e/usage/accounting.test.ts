// The counters of GPU-seconds against a sum kept outside the operator, on the virtual clock.
import { setTimeout as sleep } from 'node:timers/promises';
import { afterEach, describe, expect, test } from '@jest/globals';
import { Workload, WorkloadPriorityClass } from '@headway-k8s/api';
import { hasEnded, isPodReady, trueCondition } from '@headway-k8s/core';
import { readUsage } from '@headway-k8s/inspect';
import { shippedOperator } from '../harness/operator-under-test.js';
import { VirtualWorld } from '../harness/virtual/world.js';
import { GPU, gpuJobSet, Increase, LOST, SECONDS, teamWithGpus } from './usage.fixture.js';

const QUIET = ['--audit-interval=1m'];
const minutes = (count) => sleep(count * 60_000);
const world = new VirtualWorld();
afterEach(() => world.stop());

/** The GPU-seconds that Workloads reserve and that ready Pods have, from each change to the store. */
function outsideSum({ store }) {
  const sum = { reserved: 0, running: 0 };
  const held = new Map();
  let last = Date.now();
  const read = () => {
    for (const [what, gpus] of held.values()) sum[what] += (gpus * (Date.now() - last)) / 1000;
    last = Date.now();
    return sum;
  };
  store.listeners.add(({ after: object, isGone }) => {
    const { kind, metadata, spec, status } = object;
    read();
    held.delete(metadata.uid);
    if (isGone) return;
    if (kind === 'Pod' && isPodReady(object) && !hasEnded(object) && !metadata.deletionTimestamp)
      held.set(metadata.uid, ['running', Number(spec.containers[0].resources.limits[GPU])]);
    if (kind === 'Workload' && status?.admission && !trueCondition(status.conditions, 'Finished')) {
      const [{ resourceUsage }] = status.admission.podSetAssignments;
      held.set(metadata.uid, ['reserved', Number(resourceUsage[GPU])]);
    }
  });
  return read;
}

/** A team with 16 GPUs, and a Prometheus that scrapes each replica every 30 s. */
async function scene({ replicas = 1, scrapes = true } = {}) {
  const flags = [...QUIET, `--leader-elect=${replicas > 1}`];
  await world.start({
    operators: ['jobset', 'queue'],
    args: { jobset: QUIET, queue: flags },
    nodes: [{ name: 'node', capacity: { cpu: '100', [GPU]: '64' } }],
  });
  const queues = [world.operator('queue')];
  if (replicas > 1) {
    queues.push(await world.install(shippedOperator('queue'), flags, 'standby'));
    await queues[1].start();
  }
  const counted = new Increase();
  async function scrape() {
    for (const [index, { process }] of queues.entries()) {
      const text = await process?.running.metrics.registry.metrics();
      if (text && !process.host.isDead) counted.take(text, String(index));
    }
  }
  const startScraping = () => setInterval(scrape, 30_000);
  if (scrapes) startScraping();
  const team = await teamWithGpus(world, 16, {
    preemption: { withinClusterQueue: 'LowerPriority' },
  });
  await world.client.create(WorkloadPriorityClass, { metadata: { name: 'high' }, value: 10 });
  const outside = outsideSum(world.cluster.model);
  const logged = () =>
    queues
      .flatMap((queue) => queue.log().split('\n'))
      .filter((line) => line.includes('GPU usage of a job'))
      .map((line) => JSON.parse(line));
  return { team, queue: queues[0], counted, outside, logged, startScraping };
}

/** `closeTo` allows half of ten to the power of minus its second argument. */
const near = (expected, share = 0.01) =>
  expect.closeTo(expected, -Math.log10(2 * expected * share));

const URGENT = { labels: { 'kueue.x-k8s.io/priority-class': 'high' } };
const failOnePod = async (team, job) => {
  const [{ metadata }] = await team.podsOf(job);
  await team.scriptPods({ runFor: '0s', exitCode: 1 }, metadata.labels);
};

describe('while one operator leads', () => {
  test('each reserved second is in one state, and the same totals are logged and reported', async () => {
    const { team, counted, outside, logged } = await scene();
    const stopsSlowly = { spec: { terminationGracePeriodSeconds: 600 } };
    const script = { readyAfter: '5s', runFor: '10m', stopAfter: '2m' };
    await team.submit(gpuJobSet('low', { gpus: 4, pods: 2, script, ...stopsSlowly }));
    const stuck = await team.submit(
      gpuJobSet('stuck', { gpus: 2, script: { stuck: 'ImagePullBackOff' } }),
    );
    const bare = await team.addWorkload('no-pods', { requests: { [GPU]: 1 }, priority: 100 });
    await minutes(5);
    await team.remove(stuck);
    await team.submit(gpuJobSet('urgent', { gpus: 12, script: { runFor: '3m' }, ...URGENT }));

    await minutes(20);
    const connection = world.cluster.inspect();
    const report = await readUsage(connection, { sinceMs: 3_600_000, by: 'reason' });
    await world.client.delete(Workload, bare.metadata);
    await minutes(2);

    const where = { namespace: team.namespace, queue: 'main', flavor: team.flavor('any') };
    const inState = (state, more) => counted.of(SECONDS, { ...where, state, ...more });
    expect(counted.of(SECONDS)).toEqual(near(outside().reserved, 0.001));
    expect({
      running: inState('running'),
      stalled: inState('stalled', { reason: 'ImagePullFailed' }),
      stopping: inState('stopping'),
      noPod: inState('noPod'),
      preempted: counted.of(LOST, { ...where, cause: 'preemption' }),
      failed: counted.of(LOST, { cause: 'failure' }),
    }).toEqual({
      running: near(outside().running),
      stalled: near(2 * 300, 0.05),
      stopping: near(8 * 120, 0.05),
      noPod: near(25 * 60, 0.02),
      preempted: near(8 * 295),
      failed: 0,
    });
    expect(inState('starting')).toBeGreaterThanOrEqual(2 * 8 * 5);

    expect(logged().map(({ job, workload, outcome }) => [job ?? workload, outcome])).toEqual([
      ['JobSet/stuck', expect.stringMatching(/Deleted|OwnerNotFound/)],
      ['JobSet/urgent', 'Succeeded'],
      ['JobSet/low', 'Succeeded'],
      ['no-pods', 'Deleted'],
    ]);
    const total = (field) => logged().reduce((sum, { gpuSeconds }) => sum + gpuSeconds[field], 0);
    expect(total('reserved')).toEqual(near(counted.of(SECONDS), 0.001));
    expect(total('lostToPreemption')).toEqual(near(counted.of(LOST), 0.001));
    // The deleted job is in the counters alone.
    expect(report.source).toBe('jobs');
    expect(report.total.reserved * 3600).toEqual(near(counted.of(SECONDS) - 2 * 300));
    expect(report.rows.map(({ name }) => name)).toEqual([
      'Preemption',
      'NoPod',
      'Stopping',
      'Starting',
    ]);
  });

  test('a restart loses the run of every Pod, and a suspension or a success loses none', async () => {
    const { team, counted } = await scene();
    const gang = await team.submit(gpuJobSet('gang', { gpus: 2, pods: 4, maxRestarts: 1 }));
    const paused = await team.submit(gpuJobSet('paused', { gpus: 8 }));
    await minutes(10);
    await failOnePod(team, gang);
    await team.setActive(paused, false);
    await minutes(5);
    await team.script(gang, { runFor: '0s', exitCode: 0 });
    await minutes(2);
    expect(counted.of(LOST)).toEqual(near(8 * 600));
    expect(counted.of(LOST, { cause: 'preemption' })).toBe(0);
  });

  test("a short job's Workload gets no record, and a long one's gets few", async () => {
    const { team } = await scene();
    const records = { short: new Set(), long: new Set() };
    world.cluster.model.store.listeners.add(({ after: { metadata, status } }) => {
      const record = trueCondition(status?.conditions, 'headway.dev/GPUUsage');
      if (record) records[metadata.ownerReferences[0].name].add(record.message);
    });
    await team.submit(gpuJobSet('short', { script: { runFor: '50s' } }));
    await team.submit(gpuJobSet('long', { script: { runFor: '20m' } }));
    await minutes(22);
    expect([records.short.size, records.long.size]).toEqual([0, 2]);
  });
});

describe.each([
  ['is started again after 4 minutes', {}],
  ['has a standby', { replicas: 2 }],
  ['was never scraped', { scrapes: false }],
])('across a kill -9 of an operator that %s', (_, options) => {
  test('the counters agree with the outside sum, whatever happens meanwhile', async () => {
    const { team, queue, counted, outside, logged, startScraping } = await scene(options);
    const submit = (name, more) => team.submit(gpuJobSet(name, { gpus: 2, ...more }));
    await submit('steady', { script: { runFor: '15m' } });
    await submit('ends-before', { script: { runFor: '5m' } });
    await submit('ends-meanwhile', { script: { runFor: '320s' } });
    const gang = await submit('restarts-meanwhile', { pods: 2, maxRestarts: 9 });
    const deleted = await submit('deleted-meanwhile');
    await minutes(2);
    await failOnePod(team, gang);
    await sleep(190_000);
    await submit('new', { script: { runFor: '1m' } });
    await sleep(7000);

    await queue.kill();
    world.cluster.webhooks.delete(queue);
    await sleep(5000);
    await failOnePod(team, gang);
    await team.remove(deleted);
    await minutes(4);
    if (!options.replicas) await queue.start();
    if (options.scrapes === false) startScraping();
    await minutes(3);
    await team.script(gang, { runFor: '0s', exitCode: 0 });
    await minutes(6);

    expect({
      reserved: counted.of(SECONDS),
      running: counted.of(SECONDS, { state: 'running' }),
      lost: counted.of(LOST, { cause: 'failure' }),
    }).toEqual({
      reserved: near(outside().reserved, 0.002),
      running: near(outside().running),
      lost: near(4 * 322, 0.02),
    });
    expect(logged()).toHaveLength(6);
    const steady = logged().find(({ job }) => job === 'JobSet/steady');
    expect(steady.gpuSeconds).toMatchObject({ running: near(2 * 900), lostToFailure: 0 });
  });
});

test('an operator that is killed again and again counts nothing twice', async () => {
  const { team, queue, counted, outside } = await scene();
  const job = await team.submit(gpuJobSet('long', { gpus: 8, maxRestarts: 1 }));
  await minutes(3);
  await failOnePod(team, job);
  for (const seconds of [1, 14, 31, 95, 0.01, 125]) {
    await sleep(seconds * 1000);
    await queue.restart();
  }
  await team.remove(job);
  await minutes(3);
  expect(counted.of(SECONDS)).toEqual(near(outside().reserved, 0.002));
  expect(counted.of(LOST)).toEqual(near(8 * 180));
});

test('a tenant who strips their Pods and forges annotations hides no second', async () => {
  const { team, counted, outside } = await scene();
  const job = await team.submit(gpuJobSet('sly', { gpus: 8 }));
  await minutes(1);
  const stall = { reason: 'Invented', since: 0 };
  const forged = JSON.stringify({ version: 1, uid: job.metadata.uid, stall });
  await world.operator('jobset').kill();
  world.cluster.webhooks.delete(world.operator('jobset'));
  await team.edit(job, { metadata: { annotations: { 'stall.headway.dev/record': forged } } });
  const [pod] = await team.podsOf(job);
  const labels = Object.fromEntries(Object.keys(pod.metadata.labels).map((key) => [key, null]));
  await team.edit(pod, { metadata: { labels } });
  await minutes(5);
  await team.remove(job);
  await minutes(3);
  expect(outside().reserved).toBeGreaterThan(8 * 60);
  expect(counted.of(SECONDS)).toEqual(near(outside().reserved, 0.002));
  expect(counted.of(SECONDS, { reason: 'Invented' })).toBe(0);
});
