import { expect, test } from '@jest/globals';
import { viewOf } from '@headway-k8s/core/internal';
import { at } from '../jobset.fixture.js';
import { leadersDomain } from './leader.js';

const node = (name, labels) => ({ kind: 'Node', metadata: { name, labels } });
const view = viewOf([node('n1', { rack: 'r1' }), node('n2', { rack: 'r2' }), node('bare')]);
const pod = (nodeName, { phase = 'Running', index = '0', deletionTimestamp } = {}) => ({
  metadata: {
    name: 'p',
    deletionTimestamp,
    annotations: { 'batch.kubernetes.io/job-completion-index': index },
  },
  spec: { nodeName },
  status: { phase },
});

test.each([
  ['a bound leader', [pod('n2', { index: '1' }), pod('n1')], 'r1'],
  ['a failed leader beside its replacement', [pod('n1', { phase: 'Failed' }), pod('n2')], 'r2'],
  [
    'a terminating leader beside its replacement',
    [pod('n1', { deletionTimestamp: at(0) }), pod('n2')],
    'r2',
  ],
  ['a leader that has succeeded', [pod('n1', { phase: 'Succeeded' })], 'r1'],
])('followers go with %s', (_, pods, value) => {
  expect(leadersDomain(view, pods, 'rack')).toEqual({ value });
});

test.each([
  [[pod('n1', { deletionTimestamp: at(0) })], 'no leader'],
  [[pod('n1', { phase: 'Failed' })], 'no leader'],
  [[pod('n1'), pod('n2')], '2 leader Pods'],
  [[pod(undefined)], 'not scheduled'],
  [[pod('n3')], 'which is gone'],
  [[pod('bare')], 'no label rack'],
])('followers wait in case %#', (pods, problem) => {
  expect(leadersDomain(view, pods, 'rack')).toEqual({ problem: expect.stringContaining(problem) });
});
