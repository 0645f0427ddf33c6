import { describe, expect, test } from '@jest/globals';
import { LimitRange, RuntimeClass } from '@headway-k8s/core';
import { DEFAULT_SETTINGS } from '../../config/settings.js';
import { storedVerdict } from '../../model/workload/verdict.js';
import { flavor, podSet, stored, workload } from '../../objects.fixture.js';
import { team, TestCluster } from '../cluster.fixture.js';
import { pendingStatusOf } from '../pending/status.js';
import { whyAdmissionIsOutdated } from './outdated.js';

const labelled = (name, nodeLabels) => flavor(name, { nodeLabels });
const cpus = (quotas) => [
  Object.fromEntries(Object.entries(quotas).map(([name, cpu]) => [name, { cpu }])),
];
const sets = (...sizes) => sizes.map((cpu, index) => podSet({ cpu }, { name: `s${index}` }));

function submitted(objects, podSets) {
  const cluster = new TestCluster(objects);
  cluster.put(workload('job', podSets, { queueName: 'x', priority: 1 }));
  return cluster.schedule();
}
const flavorsOf = (cluster) =>
  cluster
    .get('job')
    .status?.admission?.podSetAssignments.map(({ flavors }) => Object.values(flavors).join('+'));
const waitOf = (cluster) =>
  pendingStatusOf(cluster.get('job'), cluster.view(), DEFAULT_SETTINGS).wait;

describe('the search goes back on a choice', () => {
  const zones = [labelled('a', { zone: 'east' }), labelled('b', { zone: 'west' })];
  const groups = [...cpus({ a: 4, b: 4 }), { card: { gpu: 4 } }];
  const both = podSet({ cpu: 1, gpu: 1 });

  test('whose labels no flavor of a later resource group shares', () => {
    const cluster = submitted(
      [team('x', groups), zones, labelled('card', { zone: 'west' })],
      [both],
    );
    expect(flavorsOf(cluster)).toEqual(['b+card']);
  });

  test('that meets one term of the affinity, where the later flavor meets only another', () => {
    const term = (zone, model) => ({
      matchExpressions: Object.entries({ zone, model }).map(([key, value]) => ({
        key,
        operator: 'In',
        values: [value],
      })),
    });
    const nodeSelectorTerms = [term('east', 'old'), term('west', 'new')];
    const nodeAffinity = { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } };
    const picky = podSet({ cpu: 1, gpu: 1 }, { affinity: { nodeAffinity } });
    const cluster = submitted(
      [team('x', groups), zones, labelled('card', { model: 'new' })],
      [picky],
    );
    expect(flavorsOf(cluster)).toEqual(['b+card']);
  });

  test('that leaves a later pod set no room', () => {
    expect(flavorsOf(submitted([team('x', cpus({ a: 4, b: 1 }))], sets(1, 4)))).toEqual(['b', 'a']);
  });

  test('rather than preempt for a later pod set', () => {
    const preemption = { withinClusterQueue: 'LowerPriority' };
    const cluster = new TestCluster([team('x', cpus({ a: 5, b: 1 }), { preemption })]).run(
      'x-low',
      1,
    );
    cluster.put(workload('job', sets(1, 4), { queueName: 'x', priority: 1 }));
    expect(cluster.schedule().running()).toEqual(['job', 'x-low']);
  });
});

describe('a Workload that no flavors are found for', () => {
  const three = (quota) => [team('x', cpus({ a: quota, b: quota, c: quota })), flavor('c')];
  const apart = [
    team('x', [...cpus({ a: 4 }), { b: { gpu: 4 } }]),
    labelled('a', { zone: 'east' }),
    labelled('b', { zone: 'west' }),
  ];
  const evens = Array.from({ length: 18 }, (_, index) => 2 * (index + 1) + 1000);

  test.each([
    ['pod set s1 needs 20 cpu where flavor a has 2 cpu.', [team('x', 2)], sets(1, 20)],
    ['pod sets s0, s1 together need 3 cpu where flavor a has 2 cpu.', [team('x', 2)], sets(1, 2)],
    ['needs flavor a, and flavor b, and those with room', apart, [podSet({ cpu: 1, gpu: 1 })]],
    ['fits alone, but no choice of flavors holds them all.', three(3), sets(2, 2, 2, 2)],
    ['fits alone, but no choice', three(11), sets(...Array(16).fill(2))],
    ['pod set s17 needs 99999 cpu', three(9000), sets(...evens.slice(1), 99_999)],
    ['together need 18342 cpu', three(6000), sets(...evens)],
  ])('can never fit: %s', (text, objects, podSets) => {
    expect(waitOf(submitted(objects, podSets))).toMatchObject({
      reason: 'ExceedsMaxQuota',
      message: expect.stringContaining(text),
    });
  });

  test('is not told "never" if the search reached its bound, and holds up no strict queue', () => {
    // Six pod sets to each flavor would fill it exactly, but the first eleven go wrong.
    const queue = team('x', cpus({ a: 6114, b: 6114, c: 6114 }), {
      queueingStrategy: 'StrictFIFO',
    });
    const cluster = submitted([queue, flavor('c')], sets(...evens));
    expect(storedVerdict(cluster.get('job')).reason).toBe('TooManyFlavorChoices');
    expect(cluster.run('x1', 1).running()).toEqual(['x1']);
  });
});

