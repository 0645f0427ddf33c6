import { describe, expect, test } from '@jest/globals';
import { timestamp } from '@headway-k8s/core';
import { DEFAULT_SETTINGS } from '../config/settings.js';
import { storedVerdict } from '../model/workload/verdict.js';
import { cohort, podSet, workload } from '../objects.fixture.js';
import { fair, FINAL, team, TestCluster } from './cluster.fixture.js';
import { pendingStatusOf } from './pending/status.js';

const MINUTE = 60_000;
const ANY = { preemption: { reclaimWithinCohort: 'Any', withinClusterQueue: 'LowerPriority' } };

const waitOf = (cluster, name) =>
  pendingStatusOf(cluster.get(name), cluster.view(), DEFAULT_SETTINGS).wait;
const preemptionsIn = (cluster) =>
  cluster
    .all('Workload')
    .flatMap(({ status }) => status?.schedulingStats?.evictions ?? [])
    .reduce((sum, { count }) => sum + count, 0);

describe('a cycle of preemptions', () => {
  /** CPU keeps the shares equal, whoever has the GPUs, and an equal share may preempt. */
  function tied(...queues) {
    const quota = (cpu, gpu) => [{ a: { cpu, gpu } }];
    const teams = queues.map((name) => team(name, quota(0, 0), ANY));
    const cluster = new TestCluster([...teams, team('z', quota(queues.length, 99))], fair(FINAL));
    for (const name of queues) cluster.run(`${name}0`, 1, { priority: 9 });
    return cluster.run('z0', { gpu: 87 });
  }
  const pair = () => tied('x', 'y').run('y1', { gpu: 12 }).run('x1', { gpu: 12 });

  test('is paused once it has closed twice, and the Workload that waits is told until when', () => {
    const cluster = pair();
    expect([cluster.running(), preemptionsIn(cluster)]).toEqual([['x0', 'x1', 'y0', 'z0'], 3]);
    expect(waitOf(cluster, 'y1')).toMatchObject({
      reason: 'PreemptionCycle',
      message: expect.stringContaining(
        `team/x1 is left to run until ${timestamp(cluster.now + 10 * MINUTE)}`,
      ),
    });
    const view = cluster.view();
    expect(cluster.plan(view)).toEqual([]);
    expect(Math.min(...view.timers)).toBe(cluster.now + 10 * MINUTE);
  });

  test('gives each a turn twice as long as the last, for however long', () => {
    const cluster = pair();
    for (let turn = 0; turn < 12; turn++) {
      cluster.now += 10 * MINUTE * 2 ** turn - 1;
      expect(cluster.plan()).toEqual([]);
      cluster.now += 1;
      expect(cluster.settle().running()).toContain(turn % 2 ? 'x1' : 'y1');
      expect(preemptionsIn(cluster)).toBe(4 + turn);
    }
  });

  test('is forgotten after a day without a preemption', () => {
    const cluster = pair();
    cluster.now += 24 * 60 * MINUTE;
    expect(preemptionsIn(cluster.settle())).toBe(6);
    expect(waitOf(cluster, 'x1').message).toContain(timestamp(cluster.now + 10 * MINUTE));
  });

  test('ends too among three queues, and between one large Workload and many small', () => {
    const ring = tied('w', 'x', 'y');
    for (const name of ['w1', 'x1', 'y1']) ring.run(name, { gpu: 12 });
    expect(preemptionsIn(ring)).toBeLessThan(10);

    const crowd = tied('x', 'y');
    for (let i = 1; i <= 12; i++) crowd.submit(`y${i}`, { gpu: 1 });
    expect(preemptionsIn(crowd.settle().run('x1', { gpu: 12 }))).toBeLessThan(40);
  });

  test('holds back neither a newcomer of the same shape, nor a queue that reclaims its own quota', () => {
    expect(pair().submit('y2', { gpu: 12 }).schedule().victims()).toEqual({
      x1: 'InCohortFairSharing',
    });

    const cluster = pair();
    cluster.put(
      ...team('y', [{ a: { cpu: 0, gpu: 12 } }], ANY),
      ...team('z', [{ a: { cpu: 2, gpu: 87 } }]),
    );
    expect(cluster.schedule().victims()).toEqual({ x1: 'InCohortReclamation' });
  });

  test.each([
    [
      'its fair share',
      [cohort('all', [{ a: { cpu: 8 } }]), team('x', 0, ANY)],
      fair(FINAL, 'LessThanInitialShare'),
    ],
    ["its queue's quota", [team('x', 8, ANY)], {}],
  ])(
    'is not seen in preemptions by others, so a Workload still gets %s',
    (_, objects, settings) => {
      const preemption = { ...ANY.preemption, borrowWithinCohort: { policy: 'LowerPriority' } };
      const cluster = new TestCluster([...objects, team('y', 0, { preemption })], settings);
      const setActive = (name, active) => {
        const one = cluster.get(name);
        cluster.put({ ...one, spec: { ...one.spec, active } });
        if (!active) cluster.stop(name);
        cluster.settle();
      };
      for (const [name, cpu] of [
        ['y1', 8],
        ['x1', 1],
      ]) {
        cluster.run(name, cpu);
        for (let i = 0; i < 11; i++)
          cluster.run(`${name}-${i}`, 8, { priority: 9 }).finish(`${name}-${i}`).settle();
        setActive(name, false);
      }
      expect(preemptionsIn(cluster)).toBe(22);
      setActive('y1', true);
      for (let i = 0; i < 11; i++) {
        setActive('x1', true);
        expect(cluster.running()).toEqual(['x1']);
        setActive('x1', false);
      }
    },
  );
});

