import { describe, expect, test } from '@jest/globals';
import { HOSTNAME } from '../../model/topology/assignment.js';
import { flavor } from '../../objects.fixture.js';
import { conditionOf } from '../cluster.fixture.js';
import { gpuQueue, node, otherPod, pods, PREEMPTS, Racks, slices } from './racks.fixture.js';

const IN_RACK = { required: 'rack' };
const NODES = { a1x: 2, a1y: 2, a2x: 3, a2y: 3, b1x: 1, b1y: 2 };
const URGENT = { priority: 10 };

describe('placement', () => {
  // prettier-ignore
  test.each([
    ['the tightest rack that holds them', 3, IN_RACK, { b1x: 1, b1y: 2 }],
    ['as few Nodes of it as it can', 5, IN_RACK, { a2x: 3, a2y: 2 }],
    ['nowhere, if no rack holds them', 7, IN_RACK, undefined],
    ['one block, if a preferred rack is too small', 7, { preferred: 'rack' }, { a1x: 1, a2x: 3, a2y: 3 }],
    ['every block, if need be', 13, { preferred: 'rack' }, NODES],
    ['the smallest gaps, without a request', 4, undefined, { a1x: 2, a1y: 1, b1x: 1 }],
    ['a rack for each slice', 8, { required: 'block', ...slices('rack', 4) }, { a1x: 2, a1y: 2, a2x: 3, a2y: 1 }],
    ['slices alone', 6, slices(HOSTNAME, 3), { a2x: 3, a2y: 3 }],
    ['a last slice that is short', 7, slices(HOSTNAME, 3), { a1x: 1, a2x: 3, a2y: 3 }],
    ['layers of slices', 8, { podsetSliceRequiredTopologyConstraints: [{ topology: 'rack', size: 4 }, { topology: HOSTNAME, size: 2 }] }, { a1x: 2, a1y: 2, a2x: 2, a2y: 2 }],
  ])('%s', (_, count, request, expected) => {
    expect(new Racks(NODES).add('q', pods(count, 1, request)).settle().placesOf('q')).toEqual(expected);
  });

  test('a leader is in the domain of its workers', () => {
    const request = { ...IN_RACK, podSetGroupName: 'all' };
    const racks = new Racks(NODES)
      .add('q', [pods(1, 1, request, 'leader'), pods(3, 1, request)])
      .settle();
    expect([racks.placesOf('q'), racks.placesOf('q', 1)]).toEqual([{ a1x: 1 }, { a1x: 1, a1y: 2 }]);
  });

  test('a small pod set does not take the only room of a large one', () => {
    const racks = new Racks({ a1x: 1, a1y: 1, a2x: 3 });
    racks.add('q', [pods(2, 1, { preferred: HOSTNAME }, 'small'), pods(1, 3, IN_RACK)]).settle();
    expect(racks.placesOf('q', 1)).toEqual({ a2x: 1 });
  });

  test("a rack's total is no room for a Pod that fits on none of its Nodes", () => {
    const racks = new Racks({ a1x: 3, a1y: 3, a2x: 4, a2y: 4 }, { levels: ['rack'] });
    expect(
      racks
        .add('q', pods(1, 4, IN_RACK))
        .settle()
        .placesOf('q'),
    ).toEqual({ a2: 1 });
  });

  test("a Node's Pods count though its hostname label is not its name", () => {
    const more = [node('a1x', 2, { labels: { [HOSTNAME]: 'host' } }), otherPod('other', 'a1x', 1)];
    const racks = new Racks({}, { more }).add('q1', pods(1, 1)).add('q2', pods(1, 1)).settle();
    expect([racks.placesOf('q1'), racks.placesOf('q2')]).toEqual([{ host: 1 }, undefined]);
  });

  test('cohort trees that share Nodes do not take the same room, even while an admission is in flight', () => {
    const queues = ['p', 'q'].map((name) => gpuQueue(name, { cohortName: name }));
    const racks = new Racks({ a1x: 2 }, { queues }).add('q', pods(2, 1));
    racks.inFlight = racks.plan();
    const writes = racks.add('p', pods(2, 1), URGENT).plan();
    for (const write of [...racks.inFlight, ...writes]) racks.land(write);
    expect(racks.settle().running()).toEqual(['q']);
  });

  test.each([
    ['another Pod ends', [otherPod('other', 'a1x', 1)], otherPod('other', 'a1x', 1, 'Succeeded')],
    ['a Node becomes ready', [node('a1x', 2, { ready: 'False' })], node('a1x', 2)],
    ['a Node is uncordoned', [node('a1x', 2, { unschedulable: true })], node('a1x', 2)],
    ['a Node joins', [node('a1x', 1)], node('a1y', 1)],
    [
      'its flavor tolerates a taint',
      [node('a1x', 2, { taints: [{ key: 'gpu', effect: 'NoSchedule' }] })],
      flavor('a', { topologyName: 'racks', tolerations: [{ key: 'gpu', operator: 'Exists' }] }),
    ],
  ])('a job waits until %s', (_, more, change) => {
    const racks = new Racks({ a1x: 2 }, { more }).add('q', pods(2, 1, IN_RACK));
    expect(racks.settle().running()).toEqual([]);
    racks.put(change);
    expect(racks.settle().running()).toEqual(['q']);
  });
});

