import { expect, test } from '@jest/globals';
import { neededOperators } from './needed-operators.js';

const entry = (apiVersion, labels) => ({ object: { apiVersion, metadata: { labels } } });
const queued = { 'kueue.x-k8s.io/queue-name': 'team' };

test.each([
  [[], [entry('v1'), entry('batch/v1', { team: 'a' })]],
  [['jobset'], [entry('v1'), entry('jobset.x-k8s.io/v1alpha2')]],
  [['training'], [entry('kubeflow.org/v1')]],
  [['queue'], [entry('kueue.x-k8s.io/v1beta2')]],
  [['queue'], [entry('batch/v1', queued)]],
  [['jobset', 'queue'], [entry('jobset.x-k8s.io/v1alpha2', queued)]],
])('%j are needed for %j', (operators, entries) => {
  expect(neededOperators(entries)).toEqual(operators);
});