describe('the Pod that will be made', () => {
  const sandbox = (fields) => stored(RuntimeClass, 'sandbox', fields);
  const sandboxed = (spec = {}) => podSet({ cpu: 1 }, { runtimeClassName: 'sandbox', ...spec });
  const pools = [
    team('x', cpus({ a: 4, b: 4 })),
    labelled('a', { pool: 'plain' }),
    labelled('b', { pool: 'safe' }),
  ];
  const selecting = (pool) => sandbox({ scheduling: { nodeSelector: { pool } } });
  const costing = (cpu) => sandbox({ overhead: { podFixed: { cpu } } });

  test("has its RuntimeClass's selector", () => {
    expect(flavorsOf(submitted([...pools, selecting('safe')], [sandboxed()]))).toEqual(['b']);
  });

  test("has its RuntimeClass's tolerations", () => {
    const tainted = flavor('a', { nodeTaints: [{ key: 'safe', effect: 'NoSchedule' }] });
    const tolerant = sandbox({
      scheduling: { tolerations: [{ key: 'safe', operator: 'Exists' }] },
    });
    expect(flavorsOf(submitted([...pools, tainted, tolerant], [sandboxed()]))).toEqual(['a']);
  });

  test.each([
    ['InvalidRequests', 'has pool=safe', [selecting('safe')], { nodeSelector: { pool: 'plain' } }],
    ['InvalidRequests', 'overhead differs', [costing(2)], { overhead: { cpu: '1m' } }],
    ['RuntimeClassNotFound', 'sandbox', [], { overhead: { cpu: 1 } }],
    ['NoMatchingFlavor', 'wants other', [selecting('other')], {}],
  ])('gets no quota if it could not be made or placed: %s, %s', (reason, text, objects, spec) => {
    const cluster = submitted([...pools, ...objects], [sandboxed(spec)]);
    expect(flavorsOf(cluster)).toBeUndefined();
    expect(waitOf(cluster)).toMatchObject({ reason, message: expect.stringContaining(text) });
  });

  test.each([
    ['no flavor suits', { nodeSelector: { pool: 'other' } }],
    ['names a missing RuntimeClass', { runtimeClassName: 'gone' }],
  ])('is none for a pod set of no Pods that %s', (_, spec) => {
    const spare = podSet({ cpu: 1 }, { name: 'spare', count: 0, ...spec });
    expect(flavorsOf(submitted(pools, [podSet({ cpu: 1 }), spare]))).toEqual(['a', '']);
  });

  const defaulting = stored(LimitRange, 'usual', {
    spec: { limits: [{ type: 'Container', defaultRequest: { memory: '1Gi' } }] },
  });
  const both = {
    overhead: { podFixed: { cpu: '250m' } },
    scheduling: { nodeSelector: { pool: 'safe' } },
  };
  test.each([
    ['nothing that matters', sandbox({ handler: 'other', overhead: both.overhead }), undefined],
    ['the overhead', costing(2), 'Pod set main now needs 3 cpu, and was granted 1250m cpu.'],
    ['the selector', sandbox(both), 'Pod set main can no longer have flavor a.'],
    ['a LimitRange', defaulting, expect.stringContaining('1Gi memory')],
    ['the queue', team('x', cpus({ b: 4 }))[0], 'Pod set main can no longer have flavor a.'],
  ])('is judged again after an edit of %s', (_, edited, why) => {
    const cluster = submitted([...pools, costing('250m')], [sandboxed()]);
    cluster.put(edited);
    expect(whyAdmissionIsOutdated(cluster.get('job'), cluster.view(), DEFAULT_SETTINGS)).toEqual(
      why,
    );
  });
});
