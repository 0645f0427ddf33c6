import { expect, test } from '@jest/globals';
import { clusterSettingsOf } from '../../settings/cluster.js';
import { jobSettingsOf } from '../../settings/job.js';
import { runtimeEnvOf } from './request.js';
import { jobErrors } from './validate.js';

function settingsOf(given = {}) {
  const all = { flags: {}, fields: {}, featureGates: {}, ownNamespace: 'default', ...given };
  return jobSettingsOf(all, clusterSettingsOf(all));
}

const cluster = (pod = {}, more = {}) => ({
  headGroupSpec: { template: { spec: { containers: [{ name: 'ray', image: 'ray' }], ...pod } } },
  ...more,
});
function fieldsOf(change, { name = 'job', ...given } = {}) {
  const spec = { entrypoint: 'true', rayClusterSpec: cluster(), ...change };
  return jobErrors({ metadata: { name }, spec }, spec, settingsOf(given)).map(({ field }) => field);
}

const clusterSelector = { 'ray.io/cluster': 'shared' };
const SHUTS_DOWN = { shutdownAfterJobFinishes: true };
const SIDECAR = { submissionMode: 'SidecarMode' };
const rules = (...list) => ({
  deletionStrategy: {
    deletionRules: list.map(([policy, ttlSeconds, jobStatus = 'FAILED']) => ({
      policy,
      condition: { jobStatus, ttlSeconds },
    })),
  },
});
const legacy = (onSuccess, onFailure) => ({
  deletionStrategy: { onSuccess: { policy: onSuccess }, onFailure: { policy: onFailure } },
});

test.each([
  {},
  { entrypoint: '', submissionMode: '' },
  { clusterSelector, rayClusterSpec: undefined },
  { clusterSelector: {} },
  { ...SHUTS_DOWN, suspend: true, ttlSecondsAfterFinished: 5 },
  { runtimeEnvYAML: '# nothing\n' },
  {
    submissionMode: 'HTTPMode',
    metadata: { a: 'b' },
    rayClusterSpec: cluster({}, { rayVersion: '2.5.0' }),
  },
  { metadata: { a: 'b' }, rayClusterSpec: cluster({}, { rayVersion: 'nightly' }) },
  rules(
    ['DeleteWorkers', 5],
    ['DeleteCluster', 5],
    ['DeleteSelf', 0, 'SUCCEEDED'],
    ['DeleteNone', 99],
  ),
  { ...legacy('DeleteSelf', 'DeleteNone'), clusterSelector },
])('%j is valid', (spec) => {
  expect(fieldsOf(spec)).toEqual([]);
});

test.each([
  ['rayClusterSpec', { rayClusterSpec: undefined }],
  [
    'rayClusterSpec.headGroupSpec.template.spec.containers',
    { rayClusterSpec: cluster({ containers: [] }) },
  ],
  ['clusterSelector', { clusterSelector: { name: 'shared' } }],
  ['clusterSelector', { ...SIDECAR, clusterSelector }],
  ['suspend', { suspend: true }],
  ['suspend', { ...SHUTS_DOWN, suspend: true, clusterSelector }],
  ['backoffLimit', { backoffLimit: -1 }],
  ['backoffLimit', { backoffLimit: 1, clusterSelector }],
  ['backoffLimit', { backoffLimit: 1, submissionMode: 'InteractiveMode' }],
  ['activeDeadlineSeconds', { activeDeadlineSeconds: 0 }],
  ['ttlSecondsAfterFinished', { ttlSecondsAfterFinished: 1 }],
  ['runtimeEnvYAML', { runtimeEnvYAML: '- a list' }],
  ['runtimeEnvYAML', { runtimeEnvYAML: 'a: &loop {b: *loop}' }],
  ['runtimeEnvYAML', { runtimeEnvYAML: 'config: {setup_timeout_seconds: .inf}' }],
  ['entrypointResources', { entrypointResources: "{'TPU': 1}" }],
  ['entrypointResources', { entrypointResources: '{"TPU": "1"}' }],
  ['entrypointNumGpus', { entrypointNumGpus: -1 }],
  ...['a/b', '..', '-x', 'a b'].map((jobId) => ['jobId', { jobId }]),
  [
    'submitterPodTemplate.spec.containers',
    { submitterPodTemplate: { spec: { containers: 'one' } } },
  ],
  ['submitterConfig', { ...SIDECAR, submitterConfig: {} }],
  [
    'rayClusterSpec.headGroupSpec.template.spec.restartPolicy',
    { ...SIDECAR, rayClusterSpec: cluster({ restartPolicy: 'Always' }) },
  ],
  ['deletionStrategy.deletionRules', { ...SHUTS_DOWN, ...rules(['DeleteSelf', 0]) }],
  ['deletionStrategy.deletionRules[1]', rules(['DeleteSelf', 0], ['DeleteSelf', 0])],
  [
    'deletionStrategy.deletionRules[1].condition.ttlSeconds',
    rules(['DeleteWorkers', 9], ['DeleteSelf', 5]),
  ],
  ['deletionStrategy.deletionRules[0].policy', { clusterSelector, ...rules(['DeleteCluster', 0]) }],
  ['deletionStrategy.onFailure.policy', legacy('DeleteSelf', undefined)],
  ['deletionStrategy.onFailure.policy', { ...SHUTS_DOWN, ...legacy('DeleteSelf', 'DeleteNone') }],
  [
    'deletionStrategy.onSuccess.policy',
    {
      ...legacy('DeleteWorkers', 'DeleteSelf'),
      rayClusterSpec: cluster({}, { enableInTreeAutoscaling: true }),
    },
  ],
])('spec.%s is refused in %j', (field, spec) => {
  expect(fieldsOf(spec)).toEqual([`spec.${field}`]);
});

test('a name, a gate and a batch scheduler can each refuse a job', () => {
  expect(fieldsOf({}, { name: 'a'.repeat(48) })).toEqual(['metadata.name']);
  const featureGates = { RayJobDeletionPolicy: false };
  expect(fieldsOf(rules(['DeleteSelf', 0]), { featureGates })).toEqual(['spec.deletionStrategy']);
  expect(fieldsOf({}, { flags: { 'batch-scheduler': ['kai-scheduler'] } })).toEqual([
    'spec.submissionMode',
  ]);
});

test('the runtime env is read as Kubernetes reads YAML', () => {
  const runtimeEnvYAML =
    '\uFEFFeager: yes\r\nday: 2030-01-01\r\nat: 12:30\r\nbase: &b {x: 1}\r\nmore: {<<: *b}\r\n';
  expect(runtimeEnvOf({ runtimeEnvYAML })).toEqual({
    eager: true,
    day: '2030-01-01',
    at: '12:30',
    base: { x: 1 },
    more: { x: 1 },
  });
});

test.each([
  [{ 'dashboard-timeout': ['0'] }, '--dashboard-timeout'],
  [{ 'status-check-timeout': ['soon'] }, '--status-check-timeout'],
  [{ 'use-kubernetes-proxy': ['yes'] }, '--use-kubernetes-proxy'],
  [{ 'use-kubernetes-proxy': ['true'], 'dashboard-url': ['http://a'] }, '--dashboard-url'],
])('the flags %j are refused', (flags, field) => {
  expect(settingsOf({ flags }).errors).toEqual([expect.objectContaining({ field })]);
});

test("upstream's variables are numbers of seconds", () => {
  expect(settingsOf({ flags: { 'status-check-timeout': ['45'] } }).statusCheckSeconds).toBe(45);
});