describe('a job that does not fit', () => {
  test('is told what comes nearest, and who has the rest', () => {
    const racks = new Racks({ a1x: 8, a1y: 8, a2x: 8 }, { more: [otherPod('other', 'a1y', 1)] });
    racks
      .add('q1', pods(9, 1, IN_RACK))
      .add('q2', pods(3, 1, IN_RACK))
      .add('q3', pods(16, 1, IN_RACK));
    expect(racks.settle().messageOf('q3')).toContain(
      'needs 16 nvidia.com/gpu for 16 Pods in one rack; the best, a2, has 8 free, which is room for 8 Pods',
    );
    racks.add('q4', pods(8, 1, IN_RACK)).settle();
    expect(racks.messageOf('q3')).toContain(
      'the best, a1, has 3 free, which is room for 3 Pods, and the rest is held by Workload team/q1 (9), Workload team/q2 (3), other Pods (1)',
    );
  });

  test('is told if it never could, and then holds up nobody', () => {
    const queues = [gpuQueue('q', { queueingStrategy: 'StrictFIFO' })];
    const racks = new Racks(NODES, { queues }).add('q1', pods(7, 1, IN_RACK)).add('q2', pods(1, 1));
    expect(racks.settle().running()).toEqual(['q2']);
    expect(racks.messageOf('q1')).toMatch(/even.*the best, a2, has 6, which is room for 6 Pods/);
  });
});

describe('preemption', () => {
  const filled = (options = {}) => {
    const racks = new Racks({ a1x: 2, a1y: 2, a2x: 2, a2y: 2 }, options);
    for (const [name, priority] of Object.entries({ q1: 20, q2: 0, q3: 1, q4: 1 }))
      racks.add(name, pods(1, 2), { priority }).settle();
    return racks;
  };

  test('frees one rack, and spares a lower priority whose rack cannot be freed', () => {
    const racks = filled()
      .add('q', pods(2, 2, IN_RACK), URGENT)
      .schedule();
    expect(Object.keys(racks.victims())).toEqual(['q3', 'q4']);
    expect(racks.settle().placesOf('q')).toEqual({ a2x: 1, a2y: 1 });
  });

  test('evicts nobody if the job would still not fit', () => {
    const racks = filled();
    racks.put(otherPod('other', 'a2y', 1));
    expect(
      racks
        .add('q', pods(2, 2, IN_RACK), URGENT)
        .schedule()
        .victims(),
    ).toEqual({});
  });

  test('keeps the room that it frees from a smaller job', () => {
    const racks = filled()
      .add('q', pods(2, 2, IN_RACK), URGENT)
      .schedule()
      .finish('q3');
    expect(racks.add('q5', pods(1, 1)).schedule().running()).toEqual(['q1', 'q2']);
  });

  test("evicts a job that holds only a Node's last place for a Pod", () => {
    const queues = [gpuQueue('q', PREEMPTS)];
    queues[0][0].spec.resourceGroups[0].coveredResources.push('pods');
    queues[0][0].spec.resourceGroups[0].flavors[0].resources.push({
      name: 'pods',
      nominalQuota: 9,
    });
    const racks = new Racks({}, { queues, more: [node('a1x', 8, { pods: 1 })] });
    expect(
      racks
        .add('q1', pods(1, 0, IN_RACK))
        .settle()
        .running(),
    ).toEqual(['q1']);
    expect(
      racks
        .add('q2', pods(1, 8, IN_RACK), URGENT)
        .settle()
        .running(),
    ).toEqual(['q2']);
  });
});

describe('a failed Node', () => {
  test('is replaced in its rack, by a Node that is given only once', () => {
    const racks = new Racks({ a1w: 1, a1x: 1, a1y: 1, a1z: 1 });
    racks
      .add('q1', pods(2, 1, IN_RACK))
      .add('q2', pods(2, 1, IN_RACK))
      .settle();
    racks.put(node('a1v', 1), node('a2x', 1));
    racks.fail('a1w', 'a1y').schedule();
    expect(racks.placesOf('q1')).toEqual({ a1v: 1, a1x: 1 });
    expect(conditionOf(racks.get('q2'), 'Evicted')).toMatchObject({
      reason: 'NodeFailures',
      message: expect.stringMatching(/Node a1y.*its own, a1, has 0 free/),
    });
  });

  test('is replaced in the domain of its slice', () => {
    const racks = new Racks({ a1x: 1, a1y: 1, a2x: 1, a2y: 1 });
    racks.add('q', pods(4, 1, slices('rack', 2))).settle();
    racks.put(node('a1z', 1), node('a2z', 5));
    expect(racks.fail('a2x').schedule().placesOf('q')).toEqual({ a1x: 1, a1y: 1, a2y: 1, a2z: 1 });
  });
});

test('a preemptor that finds too few victims does not hold up a smaller one', () => {
  const racks = new Racks({ a1x: 2, a1y: 2 })
    .add('q-kept', pods(1, 2, IN_RACK), { priority: 20 })
    .add('q-low', pods(1, 2, IN_RACK))
    .settle();
  racks.add('q-large', pods(4, 1, IN_RACK), URGENT).add('q-small', pods(2, 1, IN_RACK), URGENT);
  expect(racks.settle().running()).toEqual(['q-kept', 'q-small']);
});

test('a job whose check selects none of its Nodes is evicted with a backoff, so it does not loop', () => {
  const racks = new Racks({ a1x: 1 }).add('q', pods(1, 1, IN_RACK)).settle();
  const podSetUpdates = [{ name: 'main', nodeSelector: { zone: 'none' } }];
  racks.setConditions('q', [], {
    admissionChecks: [{ name: 'check', state: 'Ready', podSetUpdates }],
    unhealthyNodes: [{ name: 'a1x' }],
  });
  const evicted = racks.schedule().get('q');
  expect(conditionOf(evicted, 'Evicted').reason).toBe('NodeFailures');
  expect(Date.parse(evicted.status.requeueState.requeueAt)).toBeGreaterThan(racks.now);
});