describe('a preemptor whose Pods need an object', () => {
  const mounting = (volume) => ({ volumes: [{ name: 'v', ...volume }] });
  const running = (container) => ({ initContainers: [container] });
  const reading = (valueFrom) => running({ env: [{ name: 'V', valueFrom }] });
  const SECRET = mounting({ secret: { secretName: 'n' } });

  const urgent = (name, spec, more = []) =>
    workload(name, [podSet({ cpu: 1 }, spec), ...more], { queueName: 'x', priority: 1 });
  function against(presence, ...workloads) {
    const cluster = new TestCluster([team('x', 1, ANY)]).run('x-low', 1);
    cluster.lookUp = presence;
    cluster.put(...workloads);
    return cluster.schedule();
  }
  const answering = (answer) => () => ({ ok: true, answer });
  const ABSENT = answering({ exists: false });
  const PRESENT = answering({ exists: true, keys: ['other'] });
  const EVICTED = { 'x-low': 'InClusterQueue' };

  test.each([
    ['Secret team/n', SECRET],
    ['Secret team/n', mounting({ projected: { sources: [{ secret: { name: 'n' } }] } })],
    ['Secret team/n', mounting({ csi: { nodePublishSecretRef: { name: 'n' } } })],
    ['Secret team/n', reading({ secretKeyRef: { name: 'n', key: 'k' } })],
    ['Secret team/n', running({ envFrom: [{ secretRef: { name: 'n' } }] })],
    ['ConfigMap team/n', mounting({ configMap: { name: 'n' } })],
    ['ConfigMap team/n', running({ envFrom: [{ configMapRef: { name: 'n' } }] })],
    ['PersistentVolumeClaim team/n', mounting({ persistentVolumeClaim: { claimName: 'n' } })],
    ['ServiceAccount team/n', { serviceAccountName: 'n' }],
    ['ServiceAccount team/n', { serviceAccount: 'n' }],
    ['PriorityClass n', { priorityClassName: 'n' }],
  ])('evicts nobody until %s exists: %j', (object, spec) => {
    const cluster = against(ABSENT, urgent('job', spec));
    expect(cluster.victims()).toEqual({});
    expect(waitOf(cluster, 'job')).toMatchObject({
      reason: 'PreemptorCannotStart',
      message: expect.stringContaining(`: ${object} does not exist.`),
    });
    cluster.lookUp = PRESENT;
    expect(cluster.schedule().victims()).toEqual(EVICTED);
  });

  test.each([
    ['has no key k', PRESENT, reading({ configMapKeyRef: { name: 'n', key: 'k' } })],
    ['has no key k', PRESENT, mounting({ configMap: { name: 'n', items: [{ key: 'k' }] } })],
    [
      'is being deleted',
      answering({ exists: true, isTerminating: true }),
      mounting({ persistentVolumeClaim: { claimName: 'n' } }),
    ],
    ['team/../n does not exist', PRESENT, mounting({ configMap: { name: '../n' } })],
  ])('evicts nobody if it %s', (text, presence, spec) => {
    const cluster = against(presence, urgent('job', spec));
    expect([cluster.victims(), cluster.messageOf('job')]).toEqual([
      {},
      expect.stringContaining(text),
    ]);
  });

  const optedOut = urgent('job', SECRET);
  optedOut.spec.podSets[0].template.metadata = {
    annotations: { 'headway.dev/check-references': 'false' },
  };
  const store = { name: 's', csi: { driver: 'secrets-store.csi.k8s.io' } };
  test.each([
    [
      'is optional',
      ABSENT,
      urgent('job', mounting({ secret: { secretName: 'n', optional: true } })),
    ],
    ['is only for pulls', ABSENT, urgent('job', { imagePullSecrets: [{ name: 'n' }] })],
    ['is the default account', ABSENT, urgent('job', { serviceAccountName: 'default' })],
    [
      'is for no Pod',
      ABSENT,
      urgent('job', {}, [podSet({}, { name: 'spare', count: 0, ...SECRET })]),
    ],
    ['comes with a mount', ABSENT, urgent('job', { volumes: [store, ...SECRET.volumes] })],
    ['is made by the job', ABSENT, optedOut],
    [
      'is malformed',
      ABSENT,
      urgent('job', { volumes: [null, { secret: 1 }], initContainers: [{ env: 'x' }] }),
    ],
    ['cannot be looked up', () => ({ ok: false, error: 'forbidden' }), urgent('job', SECRET)],
  ])('preempts if that %s', (_, presence, one) => {
    expect(against(presence, one).victims()).toEqual(EVICTED);
  });

  test('keeps its place while the lookup is under way, and gives it up if the object is missing', () => {
    const cluster = against(() => undefined, urgent('a', SECRET), urgent('b', {}));
    expect(cluster.victims()).toEqual({});
    cluster.lookUp = ABSENT;
    expect(cluster.settle().running()).toEqual(['b']);
  });

  test('still takes free quota, for which nothing is looked up', () => {
    const cluster = against(ABSENT, urgent('job', SECRET));
    expect(cluster.finish('x-low').schedule().running()).toEqual(['job']);
    const idle = new TestCluster([team('x', 1, ANY), urgent('job', SECRET)]);
    const view = idle.view();
    expect([idle.plan(view).length, view.questions]).toEqual([1, []]);
  });

  test('preempts once an edit no longer needs it', () => {
    const cluster = against(ABSENT, urgent('job', SECRET));
    cluster.put({ ...cluster.get('job'), spec: urgent('job', {}).spec });
    expect(cluster.schedule().victims()).toEqual(EVICTED);
  });

  test('costs one lookup for a whole sweep, once each of its jobs has been told', () => {
    const own = (i) => ({ volumes: [{ configMap: { name: `own${i}` } }, ...SECRET.volumes] });
    const sweep = Array.from({ length: 300 }, (_, i) => urgent(`job${i}`, own(i)));
    const cluster = against(({ kind }) => (kind === 'Secret' ? ABSENT() : PRESENT()), ...sweep);
    const verdicts = sweep.map(({ metadata }) => storedVerdict(cluster.get(metadata.name))?.reason);
    expect(new Set(verdicts)).toEqual(new Set(['PreemptorCannotStart']));
    const view = cluster.view();
    expect([cluster.plan(view), view.questions.length]).toEqual([[], 1]);
  });
});
