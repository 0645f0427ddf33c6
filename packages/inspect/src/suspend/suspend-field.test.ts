import { expect, test } from '@jest/globals';
import { suspensionPatch, whyUnsuspendable } from './suspend-field.js';

test.each([
  ['batch/v1', 'Job', {}, { suspend: true }],
  ['ray.io/v1', 'RayCronJob', {}, { suspend: true }],
  ['kubeflow.org/v1', 'MXJob', {}, { runPolicy: { suspend: true } }],
  [
    'kubeflow.org/v2beta1',
    'MPIJob',
    { runPolicy: { suspend: false } },
    { runPolicy: { suspend: true } },
  ],
  ['batch/v1', 'CronJob', { suspend: false }, { suspend: true }],
  ['example.com/v1', 'Job', {}, undefined],
  ['example.com/v1', 'Sweep', { suspend: 'never' }, undefined],
  ['v1', 'ConfigMap', undefined, undefined],
])('%s %s with %j is suspended by %j', (apiVersion, kind, spec, patch) => {
  expect(suspensionPatch({ apiVersion, kind, spec }, true)).toEqual(patch);
});

test.each([
  [{ shutdownAfterJobFinishes: true }, undefined],
  [{}, expect.stringContaining('spec.shutdownAfterJobFinishes')],
  [
    { shutdownAfterJobFinishes: true, clusterSelector: { 'ray.io/cluster': 'shared' } },
    expect.stringContaining('spec.clusterSelector'),
  ],
])('a RayJob with %j', (spec, why) => {
  expect(whyUnsuspendable({ apiVersion: 'ray.io/v1', kind: 'RayJob', spec })).toEqual(why);
});
