import { expect, test } from '@jest/globals';
import { patchOf } from '../train-job.fixture.js';
import { changeErrors } from './changes.js';

const fieldsOf = (before, after) =>
  changeErrors({ spec: after }, { spec: before }).map(({ field }) => field);
const limited = (limits) => ({ trainer: { resourcesPerNode: { limits } } });
const patched = (pod) => ({ runtimePatches: [patchOf(pod)] });
const mounting = (more) => ({
  containers: [{ name: 'node', volumeMounts: [{ name: 'a', mountPath: '/a', ...more }] }],
});
const escalating = (securityContext) =>
  patched({ containers: [{ name: 'node', securityContext }] });

test.each([
  [limited({ cpu: 0.5, 'nvidia.com/gpu': 1 }), limited({ cpu: '500m', 'nvidia.com/gpu': '1' })],
  [
    { trainer: { args: [], env: [{ name: 'A', value: '' }] } },
    { trainer: { env: [{ name: 'A' }] } },
  ],
  [patched(mounting({ readOnly: false })), patched(mounting())],
  [patched({ nodeSelector: {} }), patched({})],
])("a running job takes Go's spelling of %j", (before, after) => {
  expect(fieldsOf(before, after)).toEqual([]);
});

test.each([
  [limited({ cpu: 1 }), limited({ cpu: '1001m' }), 'spec.trainer'],
  [{}, { initializer: { model: { storageUri: 's3://a' } } }, 'spec.initializer'],
  [patched(mounting({ readOnly: true })), patched(mounting()), 'spec.runtimePatches'],
  [patched({}), patched({ nodeSelector: { gpu: '' } }), 'spec.runtimePatches'],
  [escalating({}), escalating({ allowPrivilegeEscalation: false }), 'spec.runtimePatches'],
])('a running job may not go from %j to %j', (before, after, field) => {
  expect(fieldsOf(before, after)).toEqual([field]);
});
