import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { objectOf } from '../jobs.fixture.js';
import { TRAINING_RECORD } from '@headway-k8s/jobs';
import { recordOf } from '../replicas/record.js';
import { decide, pod, started } from './decisions.fixture.js';

// prettier-ignore
test.each([
  ['PyTorchJob', { Master: 1, Worker: 1 }, {}, { 'worker-0': [0, 1] }, 'Running'],
  ['PyTorchJob', { Worker: 2 }, {}, { 'worker-0': [0, 1] }, 'Running'],
  ['PyTorchJob', { Worker: 2 }, {}, { 'worker-0': [0, 1], 'worker-1': [0, 1] }, 'Succeeded'],
  ['TFJob', { Worker: 2 }, {}, { 'worker-1': [0, 1] }, 'Running'],
  ['TFJob', { Worker: 2 }, {}, { 'worker-0': [0, 1] }, 'Succeeded'],
  ['TFJob', { Worker: 2 }, { successPolicy: 'AllWorkers' }, { 'worker-0': [0, 1] }, 'Running'],
  ['TFJob', { Chief: 1, Worker: 1 }, {}, { 'worker-0': [0, 1] }, 'Running'],
  ['TFJob', { Chief: 1, Worker: 1 }, { enableDynamicWorker: true }, { 'worker-0': [1, 1] }, 'Running'],
  ['TFJob', { Chief: 1, PS: 1 }, { enableDynamicWorker: true }, { 'ps-0': [1, 1] }, 'Failed'],
  ['PaddleJob', { Master: 2 }, {}, { 'master-0': [0, 1] }, 'Running'],
  ['MXJob', { Worker: 1 }, { jobMode: 'MXTrain' }, { 'worker-0': [0, 1] }, 'Succeeded'],
  ['JAXJob', { Worker: { restartPolicy: 'ExitCode' } }, {}, { 'worker-0': [127, 1] }, 'Failed'],
  ['JAXJob', { Worker: { restartPolicy: 'ExitCode' } }, {}, { 'worker-0': [128, 1] }, 'Restarting'],
  // What came first stands, however late the operator looks.
  ['XGBoostJob', { Master: 1, Worker: 1 }, {}, { 'master-0': [0, 1], 'worker-0': [1, 2] }, 'Succeeded'],
  ['XGBoostJob', { Master: 1, Worker: 1 }, {}, { 'master-0': [0, 2], 'worker-0': [1, 1] }, 'Failed'],
  ['XGBoostJob', { Master: 1, Worker: 1 }, {}, { 'master-0': [0, 1], 'worker-0': [1, 1] }, 'Failed'],
  ['JAXJob', { Worker: 1 }, { runPolicy: { activeDeadlineSeconds: 10 } }, { 'worker-0': [0, 9] }, 'Succeeded'],
  ['JAXJob', { Worker: 1 }, { runPolicy: { activeDeadlineSeconds: 10 } }, { 'worker-0': [0, 11] }, 'Failed'],
  ['JAXJob', { Worker: 1 }, { runPolicy: { suspend: true } }, { 'worker-0': [0, 1] }, 'Succeeded'],
])('%s %j %j whose Pods ended %j is %s', (kind, types, spec, endings, expected) => {
  const object = started(objectOf(kind, types, spec));
  const suffixes = Object.entries(types).flatMap(([type, count]) =>
    Array.from({ length: typeof count === 'number' ? count : 1 }, (_, index) => `${type.toLowerCase()}-${index}`),
  );
  expect(decide(object, suffixes.map((suffix) => pod(object, suffix, { ends: endings[suffix] }))).state.type).toBe(expected);
});

test.each([
  ['exits 0 as it is deleted', { ends: [0, 5], deleting: 6 }],
  ['is killed as it is deleted', { ends: [143, 5], deleting: 6 }],
  [
    'is failed with its Node',
    {
      ends: [137, 5],
      status: {
        conditions: [{ type: 'DisruptionTarget', status: 'True', reason: 'DeletionByPodGC' }],
      },
    },
  ],
])('a Pod that %s does not end the job', (_name, options) => {
  const object = started(objectOf('JAXJob', { Worker: 1 }));
  expect(['Succeeded', 'Failed']).not.toContain(
    decide(object, [pod(object, 'worker-0', options)]).state.type,
  );
});

test.each([
  [0, 0, 'Running'],
  [0, 1, 'Failed'],
  [2, 1, 'Running'],
  [2, 2, 'Failed'],
])(
  'with a backoff limit of %i and %i restarts, a job is %s',
  (backoffLimit, restartCount, expected) => {
    const object = started(objectOf('PyTorchJob', { Master: 1 }, { runPolicy: { backoffLimit } }));
    expect(decide(object, [pod(object, 'master-0', { restartCount })]).state.type).toBe(expected);
  },
);

