import { describe, expect, test } from '@jest/globals';
import { JOB_KINDS } from '@headway-k8s/jobs';
import { describeFieldErrors } from '@headway-k8s/core';
import { kindsNotQueued, scopeOf } from '../integrations/kinds.js';
import { unknownGateWarnings } from './feature-gates.js';
import { V1BETA1, V1BETA2 } from './file.js';
import { readSettings } from './read-settings.js';
import { DEFAULT_SETTINGS } from './settings.js';

const read = (file?, featureGates = {}) =>
  readSettings({
    fields: file ? { apiVersion: V1BETA2, ...file } : {},
    featureGates,
    flags: {},
    ownNamespace: 'default',
  });
const kindsOf = (list) => list.map(({ kind }) => kind.kind);
const old = (file = {}) => ({ apiVersion: V1BETA1, ...file });
const BOTH = ['LessThanOrEqualToFinalShare', 'LessThanInitialShare'];

const SWEEP = {
  apiVersion: 'example.com/v1',
  kind: 'Sweep',
  plural: 'sweeps',
  suspend: 'spec.paused',
  podSets: [{ template: 'spec.template' }],
};
const sweep = (more = {}) => ({ headway: { version: 'v1', jobKinds: [{ ...SWEEP, ...more }] } });

test('without a file, the defaults hold and every jobKind is on', () => {
  expect(read()).toEqual(DEFAULT_SETTINGS);
  expect(scopeOf(read()).jobKinds).toHaveLength(JOB_KINDS.length);
});

test('a negative output, which is how an allowance is written, is accepted', () => {
  const transformations = [{ input: 'a', outputs: { b: '-2' } }];
  expect(read({ resources: { transformations } })).toMatchObject({
    resources: { transformations },
  });
});

test('a file that lists no framework has only Job, and the kinds that it describes', () => {
  expect(kindsOf(scopeOf(read(sweep())).jobKinds)).toEqual(['Job', 'Sweep']);
});

test('a kind that is not listed is refused job by job', () => {
  const integrations = {
    frameworks: ['batch/job', 'kubeflow.org/mpijob', 'pod', 'statefulset'],
    externalFrameworks: ['RayJob.v1.ray.io'],
  };
  const settings = read({ integrations });
  const refused = kindsOf(kindsNotQueued(scopeOf(settings)));
  expect(refused).toEqual(expect.arrayContaining(['Deployment', 'JobSet']));
  expect(refused).not.toContain('StatefulSet');
  expect(refused).not.toContain('MPIJob');
  expect(refused).not.toContain('Job');
  expect(refused).not.toContain('RayJob');
});

describe('waitForPodsReady', () => {
  const times = (timeoutSeconds, recoveryTimeoutSeconds, blockAdmission = false) => ({
    timeoutSeconds,
    recoveryTimeoutSeconds,
    blockAdmission,
    requeuingTimestamp: 'Eviction',
  });
  test.each([
    [{}, {}, times(1800, 1800)],
    [{ waitForPodsReady: { timeout: '1h30m' } }, {}, times(5400, 5400)],
    [{ waitForPodsReady: { timeout: '0s', recoveryTimeout: 0 } }, {}, times(1800, undefined)],
    [{}, { DisableWaitForPodsReady: true }, undefined],
    [old(), {}, undefined],
    [old({ waitForPodsReady: { enable: false, timeout: '1m' } }), {}, undefined],
    [old({ waitForPodsReady: { enable: true, timeout: '1m' } }), {}, times(60, 60, true)],
  ])('%j with the gates %j', (file, gates, expected) => {
    expect(read(file, gates)).toHaveProperty('waitForPodsReady', expected);
  });
});

test.each([
  [{ fairSharing: { preemptionStrategies: [BOTH[1]] } }, { preemptionStrategies: [BOTH[1]] }],
  [old({ fairSharing: { enable: true } }), { preemptionStrategies: BOTH }],
  [old({ fairSharing: { preemptionStrategies: BOTH } }), undefined],
])('fair sharing in %j', (file, expected) => {
  expect(read(file)).toHaveProperty('fairSharing', expected);
});

test.each([
  [{ TopologyAwareScheduling: false, TASProfileMixed: false, PartialAdmission: true }, ''],
  [{ PriorityBoost: true }, 'featureGates.PriorityBoost: is not supported'],
  [{ MultiKueue: true, UnadmittedWorkloadsObservability: true }, ''],
  [{ PartialAdmission: false }, 'featureGates.PartialAdmission: cannot be turned off'],
])('the gates %j give "%s"', (gates, expected) => {
  expect(describeFieldErrors(read(undefined, gates).errors ?? [])).toBe(expected);
});

