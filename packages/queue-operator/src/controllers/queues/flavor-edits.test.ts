import { describe, expect, test } from '@jest/globals';
import { DEFAULT_SETTINGS } from '../../config/settings.js';
import { team, TestCluster } from '../../scheduler/cluster.fixture.js';
import { queueRules } from '../../webhooks/queue-rules.js';
import { localQueueController } from './local-queue.js';

const queueWith = (groups, spec = {}) => team('x', groups, spec)[0];

function errorsOf(queue, old, settings = {}) {
  const rule = queueRules({ ...DEFAULT_SETTINGS, ...settings }).find(
    ({ kind }) => kind.kind === 'ClusterQueue',
  );
  return rule.validate(queue, { old }).map(({ message }) => message);
}

describe('a flavor that is in use', () => {
  const busy = () => new TestCluster([team('x', [{ a: { cpu: 2 }, b: { cpu: 2 } }])]).run('x1', 2);
  const decided = (cluster) => cluster.decide(cluster.get('x', 'ClusterQueue'));

  test.each([
    [
      'cannot be renamed',
      { c: 2, b: 2 },
      [expect.stringMatching(/^flavor c cannot replace a, .* 2 cpu/)],
    ],
    ['can stay beside its successor', { a: 0, b: 2, c: 2 }, []],
    ['can be removed', { b: 2 }, []],
    ['does not keep another from being renamed', { a: 2, c: 2 }, []],
  ])('%s', (_, quotas, errors) => {
    const cluster = busy();
    const old = { ...cluster.get('x', 'ClusterQueue'), status: decided(cluster).status };
    const group = Object.fromEntries(Object.entries(quotas).map(([name, cpu]) => [name, { cpu }]));
    expect(errorsOf(queueWith([group]), old)).toEqual(errors);
  });

  test.each([
    ['it', { b: { cpu: 2 } }, { name: 'a', resources: [{ name: 'cpu', total: '2' }] }],
    [
      'its resource',
      { a: { gpu: 2 } },
      { name: 'a', resources: [{ name: 'gpu' }, { name: 'cpu', total: '2' }] },
    ],
  ])('is still shown when %s is no longer listed, until its Workloads end', (_, group, row) => {
    const cluster = busy();
    cluster.put(queueWith([group]));
    const { status, outcome } = decided(cluster);
    const local = localQueueController(DEFAULT_SETTINGS).decide(
      cluster.get('x', 'LocalQueue'),
      cluster.view(),
    );
    for (const { flavorsUsage } of [status, local.status])
      expect(flavorsUsage.at(-1)).toMatchObject(row);
    expect(outcome).toMatchObject({
      reason: 'UnlistedQuotaInUse',
      message: expect.stringContaining('2 cpu of flavor a'),
    });
    expect(decided(cluster.finish('x1')).outcome.state).toBe('settled');
  });
});

test('an onFlavors that names no flavor of the queue is refused, also if an edit only keeps it', () => {
  const admissionChecksStrategy = { admissionChecks: [{ name: 'audit', onFlavors: ['b'] }] };
  const [right, wrong, edited] = [{ b: { cpu: 1 } }, { a: { cpu: 1 } }, { a: { cpu: 2 } }].map(
    (group) => queueWith([group], { admissionChecksStrategy }),
  );
  const refusal = ['b is not a flavor of this queue'];
  for (const old of [undefined, right, wrong]) expect(errorsOf(edited, old)).toEqual(refusal);
  expect(errorsOf(edited, wrong, { refusesOldOnFlavors: false })).toEqual([]);
});
