import { expect, test } from '@jest/globals';
import { objectOf } from '../jobs.fixture.js';
import { decide, pod, podWrites, started, stored, withRecord } from './decisions.fixture.js';

const VOLCANO = { 'gang-scheduler-name': ['volcano'] };
const object = withRecord(started(objectOf('JAXJob', { Worker: 2 })), { launched: { Worker: 2 } });
const group = {
  kind: 'PodGroup',
  metadata: { name: 'j', namespace: 'ns', ownerReferences: [{ uid: 'job-uid' }] },
  status: { phase: 'Pending' },
};
function settle(pods) {
  const first = decide(object, [group, ...pods], 100, VOLCANO);
  return decide(stored(object, first), [group, ...pods], 100, VOLCANO);
}

test('a lost Pod is replaced although Volcano has put its group back to Pending', () => {
  expect(podWrites(settle([pod(object, 'worker-0')]))).toEqual(['create j-worker-1']);
});

test('a job with no live Pod waits for its group to be admitted', () => {
  const decision = settle([]);
  expect([decision.outcome.reason, podWrites(decision)]).toEqual(['PodGroupPending', []]);
});

test('a replacement that Volcano does not place is a wait of its own, as the others hold Nodes', () => {
  const unplaced = pod(object, 'worker-1', { status: { phase: 'Pending' } });
  delete unplaced.spec.nodeName;
  expect(settle([pod(object, 'worker-0'), unplaced]).outcome.reason).toBe(
    'PodGroupPartlyScheduled',
  );
});
