import { expect, test } from '@jest/globals';
import { clusterWith, settingsWith, workerGroup } from '../../cluster.fixture.js';
import { metadataErrors, specErrors } from './validate.js';

const HEAD = 'spec.headGroupSpec';
const WORKER = 'spec.workerGroupSpecs[0]';
const env = (name, value = 'true') => ({ main: { env: [{ name, value }] } });
const variable = (name) => `${HEAD}.template.spec.containers[0].env[${name}]`;
const annotated = (key, value) => ({ metadata: { annotations: { [`ray.io/${key}`]: value } } });
const annotation = (key) => `metadata.annotations[ray.io/${key}]`;
const ofJob = { metadata: { labels: { 'ray.io/originated-from-crd': 'RayJob' } } };
const v2 = { enableInTreeAutoscaling: true, autoscalerOptions: { version: 'v2' } };
const redis = { gcsFaultToleranceOptions: { redisAddress: 'r:1' } };
const k8sAuth = { rayVersion: '2.55.0', authOptions: { mode: 'token', enableK8sTokenAuth: true } };
const fieldsOf = (options, settings = settingsWith()) =>
  specErrors(clusterWith(options), settings).map(({ field }) => field);

// prettier-ignore
test.each([
  [{}],
  [{ head: { main: { env: null, resources: { limits: null } }, metadata: null } }],
  [{ ...v2, rayVersion: '2.56.0', worker: { priority: 1, idleTimeoutSeconds: 0, pod: { restartPolicy: 'Never' } } }],
  [{ enableInTreeAutoscaling: true, head: env('RAY_enable_autoscaler_v2', '1'), worker: { idleTimeoutSeconds: 5 } }],
  [{ ...annotated('ft-enabled', 'true'), head: env('RAY_REDIS_ADDRESS') }],
  [k8sAuth],
  [{ idleSuspend: false, worker: { labelRefs: [], scaleStrategy: { scaleGate: [{ type: 'a.io/full' }] } } }],
  [{ authOptions: { mode: 'disabled' }, worker: { replicas: -1 } }],
])('%j is valid', (options) => {
  expect(fieldsOf(options)).toEqual([]);
});

// prettier-ignore
test.each([
  [`${HEAD}.template.spec.containers`, { head: { pod: { containers: [] } } }],
  [`${HEAD}.template.spec`, { head: { template: {} } }],
  [`${WORKER}.template.spec.containers[0]`, { worker: { pod: { containers: [null] } } }],
  [`${WORKER}.template.spec.containers[0].env`, { worker: { main: { env: { A: 'b' } } } }],
  [`${HEAD}.template.spec.containers[0].args[0]`, { head: { main: { args: [1] } } }],
  [`${HEAD}.headService.spec.ports`, { head: { headService: { spec: { ports: 80 } } } }],
  [`${HEAD}.headService.spec.type`, { head: { headService: { spec: { type: 'ExternalName' } } } }],
  ['spec.idleSuspend', { idleSuspend: true }],
  ['spec.idleTerminationOptions', { ...v2, idleTerminationOptions: { timeoutSeconds: 30 } }],
  ['spec.gcsFaultToleranceOptions.activePassiveHeadOptions.enabled', { gcsFaultToleranceOptions: { redisAddress: 'r:1', activePassiveHeadOptions: { enabled: true } } }],
  [`${WORKER}.labelRefs`, { worker: { labelRefs: [{ name: 'rack' }] } }],
  [`${WORKER}.template.spec.containers[0].envFrom`, { worker: { main: { envFrom: 'secret' } } }],
  [`${HEAD}.serviceType`, { head: { serviceType: 'ExternalName' } }],
  [`${HEAD}.headService.metadata.name`, { head: { headService: { metadata: { name: 'a; id' } } } }],
  ['spec.authOptions.secretName', { rayVersion: '2.55.0', authOptions: { mode: 'token', secretName: 'a/b' } }],
  [`${WORKER}.minReplicas`, { worker: { minReplicas: -1 } }],
  [`${WORKER}.minReplicas`, { worker: { minReplicas: 2, maxReplicas: 1 } }],
  [`${WORKER}.numOfHosts`, { worker: { numOfHosts: -1 } }],
  [`${WORKER}.groupName`, { worker: { groupName: 'two words' } }],
  ['spec.workerGroupSpecs[1].groupName', { workerGroupSpecs: [workerGroup(), workerGroup()] }],
  [`${HEAD}.rayStartParams.num-gpus`, { head: { resources: { a: '1' }, rayStartParams: { 'num-gpus': '1' } } }],
  [`${HEAD}.resources.a`, { head: { resources: { a: 'many' } } }],
  [`${WORKER}.rayStartParams.labels`, { worker: { rayStartParams: { labels: '' } } }],
  [`${WORKER}.labels.a`, { worker: { labels: { a: '$(id)' } } }],
  [`${WORKER}.suspend`, { enableInTreeAutoscaling: true, worker: { suspend: true } }],
  [variable('RAY_enable_autoscaler_v2'), { head: env('RAY_enable_autoscaler_v2') }],
  [variable('RAY_enable_autoscaler_v2'), { ...v2, head: env('RAY_enable_autoscaler_v2') }],
  [`${WORKER}.template.spec.restartPolicy`, { ...v2, worker: { pod: { restartPolicy: 'Always' } } }],
  ['spec.autoscalerOptions.idleTimeoutSeconds', { autoscalerOptions: { idleTimeoutSeconds: -1 } }],
  ['spec.autoscalerOptions.env[KUBERAY_GEN_AUTOSCALER_START_CMD]', { autoscalerOptions: env('KUBERAY_GEN_AUTOSCALER_START_CMD').main }],
  [`${WORKER}.idleTimeoutSeconds`, { worker: { idleTimeoutSeconds: 5 } }],
  [`${WORKER}.priority`, { ...v2, rayVersion: '2.55.9', worker: { priority: 1 } }],
  [annotation('ft-enabled'), { ...redis, ...annotated('ft-enabled', 'false') }],
  [annotation('external-storage-namespace'), { ...redis, ...annotated('external-storage-namespace', 'a') }],
  [annotation('gcs-ft-deletion-timeout'), { ...redis, ...annotated('gcs-ft-deletion-timeout', '5m') }],
  [annotation('enable-serve-service'), { ...annotated('enable-serve-service', 'true'), head: { main: { ports: [{ containerPort: 1 }] } } }],
  [variable('RAY_REDIS_ADDRESS'), { head: env('RAY_REDIS_ADDRESS') }],
  [variable('REDIS_PASSWORD'), { ...redis, head: env('REDIS_PASSWORD') }],
  [variable('REDIS_USERNAME'), { head: env('REDIS_USERNAME') }],
  [`${HEAD}.rayStartParams.redis-password`, { ...redis, head: { rayStartParams: { 'redis-password': 'a' } } }],
  ['spec.gcsFaultToleranceOptions.storage', { gcsFaultToleranceOptions: { storage: {} } }],
  ['spec.gcsFaultToleranceOptions.backend', { gcsFaultToleranceOptions: { backend: 'rocksdb' } }],
  ['spec.networkPolicy', { networkPolicy: {} }],
  ['spec.historyServerOptions', { historyServerOptions: {} }],
  ['spec.authOptions.mode', { authOptions: {} }],
  ['spec.authOptions.mode', { rayVersion: 'nightly', authOptions: { mode: 'token' } }],
  ['spec.authOptions.enableK8sTokenAuth', { ...k8sAuth, rayVersion: '2.54.0' }],
  ['spec.authOptions.enableK8sTokenAuth', { ...k8sAuth, ...ofJob }],
  ['spec.upgradeStrategy.type', { ...ofJob, upgradeStrategy: { type: 'None' } }],
])('%s is refused in %j', (field, options) => {
  expect(fieldsOf(options)).toEqual([field]);
});

