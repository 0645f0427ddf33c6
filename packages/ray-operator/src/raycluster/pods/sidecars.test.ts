import { expect, test } from '@jest/globals';
import { clusterWith } from '../../cluster.fixture.js';
import { childrenOf, decide, withChildren } from '../decisions.fixture.js';

const RUNS = { running: { startedAt: '2029-12-31T00:00:00Z' } };
const ENDED = {
  terminated: {
    exitCode: 137,
    startedAt: '2029-12-31T00:00:00Z',
    finishedAt: '2029-12-31T01:00:00Z',
  },
};
const pod = { restartPolicy: 'Never' };

function injected(type, states) {
  const cluster = clusterWith({ head: { pod }, worker: { pod } });
  const objects = withChildren([cluster]);
  const target = objects.find(
    ({ metadata }) => metadata.labels['ray.io/node-type'] === type && metadata.generateName,
  );
  target.spec.containers.unshift({ name: 'proxy' });
  const containerStatuses = Object.entries(states).map(([name, state]) => ({
    name,
    state,
    restartCount: 0,
  }));
  target.status = { phase: 'Running', containerStatuses };
  const deleted = () =>
    decide(cluster, objects).writes.flatMap(({ verb, target }) =>
      verb === 'delete' ? [target] : [],
    );
  return { cluster, target, objects, deleted };
}

test.each(['head', 'worker'])(
  'a %s is replaced for the end of Ray, and not of a sidecar before it',
  (type) => {
    const { target, deleted } = injected(type, { proxy: RUNS, ray: ENDED });
    expect(deleted()).toEqual([target]);
    expect(injected(type, { proxy: ENDED, ray: RUNS }).deleted()).toEqual([]);
  },
);

test("in a Pod that no operator made, Ray's container has the name in the template", () => {
  const { target, deleted } = injected('worker', { proxy: RUNS, ray: ENDED });
  delete target.spec.containers[1].env;
  expect(deleted()).toEqual([target]);
});

test("an edit to the template's containers does not change which one is Ray in an old Pod", () => {
  const { cluster, deleted } = injected('worker', { proxy: ENDED, ray: RUNS });
  cluster.spec.workerGroupSpecs[0].template.spec.containers[0].name = 'proxy';
  expect(deleted()).toEqual([]);
});

test("a Pod's default container is Ray's, unless its template names another", () => {
  const key = 'kubectl.kubernetes.io/default-container';
  const cluster = clusterWith({ worker: { metadata: { annotations: { [key]: 'own' } } } });
  const pods = childrenOf(cluster, withChildren([cluster]), 'Pod');
  expect(pods.map(({ metadata }) => metadata.annotations[key])).toEqual(['ray', 'own']);
});

test("a head's termination message is not copied to its cluster's status", () => {
  const terminated = { ...ENDED.terminated, reason: 'Error', message: 'a token' };
  const { cluster, target, objects } = injected('head', { ray: { terminated } });
  target.status.conditions = [{ type: 'Ready', status: 'False', reason: 'ContainersNotReady' }];
  const { status } = decide(cluster, objects);
  expect(status.conditions).toContainEqual(
    expect.objectContaining({ type: 'HeadPodReady', reason: 'Error' }),
  );
  expect(JSON.stringify(status)).not.toContain('a token');
});
