import { expect, test } from '@jest/globals';
import { viewOf } from '@headway-k8s/core/internal';
import fc from 'fast-check';
import { clusterWith, settingsWith } from '../../cluster.fixture.js';
import { isReadyNow } from './pod-state.js';
import { planWorkers } from './workers.js';

const NOW = Date.parse('2030-01-01T00:00:00Z');
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const ended = (ranFor) => ({
  phase: 'Failed',
  containerStatuses: [
    {
      name: 'ray',
      state: { terminated: { exitCode: 1, startedAt: ago(ranFor), finishedAt: ago(0) } },
    },
  ],
});
const STATES = {
  ready: {
    status: {
      phase: 'Running',
      conditions: [{ type: 'Ready', status: 'True', lastTransitionTime: ago(1) }],
    },
  },
  pending: { status: { phase: 'Pending' } },
  dead: { status: ended(3600) },
  crashed: { status: ended(1) },
  terminating: { deletionTimestamp: ago(-30), status: { phase: 'Running' } },
  stuck: { deletionTimestamp: ago(30), status: { phase: 'Running' } },
};

/** `1:ready` is replica 1, and `1.0:ready` is its host 0. */
function pod(text, { made = 100, type = 'worker' } = {}) {
  const [name, state] = text.split(':');
  const [index, host] = name.split('.');
  const { status, deletionTimestamp } = STATES[state];
  const labels = {
    'ray.io/node-type': type,
    'ray.io/group': 'g',
    'ray.io/worker-group-replica-index': index,
    ...(host && {
      'ray.io/worker-group-replica-name': `g-${index}`,
      'ray.io/replica-host-index': host,
    }),
  };
  return {
    metadata: { name, labels, deletionTimestamp, creationTimestamp: ago(made) },
    spec: { containers: [{ name: 'ray' }] },
    status,
  };
}
const podsOf = (text) =>
  text
    .split(' ')
    .filter(Boolean)
    .map((one) => pod(one));

function plan(pods, { stored = {}, settings, now = NOW, ...options }) {
  const cluster = clusterWith(options);
  const context = {
    view: viewOf([], { now, random: () => 'fresh' }),
    settings: settingsWith(settings),
    cluster,
    pods,
  };
  const { removals, creations, record, failing } = planWorkers(
    context,
    cluster.spec.workerGroupSpecs[0],
    stored,
  );
  const placeOf = (labels) =>
    [labels['ray.io/worker-group-replica-index'], labels['ray.io/replica-host-index']]
      .filter(Boolean)
      .join('.');
  const steps = [
    ...removals.map(({ target }) => `-${target.metadata.name}`).sort(),
    ...creations.map((labels) => `+${placeOf(labels)}`),
    ...(record.forming ?? []).map(({ name, index }) => `${name}@${index}`),
  ];
  return { steps: steps.join(' '), record, failing };
}

const size = (replicas, more) => ({ worker: { replicas, ...more } });
const auto = { enableInTreeAutoscaling: true };
const naming = (...workersToDelete) => ({ scaleStrategy: { workersToDelete } });
const pairs = (replicas, more) => size(replicas, { numOfHosts: 2, ...more });
const forming = { stored: { forming: [{ name: 'g-0', index: 0 }] } };

// prettier-ignore
test.each([
  ['fills the lowest indexes', '1:ready', size(3), '+0 +2'],
  ['keeps to its bounds', '', size(9, { maxReplicas: 1 }), '+0'],
  ['gives up the least useful, then the last', '0:pending 1:ready 2:ready 3:ready', size(2), '-0 -3'],
  ['gives up one of two with the same index', '0:ready 00:ready 1:ready', size(2), '-0'],
  ['gives up a named Pod, and no other', '0:ready 1:ready', size(1, naming('0')), '-0'],
  ['leaves a surplus to the autoscaler', '0:ready 1:pending', { ...size(1), ...auto }, ''],
  ['unless the operator may choose', '0:ready 1:pending', { ...size(1), ...auto, settings: { flags: { 'enable-random-pod-delete': 'true' } } }, '-1'],
  ['deletes a dead Pod before it replaces it', '0:dead', size(1), '-0'],
  ['waits out a grace period', '0:terminating', size(1), ''],
  ['does not count a terminating Pod as surplus', '0:terminating 1:ready', size(1), ''],
  ['replaces a Pod that outstays it', '0:stuck', size(1), '+0'],
  ['stores a multi-host replica first', '', pairs(1), 'g-fresh@0'],
  ['then makes its missing hosts', '0.1:ready', { ...pairs(1), ...forming }, '+0.0 g-0@0'],
  ['then forgets it', '0.0:ready 0.1:ready', { ...pairs(1), ...forming }, ''],
  ['drops a forming replica that is no longer wanted', '0.1:ready', { ...pairs(0), ...forming, ...auto }, '-0.1'],
  ['deletes a replica that lost a host', '0.1:ready', pairs(1), '-0.1'],
  ['deletes a replica with a dead host', '0.0:dead 0.1:ready 1.0:ready 1.1:ready', pairs(2), '-0.0 -0.1'],
  ['shrinks by whole replicas', '0.0:ready 0.1:pending 1.0:ready 1.1:ready', pairs(1), '-0.0 -0.1'],
  ['counts plain Pods without the indexing gate', '', { ...pairs(1), settings: { featureGates: { RayMultiHostIndexing: false } } }, '+ +'],
])('a group %s', (_name, pods, options, steps) => {
  expect(plan(podsOf(pods), options).steps).toBe(steps);
});

