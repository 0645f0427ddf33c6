import { expect, test } from '@jest/globals';
import { manifestContextOf } from '../jobs.fixture.js';
import { podManifest } from './manifests.js';

test.each([
  ['PyTorchJob', 'PYTHONUNBUFFERED', {}, ['own']],
  ['XGBoostJob', 'PYTHONUNBUFFERED', {}, ['own']],
  ['JAXJob', 'PYTHONUNBUFFERED', {}, ['own']],
  ['PaddleJob', 'PYTHONUNBUFFERED', {}, ['own']],
  ['PyTorchJob', 'PET_NPROC_PER_NODE', {}, ['own']],
  ['PyTorchJob', 'PET_NPROC_PER_NODE', { nprocPerNode: '2' }, ['own', '2']],
])('a %s that sets %s, with %j, has the values %j', (kind, name, spec, values) => {
  const context = manifestContextOf(kind, { Worker: { env: [{ name, value: 'own' }] } }, spec);
  const pod = podManifest(context, { group: context.job.group('Worker'), index: 0 });
  const found = pod.spec.containers[0].env.filter((variable) => variable.name === name);
  expect(found.map(({ value }) => value)).toEqual(values);
});
