import { describe, expect, test } from '@jest/globals';
import { objectOf } from '../jobs.fixture.js';
import { recordOf } from '../replicas/record.js';
import { at, decide, pod, podWrites, started, stored, withRecord } from './decisions.fixture.js';

const running = (kind, types, spec, launched = types) =>
  withRecord(started(objectOf(kind, types, spec)), { launched });
const workers = (object, count, options = {}) =>
  Array.from({ length: count }, (_, index) => pod(object, `worker-${index}`, options[index]));

test('a resume is stored before any Pod is made, or that Pod would pass for an old one', () => {
  const conditions = [{ type: 'Suspended', status: 'True', reason: 'JAXJobSuspended' }];
  const object = { ...objectOf('JAXJob', { Worker: 1 }), status: { conditions } };
  const first = decide(object, []);
  expect([first.state.reason, podWrites(first)]).toEqual(['JAXJobResumed', []]);
  expect(podWrites(decide(stored(object, first), []))).toEqual(['create j-worker-0']);
});

test('a scale-down is stored before its Pods are deleted, or a scale-up would count them as lost', () => {
  const object = running('JAXJob', { Worker: 1 }, {}, { Worker: 2 });
  const first = decide(object, workers(object, 2));
  expect(podWrites(first)).toEqual([]);
  expect(podWrites(decide(stored(object, first), workers(object, 2)))).toEqual([
    'delete j-worker-1',
  ]);
});

test.each([
  ['takes its master away', { Worker: 1 }],
  ['adds a second master', { Master: 2, Worker: 1 }],
])('an invalid edit that %s changes no Pod, and nothing is forgotten', (_edit, types) => {
  const object = running('XGBoostJob', types, {}, { Master: 1, Worker: 1 });
  const { outcome, writes } = decide(object, [pod(object, 'master-0'), pod(object, 'worker-0')]);
  expect([outcome.reason, writes]).toEqual(['InvalidSpec', []]);
});

test('a job may be scaled below its minAvailable', () => {
  const spec = {
    elasticPolicy: { minReplicas: 1, maxReplicas: 2 },
    runPolicy: { schedulingPolicy: { minAvailable: 2 } },
  };
  const object = running('PyTorchJob', { Worker: 1 }, spec);
  expect(decide(object, workers(object, 1)).outcome.state).toBe('progressing');
});

test('replacements slow down even while another Pod is stuck terminating', () => {
  const types = { Worker: { replicas: 2, restartPolicy: 'ExitCode' } };
  let object = running('JAXJob', types, {}, { Worker: 2 });
  const stuck = pod(object, 'worker-0', { deleting: 1 });
  let crashing = undefined;
  let made = 0;
  for (let seconds = 100; seconds < 130; seconds += 0.25) {
    const decision = decide(object, [stuck, crashing ?? []].flat(), seconds);
    object = stored(object, decision);
    if (podWrites(decision).includes('delete j-worker-1')) crashing = undefined;
    if (podWrites(decision).includes('create j-worker-1'))
      crashing = pod(object, 'worker-1', {
        uid: String(++made),
        made: Math.floor(seconds),
        ends: [137, seconds],
      });
  }
  expect(made).toBeGreaterThan(3);
  expect(made).toBeLessThan(9);
});

test.each([
  ['Never', 'Failed'],
  ['OnFailure', 'Restarting'],
])(
  'under %s, a job whose Pod exits 0 because its Node shuts down is %s',
  (restartPolicy, expected) => {
    const object = started(objectOf('JAXJob', { Worker: { restartPolicy } }));
    const conditions = [
      {
        type: 'DisruptionTarget',
        status: 'True',
        reason: 'TerminationByKubelet',
        message: 'node shutdown',
      },
    ];
    const { state } = decide(
      object,
      workers(object, 1, [{ ends: [0, 6], status: { conditions } }]),
    );
    expect(state).toMatchObject({
      type: expected,
      message: expect.stringContaining('node shutdown'),
    });
  },
);

describe('container restarts', () => {
  const total = (object) => recordOf(object).failures + recordOf(object).restarts;
  const settle = (object, pods) =>
    [1, 2, 3].reduce((job) => stored(job, decide(job, pods)), object);
  const fresh = running('PyTorchJob', { Worker: 2 });
  const pods = workers(fresh, 2, { 1: { restartCount: 2 } });
  const terminating = workers(fresh, 2, [{ deleting: 200 }, { restartCount: 2, deleting: 200 }]);
  const object = settle(fresh, pods);

  test('still count when their Pod vanishes', () => {
    expect([total(object), total(settle(object, [pods[0]]))]).toEqual([2, 3]);
  });

  test('count once across a scale-down and back', () => {
    const smaller = { ...object, spec: objectOf('PyTorchJob', { Worker: 1 }).spec };
    const scaled = settle(smaller, pods);
    const back = (job, second) => total(settle({ ...job, spec: object.spec }, [pods[0], second]));
    expect([total(scaled), back(scaled, pods[1]), back(scaled, terminating[1])]).toEqual([2, 2, 2]);
  });

  test('count once across a suspension', () => {
    const suspended = settle(
      { ...object, spec: { ...object.spec, runPolicy: { suspend: true } } },
      pods,
    );
    const resumed = settle({ ...suspended, spec: object.spec }, terminating);
    expect([suspended, resumed, settle(resumed, [])].map(total)).toEqual([2, 2, 2]);
  });

  test('are no failure when Always runs a succeeded replica again', () => {
    const job = running('JAXJob', { Worker: 2 }, { runPolicy: { backoffLimit: 1 } });
    const [done, busy] = workers(job, 2, [{ restartCount: 1 }]);
    done.spec.restartPolicy = 'Always';
    done.status.containerStatuses[0].lastState = { terminated: { exitCode: 0, finishedAt: at(5) } };
    expect(decide(job, [done, busy]).state.type).toBe('Running');
  });
});

test("Volcano's queue is the default one unless the job names another", () => {
  const [{ manifest }] = decide(objectOf('JAXJob', { Worker: 1 }), [], 0, {
    'gang-scheduler-name': ['volcano'],
  }).writes;
  expect(manifest.spec.queue).toBe('default');
});

test('the deprecated nProcPerNode draws a Warning', () => {
  const { announce } = decide(
    objectOf('PyTorchJob', { Worker: 1 }, { elasticPolicy: { nProcPerNode: 2 } }),
    [],
  );
  expect(announce).toContainEqual(
    expect.objectContaining({
      type: 'Warning',
      message: expect.stringContaining('spec.nprocPerNode'),
    }),
  );
});

test.each([
  ['MPIJob', { Launcher: 1 }, 'launcher', ['MPIJobRunning']],
  ['JAXJob', { Worker: 1 }, 'worker-0', []],
])('a %s %j whose %s runs has the Events %j', (kind, types, suffix, reasons) => {
  const object = objectOf(kind, types);
  expect(
    decide(object, [pod(object, suffix)]).announce.flatMap(({ reason }) => reason ?? []),
  ).toEqual(reasons);
});

test('a suspended job whose spec cannot be read still tells its queue that nothing is active', () => {
  const object = objectOf('JAXJob', { Helper: 1 }, { runPolicy: { suspend: true } });
  const status = { startTime: at(0), replicaStatuses: { Worker: { active: 1 } } };
  const active = (pods) => decide({ ...object, status }, pods).status.replicaStatuses.Worker.active;
  expect([active(workers(object, 1)), active([])]).toEqual([1, undefined]);
});
