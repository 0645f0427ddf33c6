import { describe, expect, test } from '@jest/globals';
import { controllerReference } from '@headway-k8s/core';
import { workerGroup } from '../../cluster.fixture.js';
import { ago, CLUSTER, runningJob, shown } from '../job.fixture.js';

const SILENT = { ok: false, error: 'no answer' };
const stateAfter = (scene) =>
  scene.decide().status?.jobDeploymentStatus ?? scene.job.status.jobDeploymentStatus;
const says = (reason, words) => ({ reason, message: expect.stringMatching(words) });

/** The job has been sent once, that long ago, and Ray does not have it. */
function sent(scene, seconds) {
  scene.enter('Running');
  const { startTime } = scene.job.status;
  const record = { uid: 'job-uid', version: 1, cluster: CLUSTER, startTime, head: 'undefined/0' };
  scene.job.metadata.annotations = {
    'ray.headway.dev/submission': JSON.stringify({ ...record, at: ago(seconds) }),
  };
}

describe('a healthy job is not failed', () => {
  test('when its cluster is deleted after Ray has said that it succeeded', () => {
    const scene = runningJob();
    const { job, cluster, objects } = scene;
    job.spec.submissionMode = 'K8sJobMode';
    Object.assign(job.status, { jobStatus: 'SUCCEEDED', rayJobInfo: { endTime: ago(1) } });
    const metadata = { name: 'train', ownerReferences: [controllerReference(job)] };
    objects.push({ kind: 'Job', metadata, spec: {} });
    expect(stateAfter(scene)).toBe('Running');
    cluster.metadata.deletionTimestamp = ago(0);
    expect(scene.decide().status).toMatchObject({ jobStatus: 'SUCCEEDED', succeeded: 1 });
  });

  test("while Ray still runs it in its head's grace period", () => {
    const scene = runningJob();
    scene.head.metadata.deletionTimestamp = ago(-30);
    expect(stateAfter(scene)).toBe('Running');
    scene.reading = SILENT;
    expect(stateAfter(scene)).toBe('Failed');
  });

  test('when the operator went down just before it was to submit it', () => {
    const scene = runningJob();
    sent(scene, 600);
    expect(stateAfter(scene)).toBe('Running');
    expect(scene.decide().writes).toContainEqual(expect.objectContaining({ verb: 'act' }));
    Object.assign(scene.job.metadata.annotations, shown('FailedToSubmit', 'no such pip'));
    expect(scene.decide().status).toMatchObject(says('SubmissionFailed', 'no such pip'));
  });

  test('when an edit to its cluster renumbers a port that the Service keeps', () => {
    const scene = runningJob();
    const [ray] = scene.cluster.spec.headGroupSpec.template.spec.containers;
    ray.ports = [{ name: 'dashboard', containerPort: 9000 }];
    scene.decide();
    expect(scene.asked[0]).toContain(`http://${CLUSTER}-head-svc.ns.svc.cluster.local:8265`);
  });
});

test.each([
  ['leads out of the cluster', ({ service }) => (service.spec.type = 'ExternalName')],
  ['selects other Pods', ({ service }) => (service.spec.selector = { app: 'vault' })],
  [
    'is only a name in the spec',
    ({ cluster }) => (cluster.spec.headGroupSpec.headService = { metadata: { name: 'a.test' } }),
  ],
])('nothing is sent to a head Service that %s', (_, edit) => {
  const scene = runningJob();
  edit(scene);
  expect(scene.decide().outcome).toMatchObject(says('DashboardUnreachable', 'head Service'));
  expect(scene.asked).toEqual([]);
});

test("storing Ray's answer does not discard it, so a dashboard that then hangs delays no deadline", () => {
  const scene = runningJob();
  scene.decide();
  delete scene.job.status.jobStatus;
  scene.decide();
  expect(new Set(scene.asked).size).toBe(1);
});

test('a name that no Secret can have is not looked up, as a failed read would hold the finalizer', () => {
  const scene = runningJob();
  scene.cluster.spec.authOptions = { mode: 'token', secretName: 'a/b' };
  scene.job.metadata.deletionTimestamp = ago(60);
  scene.decide();
  expect(scene.read).not.toContain('Secret a/b');
});

test('deletion waits for a submission that may be on its way to a selected cluster', () => {
  const scene = runningJob();
  scene.select();
  sent(scene, 1);
  scene.job.metadata.deletionTimestamp = ago(0);
  expect(scene.decide().writes.length).toBe(0);
  scene.job.metadata.deletionTimestamp = ago(10);
  expect(scene.decide().writes).toMatchObject([{ patch: { metadata: { finalizers: [] } } }]);
});

describe('an edit before anything is made takes effect', () => {
  test('from a selector that looks like a generated name', () => {
    const scene = runningJob();
    scene.enter('Initializing');
    scene.select('shared');
    expect(scene.decide().status.rayClusterName).toBe('shared');
  });

  test('from InteractiveMode, which has chosen no id', () => {
    const scene = runningJob();
    scene.enter('Initializing');
    scene.select();
    delete scene.job.status.jobId;
    expect(scene.decide().status.jobId).toBe('train-zzzzz');
  });
});

