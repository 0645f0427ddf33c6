import { expect, test } from '@jest/globals';
import { checkOptions, defaultBackend } from './options.js';

test.each([
  ['linux', 'local'],
  ['darwin', 'k3s'],
  ['win32', 'k3s'],
])('on %s the backend is %s', (platform, backend) =>
  expect(defaultBackend(platform)).toBe(backend),
);

test.each([
  ['minikube', {}, 'backend must be one of local, k3s, kind, existing, not "minikube"'],
  ['k3s', { flags: {} }, 'flags needs the local backend, not k3s'],
  ['kind', { binaries: '/bin' }, 'binaries needs the local backend, not kind'],
  ['kind', { images: {} }, 'images needs the local backend'],
  ['local', { kubeconfig: 'k' }, 'kubeconfig needs the kind or existing backend, not local'],
  ['k3s', { kubeconfig: 'k' }, 'kubeconfig needs the kind or existing backend, not k3s'],
  ['kind', { hostAddress: '10.0.0.1' }, 'hostAddress needs the existing backend'],
  ['k3s', { pods: 'process' }, 'pods must be container or simulated'],
  ['local', { pods: 'container' }, 'pods must be process or simulated'],
  ['k3s', { pods: 'container', nodes: 2 }, 'nodes needs pods to be simulated'],
  ['k3s', { pods: 'container', simulatedRunFor: '1s' }, 'simulatedRunFor needs pods'],
  ['existing', {}, 'needs a kubeconfig to be named'],
  ['kind', { kubeconfig: '' }, 'needs a kubeconfig to be named'],
  ['existing', { kubeconfig: 'k', hostAddress: 'laptop' }, 'hostAddress must be an IPv4 address'],
  ['existing', { kubeconfig: 'k', hostAddress: '0.0.0.0' }, 'hostAddress must be an IPv4 address'],
])('%s refuses %j', (backend, options, words) => {
  expect(() => checkOptions(backend, { pods: 'simulated', ...options })).toThrow(words);
});
