import { controllerReference, timestamp } from '@headway-k8s/core';
import { viewOf } from '@headway-k8s/core/internal';
import { clusterWith, given, settingsWith } from '../cluster.fixture.js';
import { headServiceOf } from '../raycluster/auxiliary/services.js';
import { jobSettingsOf } from '../settings/job.js';
import { attemptOf } from './attempt/attempt.js';
import { nextDecision } from './lifecycle/machine.js';
import { rayJobControls } from './lifecycle/stalls.js';

const NOW = Date.UTC(2030, 0);
export const ago = (seconds) => timestamp(NOW - seconds * 1000);
export const CLUSTER = 'train-abcde';

export const shown = (reason, message) => ({
  'waiting.headway.dev/ray': JSON.stringify({ reason, message, since: ago(60), uid: 'job-uid' }),
});

/** A job in HTTPMode that Ray has been seen to run, on a ready cluster of its own. Edit it at will. */
export function runningJob(flags = {}) {
  const settings = jobSettingsOf(given({ flags }), settingsWith({ flags }));
  const template = () => clusterWith({ workerGroupSpecs: [] }).spec;
  const job = {
    apiVersion: 'ray.io/v1',
    kind: 'RayJob',
    metadata: {
      name: 'train',
      namespace: 'ns',
      uid: 'job-uid',
      generation: 1,
      finalizers: ['ray.io/rayjob-finalizer'],
    },
    spec: { submissionMode: 'HTTPMode', entrypoint: 'true', rayClusterSpec: template() },
    status: {
      jobDeploymentStatus: 'Running',
      jobStatus: 'RUNNING',
      jobId: 'id',
      rayClusterName: CLUSTER,
      dashboardURL: 'head:8265',
      startTime: ago(1000),
    },
  };
  const cluster = clusterWith({
    ...template(),
    metadata: { name: CLUSTER, ownerReferences: [controllerReference(job)] },
    status: { state: 'ready' },
  });
  const service = { kind: 'Service', ...headServiceOf(cluster, settings.cluster) };
  service.metadata.ownerReferences = [controllerReference(cluster)];
  const head = {
    kind: 'Pod',
    metadata: {
      name: 'head',
      namespace: 'ns',
      labels: { 'ray.io/cluster': CLUSTER, 'ray.io/node-type': 'head' },
    },
    spec: { nodeName: 'node', containers: [{ name: 'ray' }] },
    status: {
      phase: 'Running',
      conditions: [{ type: 'Ready', status: 'True' }],
      containerStatuses: [
        { name: 'ray', ready: true, state: { running: { startedAt: ago(900) } } },
      ],
    },
  };

  const fixture = {
    job,
    cluster,
    service,
    head,
    settings,
    objects: [cluster, service, head],
    reading: { ok: true, answer: { job: { status: 'RUNNING' } } },
    /** The questions that Ray was asked, and the objects that were read. */
    asked: [],
    read: [],
    remove: (...gone) => (fixture.objects = fixture.objects.filter((one) => !gone.includes(one))),
    select(name = CLUSTER) {
      delete cluster.metadata.ownerReferences;
      delete job.spec.rayClusterSpec;
      job.spec.clusterSelector = { 'ray.io/cluster': name };
    },
    enter(jobDeploymentStatus) {
      Object.assign(job.status, { jobDeploymentStatus, jobStatus: undefined });
      fixture.reading = { ok: true, answer: {} };
    },
    controls: () => observe(rayJobControls),
    decide: () => observe(nextDecision),
  };
  function observe(use) {
    const view = viewOf(fixture.objects, { now: NOW, poll: () => fixture.reading });
    const result = use(attemptOf(job, view, settings));
    fixture.asked.push(...view.questions);
    fixture.read.push(
      ...view.reads.flatMap(({ kind, name }) => (name ? `${kind.kind} ${name.name}` : [])),
    );
    return result;
  }
  return fixture;
}