test('a gate of a later release gives a warning, and does not stop the start', () => {
  const featureGates = { FromNextYear: true, PartialAdmission: true };
  expect(read(undefined, featureGates).errors).toBeUndefined();
  expect(unknownGateWarnings({ featureGates })).toMatchObject([
    { field: 'featureGates.FromNextYear' },
  ]);
});

const mapped = (...deviceClassMappings) => ({ resources: { deviceClassMappings } });

test.each([
  ['multiKueue', { multiKueue: {} }],
  ['admissionFairSharing.usageHalfLifeTime', { admissionFairSharing: {} }],
  ['visibilityServer', { visibilityServer: {} }],
  ['resources.deviceClassMappings[0].name', mapped({ name: 'pods', deviceClassNames: ['a'] })],
  [
    'resources.deviceClassMappings[0].sources',
    mapped({ name: 'a', deviceClassNames: ['a'], sources: [] }),
  ],
  [
    'resources.deviceClassMappings[1].deviceClassNames',
    mapped({ name: 'a', deviceClassNames: ['x'] }, { name: 'b', deviceClassNames: ['x'] }),
  ],
  ['integrations.podOptions', old({ integrations: { podOptions: {} } })],
  ['integrations.frameworks[1]', { integrations: { frameworks: ['batch/job', 'jobset'] } }],
  ['integrations.externalFrameworks[0]', { integrations: { externalFrameworks: ['Sweep'] } }],
  [
    'integrations.externalFrameworks[0]',
    { integrations: { externalFrameworks: ['Job.v1.batch'] } },
  ],
  ['integrations.labelKeysToCopy[0]', { integrations: { labelKeysToCopy: ['a b'] } }],
  ['waitForPodsReady.enable', { waitForPodsReady: { enable: false } }],
  ['waitForPodsReady.timeout', { waitForPodsReady: { timeout: 600 } }],
  ['waitForPodsReady.timeout', { waitForPodsReady: { timeout: '-5m' } }],
  [
    'objectRetentionPolicies.workloads.afterFinished',
    { objectRetentionPolicies: { workloads: { afterFinished: '1d' } } },
  ],
  ['fairSharing.preemptionStrategies', { fairSharing: {} }],
  [
    'fairSharing.preemptionStrategies',
    { fairSharing: { preemptionStrategies: BOTH.toReversed() } },
  ],
  [
    'resources.transformations[1].input',
    { resources: { transformations: [{ input: 'a' }, { input: 'a' }] } },
  ],
  [
    'resources.transformations[0].outputs[b]',
    { resources: { transformations: [{ input: 'a', outputs: { b: 'x' } }] } },
  ],
  [
    'resources.transformations[0].outputs[pods]',
    { resources: { transformations: [{ input: 'a', outputs: { pods: '2' } }] } },
  ],
  ['resources.transformations[0].input', { resources: { transformations: [{ input: 'pods' }] } }],
  [
    'resources.transformations[0].multiplyBy',
    { resources: { transformations: [{ input: 'a', multiplyBy: 'pods' }] } },
  ],
  [
    'resources.excludeResourcePrefixes',
    { resources: { excludeResourcePrefixes: ['a'], quotaCheckStrategy: 'IgnoreUndeclared' } },
  ],
  [
    'managedJobsNamespaceSelector',
    { managedJobsNamespaceSelector: { matchExpressions: [{ key: 'a', operator: 'In' }] } },
  ],
  ['headway.version', { headway: { version: 'v2', jobKinds: [] } }],
  ['headway.jobKinds[0].apiVersion', sweep({ apiVersion: 'v1' })],
  ['headway.jobKinds[0].kind', sweep({ kind: "S' || true" })],
  ['headway.jobKinds[0].suspend', sweep({ suspend: 'paused' })],
  ['headway.jobKinds[0].suspend', sweep({ suspend: '.spec.paused' })],
  ['headway.jobKinds[0].suspend', sweep({ suspend: 'spec.__proto__.paused' })],
  [
    'headway.jobKinds[0].podSets[0].template',
    sweep({ podSets: [{ template: 'spec.groups[0].pod' }] }),
  ],
  [
    'headway.jobKinds[0].podSets[0].replicas',
    sweep({ podSets: [{ template: 'spec.a', replicas: 'spec.n' }] }),
  ],
  [
    'headway.jobKinds[0].podSets',
    sweep({ podSets: [{ template: 'spec.a' }, { template: 'spec.b' }] }),
  ],
  ['headway.jobKinds[0].succeeded', sweep({ succeeded: { path: 'status.phase' } })],
  ['headway.jobKinds[0]', sweep({ apiVersion: 'batch/v1', kind: 'Job' })],
])('%s is the one field refused in %j', (field, file) => {
  expect(read(file).errors.map((error) => error.field)).toEqual([field]);
});
