import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { errorsOf } from '../admission.js';
import { FRAMEWORKS } from '../frameworks/all.js';
import { frameworkOf, objectOf, settingsWith } from '../jobs.fixture.js';
import { podManifest, serviceManifest } from '../replicas/manifests.js';
import { readJob } from './read.js';

const fieldsOf = (object) =>
  errorsOf(frameworkOf(object.kind), object).map(({ field }) =>
    field.replace(/^spec\.(\w+ReplicaSpecs\.)?/, ''),
  );

test.each([
  ['PyTorchJob', { Master: 1 }, {}, []],
  ['PyTorchJob', {}, {}, ['Worker']],
  ['PyTorchJob', { master: 1 }, {}, ['master']],
  ['PyTorchJob', { Master: 1, Worker: 0 }, {}, ['Worker.replicas']],
  ['PyTorchJob', { Master: 1 }, { elasticPolicy: {} }, ['elasticPolicy']],
  [
    'PyTorchJob',
    { Worker: 1 },
    { elasticPolicy: { minReplicas: 3, maxReplicas: 2 } },
    ['elasticPolicy.minReplicas'],
  ],
  [
    'PyTorchJob',
    { Worker: 1 },
    { nprocPerNode: '2', elasticPolicy: { nProcPerNode: 2 } },
    ['elasticPolicy.nProcPerNode'],
  ],
  ['PyTorchJob', { Worker: { restartPolicy: 'Sometimes' } }, {}, ['Worker.restartPolicy']],
  ['PyTorchJob', { Worker: -1 }, {}, ['Worker.replicas']],
  ['TFJob', { worker: 1, Ps: 0 }, {}, []],
  ['TFJob', { worker: 1, Worker: 1 }, {}, ['Worker']],
  ['TFJob', { Chief: 2 }, {}, ['Chief.replicas']],
  ['TFJob', { Worker: 1 }, { successPolicy: 'Some' }, ['successPolicy']],
  ['XGBoostJob', { Worker: 1 }, {}, ['Master']],
  ['MPIJob', { Launcher: 2 }, {}, ['Launcher.replicas']],
  ['MPIJob', { Launcher: 1, Worker: 1 }, { mainContainer: "x'; reboot" }, ['mainContainer']],
  [
    'PaddleJob',
    { Worker: 1 },
    { elasticPolicy: { minReplicas: 2, metrics: [{}] } },
    ['Worker.replicas', 'elasticPolicy.metrics'],
  ],
  ['MXJob', { Worker: 1 }, {}, ['jobMode']],
  ['MXJob', { Worker: 1 }, { jobMode: 'MXTune' }, ['Tuner']],
  ['JAXJob', { Worker: 1 }, { runPolicy: { cleanPodPolicy: 'all' } }, ['runPolicy.cleanPodPolicy']],
])('%s %j %j is wrong in %j', (kind, types, spec, fields) => {
  expect(fieldsOf(objectOf(kind, types, spec))).toEqual(fields);
});

test.each([
  ['JAXJob', 'a'.repeat(54), { Worker: 10 }, {}, true],
  ['JAXJob', 'a'.repeat(54), { Worker: 11 }, {}, false],
  ['PyTorchJob', 'a'.repeat(54), { Worker: 1 }, { elasticPolicy: { maxReplicas: 11 } }, false],
  ['JAXJob', '1st', { Worker: 1 }, {}, false],
  ['JAXJob', 'a.b', { Worker: 1 }, {}, false],
  ['MPIJob', '1st', { Launcher: 1 }, {}, true],
])('a %s named %s with %j %j is valid: %s', (kind, name, types, spec, isValid) => {
  const object = objectOf(kind, types, spec);
  expect(fieldsOf({ ...object, metadata: { name } })).toEqual(isValid ? [] : ['metadata.name']);
});

function paths(value, path = []) {
  const inner = typeof value === 'object' && value !== null ? Object.entries(value) : [];
  return inner.flatMap(([key, item]) => [[...path, key], ...paths(item, [...path, key])]);
}

test.each(FRAMEWORKS.map((framework) => [framework.kind.kind, framework]))(
  'junk anywhere in a %s is refused or used, and never throws',
  (kind, framework) => {
    const main = {
      command: ['c'],
      env: [{ name: 'A' }],
      ports: [{ containerPort: 1 }],
      volumeMounts: [{ name: 'v' }],
      resources: { limits: { gpu: 1 } },
    };
    const types = Object.fromEntries(
      framework.types.filter((type) => type !== 'Chief').map((type) => [type, main]),
    );
    const valid = JSON.parse(
      JSON.stringify(objectOf(kind, types, { jobMode: 'MXTrain', runPolicy: { backoffLimit: 1 } })),
    );
    expect(errorsOf(framework, valid)).toEqual([]);
    const junk = fc.constantFrom(null, 7, -1, 'text', '', true, [], [null], [7], {}, { a: null });
    const property = fc.property(fc.constantFrom(...paths(valid.spec)), junk, (path, value) => {
      const object = JSON.parse(JSON.stringify(valid));
      path.slice(0, -1).reduce((at, key) => at[key], object.spec)[path.at(-1)] = value;
      expect(errorsOf(framework, object).filter(({ field }) => !field.startsWith('spec'))).toEqual(
        [],
      );
      const { job } = readJob(framework, object);
      for (const group of job?.groups ?? []) {
        for (const build of [podManifest, serviceManifest])
          build({ framework, job, settings: settingsWith() }, { group, index: 0 });
      }
    });
    fc.assert(property, { seed: 1, numRuns: 200 });
  },
);
