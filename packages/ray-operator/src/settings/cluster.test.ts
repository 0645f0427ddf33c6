import { expect, test } from '@jest/globals';
import { describeFieldErrors } from '@headway-k8s/core';
import { given, settingsWith } from '../cluster.fixture.js';
import { CLUSTER_FLAGS, clusterSettingsOf } from './cluster.js';

// prettier-ignore
test.each([
  [{ featureGates: { Nonsense: true } }, 'Nonsense: is not a known feature gate'],
  [{ featureGates: { RayClusterMTLS: true } }, 'RayClusterMTLS: is not supported'],
  [{ featureGates: { RayClusterStatusConditions: false } }, 'RayClusterStatusConditions: cannot be turned off'],
  [{ flags: { 'enable-login-shell': 'yes' } }, '--enable-login-shell: must be true or false'],
  [{ flags: { 'cluster-domain': 'a b' } }, '--cluster-domain'],
  [{ flags: { 'batch-scheduler': 'slurm' } }, 'must be one of volcano'],
  [{ flags: { 'batch-scheduler': 'yunikorn', 'enable-batch-scheduler': 'true' } }, 'cannot go with'],
  [{ fields: { defaultPodLabels: { a: 1 } } }, 'defaultPodLabels.a'],
])('%j is refused', (options, words) => {
  expect(describeFieldErrors(clusterSettingsOf(given(options)).errors)).toContain(words);
});

test('gates may be restated as they are, and a flag beats the file', () => {
  const featureGates = {
    RayClusterMTLS: false,
    NodeLabelDelivery: false,
    RayNodeEventForwarder: false,
    GCSFaultToleranceActivePassiveHead: false,
    RayClusterStatusConditions: true,
    RayCronJob: true,
  };
  const fields = { batchScheduler: 'yunikorn', enableMetrics: false };
  expect(
    settingsWith({ featureGates, fields, flags: { 'batch-scheduler': 'volcano' } }),
  ).toMatchObject({
    gates: { RayCronJob: true, SidecarSubmitterRestart: false },
    scheduler: { name: 'volcano' },
    metrics: false,
  });
});

test.each([
  ['CLUSTER_DOMAIN', 'example.test', { clusterDomain: 'example.test' }],
  ['ENABLE_GCS_FT_REDIS_CLEANUP', 'false', { redisCleanup: false }],
  ['ENABLE_RANDOM_POD_DELETE', 'True', { deleteSurplus: true }],
  ['ENABLE_WEBHOOKS', 'true', { webhooks: true }],
])('the variable %s=%s', (name, value, expected) => {
  const flag = Object.values(CLUSTER_FLAGS).find(({ variable }) => variable === name);
  expect(settingsWith({ flags: { [flag.name]: value } })).toMatchObject(expected);
});
