import { expect, test } from '@jest/globals';
import { resultOfAny } from '@headway-k8s/inspect';
import { isJob } from './job-kinds.js';

test.each([
  ['kubeflow.org/v1', 'MPIJob', true],
  ['kubeflow.org/v2beta1', 'MPIJob', true],
  ['batch.volcano.sh/v1alpha1', 'Job', false],
  ['ray.io/v1', 'RayCluster', false],
])('a %s %s is followed to its failure: %s', (apiVersion, kind, isFollowed) => {
  const object = { apiVersion, kind, status: { conditions: [{ type: 'Failed', status: 'True' }] } };
  expect(isJob({ object })).toBe(isFollowed);
  expect(resultOfAny(object)?.succeeded).toBe(isFollowed ? false : undefined);
});
