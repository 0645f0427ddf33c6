import { expect, test } from '@jest/globals';
import { describeFieldErrors, stringifyJson } from '@headway-k8s/core';
import { settingsWith } from '../../cluster.fixture.js';
import { INCREMENTAL, serviceWith } from '../service.fixture.js';
import { upgradeTypeOf } from './options.js';
import { readServeConfig } from './serve-config.js';
import { ignoredFields, serviceMetadataErrors, serviceSpecErrors } from './validate.js';

function errorsOf(options, settings = settingsWith()) {
  const service = serviceWith(options);
  return describeFieldErrors([
    ...serviceMetadataErrors(service, settings),
    ...serviceSpecErrors(service, settings),
  ]);
}
const timeout = (text) => ({ metadata: { annotations: { 'ray.io/initializing-timeout': text } } });
const incremental = (options, cluster = {}) => ({
  upgradeStrategy: INCREMENTAL(options),
  cluster: { enableInTreeAutoscaling: true, ...cluster },
});
const ports = (...names) => ({
  head: { main: { ports: names.map((name, at) => ({ name, containerPort: at + 1 })) } },
});

// prettier-ignore
test.each([
  ['metadata.name: ', { metadata: { name: 'a'.repeat(48) } }],
  ['initializing-timeout]: ', timeout('0')],
  ['initializing-timeout]: ', timeout('-5m')],
  ['spec.serveConfigV2: must be a YAML map with a list of applications: line 1', { serveConfigV2: 'applications: [' }],
  ['spec.serveConfigV2: ', { serveConfigV2: undefined }],
  ['spec.serveConfigV2: ', { serveConfigV2: 'import_path: "a:b"' }],
  ['longer than 131072 bytes', { serveConfigV2: `applications: [] # ${'é'.repeat(70_000)}` }],
  ['spec.upgradeStrategy.type: must be one of', { upgradeStrategy: { type: 'Recreate' } }],
  ['clusterUpgradeOptions: is required', { upgradeStrategy: { type: INCREMENTAL().type } }],
  ['rayClusterConfig.enableInTreeAutoscaling: is required', { upgradeStrategy: INCREMENTAL() }],
  ['maxSurgePercent: ', incremental({ maxSurgePercent: 101 })],
  ['stepSizePercent: ', incremental({ stepSizePercent: 0 })],
  ['stepSizePercent: ', incremental({ maxSurgePercent: 5 })],
  ['intervalSeconds: ', incremental({ intervalSeconds: 0 })],
  ['gatewayClassName: ', incremental({ gatewayClassName: '' })],
  ['gatewayRef: is not supported', incremental({ gatewayRef: { name: 'shared' } })],
  ['ports: must have a port named serve,', incremental({}, ports('dashboard', 'serve-grpc'))],
  ['ports: must have a port named serve or', { cluster: ports('dashboard') }],
  ['ports: must have a port named dashboard', { cluster: ports('serve') }],
  ['headService.metadata.name: cannot be set', { cluster: { head: { headService: { metadata: { name: 'head' } } } } }],
  ['rayClusterConfig.managedBy: ', { cluster: { managedBy: 'kueue.x-k8s.io/multikueue' } }],
  ['rayClusterConfig.upgradeStrategy.type: ', { cluster: { upgradeStrategy: { type: 'Recreate' } } }],
  ['rayClusterConfig.authOptions.enableK8sTokenAuth: ', { cluster: { rayVersion: '2.56.0', authOptions: { mode: 'token', enableK8sTokenAuth: true } } }],
  ['rayClusterConfig.workerGroupSpecs[0].minReplicas: ', { cluster: { worker: { minReplicas: -1 } } }],
  ['spec.serveService.spec.ports: ', { serveService: { spec: { ports: 'all' } } }],
  ['spec.serveService.metadata.name: must be valid', { serveService: { metadata: { name: '../x' } } }],
  ['spec.serveService.metadata.name: is the name of the head', { serveService: { metadata: { name: 'chat-head-svc' } } }],
  ['spec.serveService.spec.type: ', { serveService: { spec: { type: 'ExternalName' } } }],
])('is refused with %s', (words, options) => {
  expect(errorsOf(options)).toContain(words);
});

test.each([
  {},
  timeout('90'),
  timeout('1h30m'),
  incremental({}),
  { cluster: ports('dashboard'), serveService: { spec: { ports: [{ port: 80 }] } } },
  { serveService: { metadata: null } },
])('%j is valid', (options) => expect(errorsOf(options)).toBe(''));

test('incremental upgrades are refused while their gate is off', () => {
  const settings = settingsWith({ featureGates: { RayServiceIncrementalUpgrade: false } });
  expect(errorsOf(incremental({}), settings)).toContain(
    'spec.upgradeStrategy.type: needs the feature gate',
  );
});

test('without zero downtime the default type is None, which a spec overrides', () => {
  const settings = settingsWith({ flags: { 'enable-zero-downtime': 'false' } });
  const types = [{}, { upgradeStrategy: { type: 'NewCluster' } }].map((spec) =>
    upgradeTypeOf(spec, settings),
  );
  expect(types).toEqual(['None', 'NewCluster']);
});

test('fields that have no effect are named', () => {
  const serveService = { spec: { ports: [{ name: 'serve' }, { name: 'other' }] } };
  expect(
    ignoredFields(serviceWith({ serveService, serviceUnhealthySecondThreshold: 900 }).spec),
  ).toEqual(['spec.serviceUnhealthySecondThreshold', 'spec.serveService.spec.ports[1]']);
});

test("a step's capacity scales the config's own, and long integers keep their digits", () => {
  const text = 'target_capacity: 50\napplications: [{args: {seed: 12345678901234567890}}]';
  expect(stringifyJson(readServeConfig(text, 30).body)).toBe(
    '{"target_capacity":15,"applications":[{"args":{"seed":12345678901234567890}}]}',
  );
});
