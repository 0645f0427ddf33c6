import { expect, test } from '@jest/globals';
import { DEFAULT_CONTAINER } from '@headway-k8s/core';
import { declaredContainersOf, mainContainersOf } from '../batch/main-containers.js';
import { batchJobKind } from '../kinds/job.js';
import { isChosenFromTemplates } from './containers.js';

const GPU = { resources: { limits: { 'nvidia.com/gpu': '1' } } };
const template = (containers, main) => ({
  metadata: { annotations: { [DEFAULT_CONTAINER]: main } },
  spec: { containers },
});

test.each([
  ['the only one', template([{ name: 'a' }]), ['a']],
  ['the default one', template([{ name: 'a', ...GPU }, { name: 'b' }], 'b'), ['b']],
  ['the one with GPUs', template([{ name: 'a' }, { name: 'b', ...GPU }], 'absent'), ['b']],
  ['all, if nothing tells them apart', template([{ name: 'a' }, { name: 'b' }]), ['a', 'b']],
  ['none of a malformed list', template('text'), []],
])('the main containers are %s', (_, given, names) =>
  expect(mainContainersOf(given)).toEqual(names),
);

test.each([
  [mainContainersOf, ['proxy', 'logs', 'train'], ['train']],
  [declaredContainersOf, ['proxy', 'logs', 'train'], ['logs', 'train']],
  [mainContainersOf, ['proxy', 'renamed'], ['proxy', 'renamed']],
])('%p picks from a Pod with %j', (choose, names, chosen) => {
  const spec = { template: template([{ name: 'logs' }, { name: 'train', ...GPU }]) };
  const isChosen = isChosenFromTemplates(batchJobKind, { metadata: {}, spec }, choose);
  const pod = { spec: { containers: names.map((name) => ({ name })) } };
  expect(names.filter((name) => isChosen(name, pod))).toEqual(chosen);
});
