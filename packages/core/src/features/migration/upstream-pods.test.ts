import { expect, test } from '@jest/globals';
import { claimsToServe, namespacesServedBy } from './upstream-pods.js';

const confinedBy = { container: 'manager', flag: 'namespace', variable: 'SERVED' };
const upstream = { name: 'Upstream', usualNamespace: 'up', podLabels: {}, confinedBy };
const podOf = (container: object, more = {}) => ({
  metadata: { name: 'p', namespace: 'up' },
  spec: { containers: [{ name: 'any', ...container }] },
  ...more,
});
const served = (value: string) => [{ name: 'SERVED', value }];
const own = [{ name: 'SERVED', valueFrom: { fieldRef: { fieldPath: 'metadata.namespace' } } }];
const ALL = undefined;

test.each([
  [{}, ALL],
  [{ args: ['--namespace=a'] }, ['a']],
  [{ args: ['-namespace', 'a,b'] }, ['a', 'b']],
  [{ command: ['/manager', '--namespace', 'a'], args: ['--verbose'] }, ['a']],
  [{ args: ['--namespace=a', '--namespace=b'] }, ['b']],
  [{ args: ['--leader-elect', '--namespace=a'] }, ['a']],
  [{ args: ['--leader-elect', 'true', '--namespace=a'] }, ALL],
  [{ args: ['--', '--namespace=a'] }, ALL],
  [{ args: ['--namespace=a,'] }, ALL],
  [{ args: ['--namespace=a', '--config=/etc/c.yaml'] }, ALL],
  [{ command: ['sh', '-c', '/manager --namespace=a'] }, ALL],
  [{ env: served('a') }, ['a']],
  [{ env: own }, ['up']],
  [{ env: served('a'), args: ['--namespace=b'] }, ['b']],
  [{ env: served('a'), args: ['--namespace='] }, ALL],
  [{ env: own, args: ['--namespace=$(SERVED)'] }, ['up']],
  [{ args: ['--namespace=$(FROM_A_CONFIGMAP)'] }, ALL],
])('a container with %j serves %j', (container, namespaces) => {
  expect(namespacesServedBy(podOf(container), upstream)).toEqual(namespaces);
});

test("a sidecar's flags say nothing, nor do any where upstream cannot be confined", () => {
  const sidecar = { name: 'proxy', args: ['--namespace=a'] };
  const pod = (manager) => podOf({}, { spec: { containers: [sidecar, manager] } });
  expect(namespacesServedBy(pod({ name: 'manager' }), upstream)).toBe(ALL);
  expect(namespacesServedBy(pod({ name: 'manager', env: own }), upstream)).toEqual(['up']);
  expect(namespacesServedBy(podOf(sidecar), { ...upstream, confinedBy: undefined })).toBe(ALL);
});

test.each([
  [undefined, undefined, true],
  ['Pending', undefined, true],
  ['Running', 'a', true],
  ['Running', 'b', false],
  ['Succeeded', undefined, false],
  ['Failed', 'a', false],
])('a Pod for namespace a in phase %s, to one that serves %s: counts %s', (phase, ours, is) => {
  const pod = podOf({ args: ['--namespace=a'] }, { status: { phase } });
  expect(claimsToServe(pod, upstream, ours)).toBe(is);
});