describe('a malformed part that the job does not use stops nothing', () => {
  test('a submitter template in HTTPMode', () => {
    const scene = runningJob();
    scene.job.spec.submitterPodTemplate = { spec: {} };
    expect(scene.decide().outcome.state).toBe('progressing');
  });

  test('a cluster spec beside a selector', () => {
    const scene = runningJob();
    scene.enter('Initializing');
    scene.select();
    scene.job.spec.submissionMode = 'K8sJobMode';
    scene.job.spec.rayClusterSpec = { headGroupSpec: { template: { spec: {} } } };
    expect(scene.decide().writes).toMatchObject([{ verb: 'create', kind: { kind: 'Job' } }]);
  });
});

test('one that KubeRay found invalid only after its end is not run again', () => {
  const scene = runningJob();
  Object.assign(scene.job.status, {
    jobDeploymentStatus: 'ValidationFailed',
    jobStatus: 'SUCCEEDED',
    endTime: ago(5),
    rayJobInfo: { endTime: ago(5) },
  });
  expect(scene.decide().writes).toEqual([]);
  scene.remove(...scene.objects);
  expect(stateAfter(scene)).toBe('ValidationFailed');
});

describe('the cause is named', () => {
  function loseNode({ head }) {
    head.status.conditions = [{ type: 'Ready', status: 'False' }];
  }

  test("when the head's Node is lost under a running job", () => {
    const scene = runningJob();
    loseNode(scene);
    scene.reading = SILENT;
    expect(scene.decide().outcome).toMatchObject(says('DashboardUnreachable', 'Node node'));
    scene.job.status.jobStatusCheckFailureStartTime = ago(301);
    expect(scene.decide().status).toMatchObject(says('JobStatusCheckTimeoutExceeded', 'Node node'));
  });

  test('when Ray has died in the head', () => {
    const scene = runningJob();
    const state = { terminated: { exitCode: 137, reason: 'OOMKilled' } };
    scene.head.status = { phase: 'Failed', containerStatuses: [{ name: 'ray', state }] };
    scene.reading = SILENT;
    expect(scene.decide().status).toMatchObject(says('AppFailed', 'exit code 137 .OOMKilled'));
  });

  test('when a sidecar was only killed with a head in which Ray had died', () => {
    const scene = runningJob();
    scene.enter('Initializing');
    scene.job.spec.submissionMode = 'SidecarMode';
    const containerStatuses = [
      { name: 'ray', state: { terminated: { exitCode: 2 } } },
      { name: 'ray-job-submitter', state: { terminated: { exitCode: 143 } } },
    ];
    scene.head.status = { phase: 'Failed', containerStatuses };
    scene.reading = SILENT;
    expect(scene.decide().status).toMatchObject(
      says('SubmissionFailed', 'ray end with exit code 2'),
    );
  });

  test('when its cluster is left to another controller', () => {
    const scene = runningJob();
    scene.enter('Initializing');
    scene.cluster.spec.managedBy = 'kueue.x-k8s.io/multikueue';
    scene.remove(scene.head);
    expect(scene.decide().outcome).toMatchObject(says('RayClusterNotReady', 'multikueue'));
  });

  test('when there is no head to submit an interactive job to', () => {
    const scene = runningJob();
    scene.enter('Waiting');
    scene.job.spec.submissionMode = 'InteractiveMode';
    loseNode(scene);
    expect(scene.decide().outcome).toMatchObject(says('WaitingForJobId', 'Node node'));
  });

  test('in the status, when it is a refused write', () => {
    const scene = runningJob();
    scene.enter('Initializing');
    scene.remove(...scene.objects);
    scene.job.metadata.annotations = shown('FailedToCreateRayCluster', 'exceeded quota');
    expect(scene.decide().status.message).toBe('exceeded quota');
  });

  test.each(['Suspending', 'Retrying'])('in the status, while it is %s', (state) => {
    const scene = runningJob();
    scene.enter(state);
    scene.job.metadata.annotations = shown('PodsTerminating', 'head has not stopped');
    expect(scene.decide().status?.message).toBe('head has not stopped');
  });
});

describe('under Volcano', () => {
  function unadmitted() {
    const scene = runningJob({ 'batch-scheduler': 'volcano' });
    scene.enter('Initializing');
    scene.cluster.metadata.labels = {
      'ray.io/originated-from-crd': 'RayJob',
      'ray.io/originated-from-cr-name': 'train',
    };
    Object.assign(scene.head, { spec: { containers: [] }, status: {} });
    const conditions = [{ type: 'Unschedulable', status: 'True', message: 'the queue is full' }];
    const group = {
      kind: 'PodGroup',
      metadata: { name: 'ray-train-pg', ownerReferences: [controllerReference(scene.job)] },
      spec: { minMember: 1, minResources: {} },
      status: { phase: 'Pending', conditions },
    };
    scene.objects.push(group);
    return { ...scene, group };
  }
  const groupWrites = (scene) =>
    scene.decide().writes.filter(({ kind }) => kind?.kind === 'PodGroup');

  test("the scheduler's words are passed up", () => {
    expect(unadmitted().decide().outcome).toMatchObject(says('PodGroupPending', 'queue is full'));
  });

  test('the gang does not grow by an edit that never reaches the cluster', () => {
    const scene = unadmitted();
    scene.job.spec.rayClusterSpec.workerGroupSpecs = [workerGroup({ replicas: 5 })];
    expect(groupWrites(scene).map(({ patch }) => patch?.spec?.minMember)).toEqual([undefined]);
  });

  test('a PodGroup that is deleted under a running job is made again, for its later Pods', () => {
    const scene = runningJob({ 'batch-scheduler': 'volcano' });
    expect(groupWrites(scene)).toMatchObject([{ verb: 'create' }]);
  });
});
