import { expect, test } from '@jest/globals';
import { healthOf } from './argocd.js';

const held = (type, status = 'True', more = {}) => ({
  conditions: [{ type, status, message: 'said', ...more }],
});
const waiting = { annotations: { 'waiting.headway.dev/queue': 'a wait' } };
const JOBSET = 'jobset.x-k8s.io';
const TORCH = 'kubeflow.org';
const RAY = 'ray.io';
const QUEUE = 'kueue.x-k8s.io';

// prettier-ignore
test.each([
  [JOBSET, 'JobSet', {}, 'Progressing', undefined],
  [JOBSET, 'JobSet', { metadata: waiting }, 'Progressing', 'a wait'],
  [JOBSET, 'JobSet', { status: held('Completed') }, 'Healthy', 'said'],
  [JOBSET, 'JobSet', { status: held('Failed', 'False') }, 'Progressing', undefined],
  [JOBSET, 'JobSet', { spec: { suspend: true }, metadata: waiting }, 'Suspended', 'a wait'],
  [TORCH, 'TFJob', { spec: { runPolicy: { suspend: true } } }, 'Suspended', undefined],
  [TORCH, 'MPIJob', { status: held('Failed') }, 'Degraded', 'said'],
  [TORCH, 'MXJob', { spec: { runPolicy: { suspend: true } }, status: held('Succeeded') }, 'Healthy', 'said'],
  [RAY, 'RayJob', { status: { jobDeploymentStatus: 'ValidationFailed', message: 'said' } }, 'Degraded', 'said'],
  [RAY, 'RayJob', { status: { jobDeploymentStatus: 'Complete', jobStatus: 'SUCCEEDED', message: 'said' } }, 'Healthy', 'said'],
  [RAY, 'RayJob', { status: { jobDeploymentStatus: 'Complete', jobStatus: 'STOPPED', message: 'said' } }, 'Degraded', 'said'],
  [RAY, 'RayService', { status: { conditions: [{ type: 'Ready', status: 'True', reason: 'NonZeroServeEndpoints' }] } }, 'Healthy', undefined],
  [RAY, 'RayService', { status: { conditions: [{ type: 'Ready', status: 'False', reason: 'Initializing' }] } }, 'Progressing', undefined],
  [RAY, 'RayService', { status: { conditions: [{ type: 'Ready', status: 'False', reason: 'InitializingTimeout', message: 'said' }] } }, 'Degraded', 'said'],
  [RAY, 'RayCluster', { status: { state: 'ready' } }, 'Healthy', undefined],
  [RAY, 'RayCluster', { status: { state: 'ready' }, metadata: waiting }, 'Progressing', 'a wait'],
  [QUEUE, 'ClusterQueue', { status: held('Active', 'False') }, 'Degraded', 'said'],
  [QUEUE, 'LocalQueue', { status: held('Active', 'False', { reason: 'Stopped' }) }, 'Suspended', 'said'],
])('to Argo CD, a %s %s with %j is %s', async (group, kind, object, status, message) => {
  const health = await healthOf({ apiVersion: `${group}/v1`, kind, metadata: {}, ...object });
  expect(health).toEqual({ status, message });
});