test('thousands of Pods lost at once are counted in parts that fit in an annotation', () => {
  const object = objectOf('JAXJob', { Worker: 20_000 });
  const record = { ...recordOf(object), launched: { Worker: 20_000 } };
  object.metadata.annotations = { [TRAINING_RECORD]: JSON.stringify(record) };
  const [{ patch }] = decide(object, []).writes;
  const stored = patch.metadata.annotations[TRAINING_RECORD];
  expect(stored.length).toBeLessThan(100_000);
  expect(JSON.parse(stored).failures).toBe(Object.keys(JSON.parse(stored).replacing).length);
});

test('a record whose time no date can hold is not believed', () => {
  const object = objectOf('JAXJob', { Worker: 1 });
  const record = { ...recordOf(object), lastRoundAt: 2 ** 53 };
  object.metadata.annotations = { [TRAINING_RECORD]: JSON.stringify(record) };
  expect(recordOf(object).lastRoundAt).toBe(0);
});

test("an MPIJob's RoleBinding follows its Role, which the API server looks up to allow it", () => {
  const { writes } = decide(objectOf('MPIJob', { Launcher: 1 }), []);
  expect(writes.map(({ kind }) => kind.kind)).toEqual(['ConfigMap', 'ServiceAccount', 'Role']);
});

test('a negative TTL, which makes a job invalid, does not delete the evidence', () => {
  const object = objectOf('JAXJob', { Worker: 1 }, { runPolicy: { ttlSecondsAfterFinished: -1 } });
  const { status, state } = decide(object, []);
  expect([state.type, decide({ ...object, status }, []).writes]).toEqual(['Failed', []]);
});

test('a job that ends as a queue suspends it still goes at its TTL', () => {
  const runPolicy = { suspend: true, ttlSecondsAfterFinished: 0 };
  const object = started(objectOf('JAXJob', { Worker: 1 }, { runPolicy }));
  const { status } = decide(object, [pod(object, 'worker-0', { ends: [0, 1] })]);
  expect(decide({ ...object, status }, []).writes).toMatchObject([
    { verb: 'delete', kind: { kind: 'JAXJob' } },
  ]);
});

describe('the record', () => {
  const object = objectOf('JAXJob', { Worker: 1 });
  const annotated = (text) => ({
    ...object,
    metadata: { ...object.metadata, annotations: { [TRAINING_RECORD]: text } },
  });
  const stored =
    '{"version":1,"uid":"job-uid","failures":2,"rounds":1,"lastRoundAt":5,"launched":{"Worker":1},"succeeded":{"Worker":[[0,0]]},"replacing":{},"restarts":0}';

  test('opens whole in its first format', () => {
    expect(recordOf(annotated(stored))).toEqual(JSON.parse(stored));
  });

  test.each([stored.replace('job-uid', 'another'), '{', 'null', '{"version":1}'])(
    'is not believed as %s',
    (text) => {
      expect(recordOf(annotated(text))).toMatchObject({ failures: 0, succeeded: {} });
    },
  );
});

test('whatever writes are lost, and whenever Pods fail or go, no failure is counted twice or replaced uncounted', () => {
  const step = fc.record({
    does: fc.constantFrom('decide', 'decide', 'decide', 'fail', 'delete', 'vanish'),
    index: fc.nat(2),
    lands: fc.array(fc.boolean(), { minLength: 8, maxLength: 8 }),
  });
  const property = fc.property(fc.array(step, { maxLength: 40, size: 'max' }), (steps) => {
    let object = objectOf('JAXJob', { Worker: { replicas: 3, restartPolicy: 'ExitCode' } });
    const pods = new Map();
    const harmed = new Set();
    let made = 0;
    let seconds = 0;
    const context = (lands = []) => {
      const { writes, status } = decide(object, [...pods.values()], (seconds += 61));
      object = { ...object, status };
      for (const [index, write] of writes.filter(({ kind }) => kind.kind !== 'Service').entries()) {
        if (lands[index] === false) continue;
        const suffix = (write.manifest ?? write.target).metadata.name.slice(2);
        if (write.verb === 'patch')
          object = { ...object, metadata: { ...object.metadata, ...write.patch.metadata } };
        if (write.verb === 'delete') pods.delete(suffix);
        if (write.verb === 'create') pods.set(suffix, pod(object, suffix, { uid: String(++made) }));
      }
    };
    const settle = () => Array.from({ length: 5 }, () => context());
    settle();
    for (const { does, index, lands } of steps) {
      const suffix = `worker-${index}`;
      const { uid } = pods.get(suffix)?.metadata ?? {};
      // A successor that comes and goes between two looks is the one loss that cannot be seen.
      const isUnseen =
        uid && recordOf(object).replacing[`j-${suffix}`] !== undefined && !harmed.has(uid);
      if (does === 'decide') context(lands);
      else if (uid && !isUnseen) {
        harmed.add(uid);
        if (does === 'vanish') pods.delete(suffix);
        else
          pods.set(
            suffix,
            pod(object, suffix, { uid, ends: [137, 0], deleting: does === 'delete' && 1 }),
          );
      }
      expect(recordOf(object).failures).toBeLessThanOrEqual(harmed.size);
    }
    settle();
    expect([recordOf(object).failures, made]).toEqual([harmed.size, harmed.size + 3]);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});
