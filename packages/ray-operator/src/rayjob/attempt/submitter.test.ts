import { expect, test } from '@jest/globals';
import { controllerReference } from '@headway-k8s/core';
import { ago, runningJob } from '../job.fixture.js';

/** A job that Ray does not have, whose submitter has ended behind a sidecar that runs on. */
function ended(exitCode, { backoffLimit = 0, seconds = 60, restartPolicy = 'Never' } = {}) {
  const fixture = runningJob();
  fixture.enter('Running');
  Object.assign(fixture.job.spec, {
    submissionMode: 'K8sJobMode',
    submitterConfig: { backoffLimit },
  });
  const { manifest } = fixture.decide().writes.find(({ kind }) => kind.kind === 'Job');
  const job = { ...manifest, kind: 'Job', metadata: { ...manifest.metadata, uid: 'submitter' } };
  const { metadata, spec } = job.spec.template;
  const containerStatuses = [
    { name: 'proxy', state: { running: {} } },
    { name: 'ray-job-submitter', state: { terminated: { exitCode, finishedAt: ago(seconds) } } },
  ];
  const pod = {
    kind: 'Pod',
    metadata: {
      ...metadata,
      name: 'submit',
      namespace: 'ns',
      ownerReferences: [controllerReference(job)],
    },
    spec: { restartPolicy, containers: [{ name: 'proxy' }, ...spec.containers] },
    status: { phase: 'Running', containerStatuses },
  };
  fixture.objects.push(job, pod);
  const patches = () =>
    fixture
      .decide()
      .writes.flatMap(({ kind, patch }) => (patch?.spec ? [[kind.kind, patch.spec]] : []));
  return { fixture, job, pod, patches };
}
const STOP_POD = [['Pod', { activeDeadlineSeconds: 1 }]];

test('a failed submitter with no retry left fails the job, and its Pod is then stopped', () => {
  const { fixture, patches } = ended(42);
  const { status } = fixture.decide();
  expect(status).toMatchObject({
    reason: 'SubmissionFailed',
    message: expect.stringContaining('exit code 42'),
  });
  Object.assign(fixture.job.status, status);
  expect(patches()).toEqual(STOP_POD);
});

test('with a retry left, its Pod is stopped after its grace period, so that the Job tries again', () => {
  const { fixture, patches } = ended(42, { backoffLimit: 1 });
  expect(fixture.decide().outcome).toMatchObject({
    reason: 'SubmitterNotRunning',
    message: expect.stringContaining('exit code 42'),
  });
  expect(patches()).toEqual(STOP_POD);
  expect(ended(42, { backoffLimit: 1, seconds: 5 }).patches()).toEqual([]);
});

test('a submitter that the kubelet restarts has not ended', () => {
  const { fixture, patches } = ended(42, { restartPolicy: 'OnFailure' });
  expect([fixture.decide().status.reason, patches()]).toEqual([undefined, []]);
});

test('a submitter that has succeeded completes the job at once, and is stopped with no retry', () => {
  const { fixture, job, patches } = ended(0, { backoffLimit: 2 });
  fixture.reading = { ok: true, answer: { job: { status: 'SUCCEEDED', endTime: ago(61) } } };
  const { status } = fixture.decide();
  expect([status.jobDeploymentStatus, status.reason]).toEqual(['Complete', undefined]);
  Object.assign(fixture.job.status, status);
  job.status = { failed: 1 };
  expect(patches()).toEqual([['Job', { backoffLimit: 1 }]]);
  job.spec.backoffLimit = 1;
  expect(patches()).toEqual(STOP_POD);
});

test("the main containers of a running job are Ray's and the submitter", () => {
  const { fixture, pod } = ended(0);
  fixture.job.status.jobStatus = 'RUNNING';
  fixture.head.spec.containers.unshift({ name: 'proxy' });
  const { isMain } = fixture.controls();
  const mainOf = (one) =>
    one.spec.containers.map(({ name }) => name).filter((name) => isMain(name, one));
  expect([mainOf(fixture.head), mainOf(pod)]).toEqual([['ray'], ['ray-job-submitter']]);
});