test.each([1, 2 ** 20])(
  'a pass plans a bounded part of a huge group with %i hosts',
  (numOfHosts) => {
    const { steps } = plan([], { ...size(2 ** 31 - 1, { numOfHosts }), ...forming });
    expect(steps.match(/\+/g)).toHaveLength(250);
    expect(steps.split(' ').length).toBeLessThan(300);
  },
);

test('a failed start is stored before its Pods are deleted, and each one doubles the pause', () => {
  let stored = {};
  let now = NOW;
  for (const [round, pause] of [0, 5, 10, 20, 40, 80, 160, 300, 300].entries()) {
    const pods = ['0:crashed', '1:crashed'].map((text) => pod(text, { made: 100 - round }));
    const first = plan(pods, { ...size(2), stored, now });
    stored = first.record;
    expect([first.steps, stored.failures.count, first.failing?.reason]).toEqual([
      '',
      round + 1,
      round > 0 ? 'PodsKeepFailing' : undefined,
    ]);
    now += pause * 1000;
    expect(plan(pods, { ...size(2), stored, now: now - 1 }).steps).toBe('');
    expect(plan(pods, { ...size(2), stored, now }).steps).toBe('-0 -1');
  }
  const recovered = (seconds) =>
    plan(podsOf('0:ready 1:ready'), { ...size(2), stored, now: NOW + seconds * 1000 });
  expect(recovered(1)).toMatchObject({ failing: undefined, record: stored });
  expect(recovered(60).record.failures).toBeUndefined();
});

test.each([
  ['ready', '0:ready', true],
  ['ready', '0:ready 1:pending', true],
  ['ready', '0:terminating', false],
  ['ready', '', false],
  ['dead', '0:ready', false],
])(
  'with a %s head and the workers "%s", a cluster that once was ready is so now: %s',
  (head, workers, expected) => {
    const cluster = clusterWith({ status: { state: 'ready' } });
    expect(isReadyNow(cluster, [pod(`h:${head}`, { type: 'head' }), ...podsOf(workers)])).toBe(
      expected,
    );
  },
);

test('whichever of its writes are lost, a group ends with exactly its replicas, each whole', () => {
  const state = fc.constantFrom('ready', 'pending', 'dead', 'terminating', 'stuck');
  const count = (max) => fc.integer({ min: 0, max });
  const lost = fc.array(fc.boolean(), { maxLength: 30 });
  const converges = (replicas, numOfHosts, found, losses) => {
    const cluster = clusterWith(size(replicas, { numOfHosts }));
    let pods = found.map(([index, host, is], at) => {
      const one = pod(numOfHosts > 1 ? `${index}.${host % numOfHosts}:${is}` : `${at}:${is}`);
      return { ...one, metadata: { ...one.metadata, name: `old-${at}` } };
    });
    let stored = {};
    let serial = 0;
    const isStored = () => !losses[serial++];
    const view = viewOf([], { now: NOW, random: () => `new${serial++}` });
    const step = () =>
      planWorkers({ view, settings, cluster, pods }, cluster.spec.workerGroupSpecs[0], stored);
    for (let context = 0; context < 40; context++) {
      const { removals, creations, record } = step();
      const gone = removals.filter(isStored).map(({ target }) => target);
      if (isStored()) stored = record;
      pods = pods.filter((one) => !gone.includes(one) && !one.metadata.deletionTimestamp);
      for (const labels of creations.filter(isStored)) {
        const born = pod('0:ready');
        Object.assign(born.metadata, { name: `new-${serial++}` });
        Object.assign(born.metadata.labels, labels);
        pods.push(born);
      }
    }
    const places = pods.map(
      ({ metadata: { labels } }) =>
        `${labels['ray.io/worker-group-replica-index']}.${labels['ray.io/replica-host-index']}`,
    );
    expect([pods.length, new Set(places).size]).toEqual([
      replicas * numOfHosts,
      replicas * numOfHosts,
    ]);
    expect(step()).toEqual({ removals: [], creations: [], record: {} });
  };
  const settings = settingsWith();
  const found = fc.array(fc.tuple(count(3), count(2), state), { maxLength: 8 });
  fc.assert(fc.property(count(4), fc.integer({ min: 1, max: 3 }), found, lost, converges), {
    seed: 1,
    numRuns: 100,
  });
});