const rocksdb = (options) => ({ gcsFaultToleranceOptions: { backend: 'rocksdb', ...options } });
// prettier-ignore
test.each([
  ['spec.gcsFaultToleranceOptions.redisAddress', rocksdb({ redisAddress: 'r:1' })],
  ['spec.gcsFaultToleranceOptions.storage.size', rocksdb({ storage: { claimName: 'mine', size: '1Gi' } })],
  [`${HEAD}.template`, { ...rocksdb(), head: env('RAY_gcs_storage_path') }],
  ['spec.networkPolicy.head.ingressRules', { networkPolicy: { mode: 'DenyAllEgress', head: { ingressRules: [{}] } } }],
  ['spec.networkPolicy.worker.egressRules', { networkPolicy: { mode: 'DenyAllIngress', worker: { egressRules: [{}] } } }],
  ['spec.networkPolicy.head.ingressRules[0].form', { networkPolicy: { head: { ingressRules: [{ form: [] }] } } }],
  ['spec.networkPolicy.workerGroups[0].groupName', { networkPolicy: { workerGroups: [{ groupName: 'other' }] } }],
  [`${WORKER}.groupName`, { networkPolicy: {}, worker: { groupName: 'Big' } }],
])('with the gates on, %s is refused in %j', (field, options) => {
  const featureGates = { GCSFaultToleranceEmbeddedStorage: true, RayClusterNetworkPolicy: true };
  expect(fieldsOf(options, settingsWith({ featureGates }))).toEqual([field]);
});

test('a group is suspended only with its gate', () => {
  const off = settingsWith({ featureGates: { RayJobDeletionPolicy: false } });
  expect([
    fieldsOf({ worker: { suspend: true } }),
    fieldsOf({ worker: { suspend: true } }, off),
  ]).toEqual([[], [`${WORKER}.suspend`]]);
});

test.each([
  [{ name: 'a'.repeat(53) }, 0],
  [{ name: 'a'.repeat(54) }, 1],
  [{ name: '1st' }, 1],
  [{ name: undefined, generateName: 'ray-' }, 0],
  [{ labels: { 'volcano.sh/network-topology-highest-tier-allowed': 'top' } }, 1],
])('the metadata %j has %i faults', (metadata, count) => {
  const settings = settingsWith({ flags: { 'batch-scheduler': 'volcano' } });
  expect(metadataErrors(clusterWith({ metadata }), settings)).toHaveLength(count);
});
