import { describe, expect, test } from '@jest/globals';
import { controllerReference } from '@headway-k8s/core';
import { workerGroup } from '../../cluster.fixture.js';
import { ago, CLUSTER, runningJob, shown } from '../job.fixture.js';

const NO_ANSWER = { ok: false, error: 'no answer' };
const stateAfter = (fixture) =>
  fixture.decide().status?.jobDeploymentStatus ?? fixture.job.status.jobDeploymentStatus;
const withReason = (reason, words) => ({ reason, message: expect.stringMatching(words) });

/** The job has been sent once, that long ago, and Ray does not have it. */
function sent(fixture, seconds) {
  fixture.enter('Running');
  const { startTime } = fixture.job.status;
  const record = { uid: 'job-uid', version: 1, cluster: CLUSTER, startTime, head: 'undefined/0' };
  fixture.job.metadata.annotations = {
    'ray.headway.dev/submission': JSON.stringify({ ...record, at: ago(seconds) }),
  };
}

describe('a healthy job is not failed', () => {
  test('when its cluster is deleted after Ray has said that it succeeded', () => {
    const fixture = runningJob();
    const { job, cluster, objects } = fixture;
    job.spec.submissionMode = 'K8sJobMode';
    Object.assign(job.status, { jobStatus: 'SUCCEEDED', rayJobInfo: { endTime: ago(1) } });
    const metadata = {
      name: 'train',
      namespace: 'ns',
      ownerReferences: [controllerReference(job)],
    };
    objects.push({ kind: 'Job', metadata, spec: {} });
    expect(stateAfter(fixture)).toBe('Running');
    cluster.metadata.deletionTimestamp = ago(0);
    expect(fixture.decide().status).toMatchObject({ jobStatus: 'SUCCEEDED', succeeded: 1 });
  });

  test("while Ray still runs it in its head's grace period", () => {
    const fixture = runningJob();
    fixture.head.metadata.deletionTimestamp = ago(-30);
    expect(stateAfter(fixture)).toBe('Running');
    fixture.reading = NO_ANSWER;
    expect(stateAfter(fixture)).toBe('Failed');
  });

  test('when the operator went down just before it was to submit it', () => {
    const fixture = runningJob();
    sent(fixture, 600);
    expect(stateAfter(fixture)).toBe('Running');
    expect(fixture.decide().writes).toContainEqual(expect.objectContaining({ verb: 'act' }));
    Object.assign(fixture.job.metadata.annotations, shown('FailedToSubmit', 'no such pip'));
    expect(fixture.decide().status).toMatchObject(withReason('SubmissionFailed', 'no such pip'));
  });

  test('when an edit to its cluster renumbers a port that the Service keeps', () => {
    const fixture = runningJob();
    const [ray] = fixture.cluster.spec.headGroupSpec.template.spec.containers;
    ray.ports = [{ name: 'dashboard', containerPort: 9000 }];
    fixture.decide();
    expect(fixture.asked[0]).toContain(`http://${CLUSTER}-head-svc.ns.svc.cluster.local:8265`);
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
  const fixture = runningJob();
  edit(fixture);
  expect(fixture.decide().outcome).toMatchObject(
    withReason('DashboardUnreachable', 'head Service'),
  );
  expect(fixture.asked).toEqual([]);
});

test("storing Ray's answer does not discard it, so a dashboard that then hangs delays no deadline", () => {
  const fixture = runningJob();
  fixture.decide();
  delete fixture.job.status.jobStatus;
  fixture.decide();
  expect(new Set(fixture.asked).size).toBe(1);
});

test('a name that no Secret can have is not looked up, as a failed read would hold the finalizer', () => {
  const fixture = runningJob();
  fixture.cluster.spec.authOptions = { mode: 'token', secretName: 'a/b' };
  fixture.job.metadata.deletionTimestamp = ago(60);
  fixture.decide();
  expect(fixture.read).toContain(`RayCluster ${CLUSTER}`);
  expect(fixture.read).not.toContain('Secret a/b');
});

test('deletion waits for a submission that may be on its way to a selected cluster', () => {
  const fixture = runningJob();
  fixture.select();
  sent(fixture, 1);
  fixture.job.metadata.deletionTimestamp = ago(0);
  expect(fixture.decide().writes.length).toBe(0);
  fixture.job.metadata.deletionTimestamp = ago(10);
  expect(fixture.decide().writes).toMatchObject([{ patch: { metadata: { finalizers: [] } } }]);
});

describe('an edit before anything is made takes effect', () => {
  test('from a selector that looks like a generated name', () => {
    const fixture = runningJob();
    fixture.enter('Initializing');
    fixture.select('shared');
    expect(fixture.decide().status.rayClusterName).toBe('shared');
  });

  test('from InteractiveMode, which has chosen no id', () => {
    const fixture = runningJob();
    fixture.enter('Initializing');
    fixture.select();
    delete fixture.job.status.jobId;
    expect(fixture.decide().status.jobId).toBe('train-zzzzz');
  });
});

describe('a malformed part that the job does not use stops nothing', () => {
  test('a submitter template in HTTPMode', () => {
    const fixture = runningJob();
    fixture.job.spec.submitterPodTemplate = { spec: {} };
    expect(fixture.decide().outcome.state).toBe('progressing');
  });

  test('a cluster spec beside a selector', () => {
    const fixture = runningJob();
    fixture.enter('Initializing');
    fixture.select();
    fixture.job.spec.submissionMode = 'K8sJobMode';
    fixture.job.spec.rayClusterSpec = { headGroupSpec: { template: { spec: {} } } };
    expect(fixture.decide().writes).toMatchObject([{ verb: 'create', kind: { kind: 'Job' } }]);
  });
});

test('one that KubeRay found invalid only after its end is not run again', () => {
  const fixture = runningJob();
  Object.assign(fixture.job.status, {
    jobDeploymentStatus: 'ValidationFailed',
    jobStatus: 'SUCCEEDED',
    endTime: ago(5),
    rayJobInfo: { endTime: ago(5) },
  });
  expect(fixture.decide().writes).toEqual([]);
  fixture.remove(...fixture.objects);
  expect(stateAfter(fixture)).toBe('ValidationFailed');
});

describe('the cause is named', () => {
  function loseNode({ head }) {
    head.status.conditions = [{ type: 'Ready', status: 'False' }];
  }

  test("when the head's Node is lost under a running job", () => {
    const fixture = runningJob();
    loseNode(fixture);
    fixture.reading = NO_ANSWER;
    expect(fixture.decide().outcome).toMatchObject(withReason('DashboardUnreachable', 'Node node'));
    fixture.job.status.jobStatusCheckFailureStartTime = ago(301);
    expect(fixture.decide().status).toMatchObject(
      withReason('JobStatusCheckTimeoutExceeded', 'Node node'),
    );
  });

  test('when Ray has died in the head', () => {
    const fixture = runningJob();
    const state = { terminated: { exitCode: 137, reason: 'OOMKilled' } };
    fixture.head.status = { phase: 'Failed', containerStatuses: [{ name: 'ray', state }] };
    fixture.reading = NO_ANSWER;
    expect(fixture.decide().status).toMatchObject(
      withReason('AppFailed', 'exit code 137 .OOMKilled'),
    );
  });

  test('when a sidecar was only killed with a head in which Ray had died', () => {
    const fixture = runningJob();
    fixture.enter('Initializing');
    fixture.job.spec.submissionMode = 'SidecarMode';
    const containerStatuses = [
      { name: 'ray', state: { terminated: { exitCode: 2 } } },
      { name: 'ray-job-submitter', state: { terminated: { exitCode: 143 } } },
    ];
    fixture.head.status = { phase: 'Failed', containerStatuses };
    fixture.reading = NO_ANSWER;
    expect(fixture.decide().status).toMatchObject(
      withReason('SubmissionFailed', 'ray end with exit code 2'),
    );
  });

  test('when its cluster is left to another controller', () => {
    const fixture = runningJob();
    fixture.enter('Initializing');
    fixture.cluster.spec.managedBy = 'kueue.x-k8s.io/multikueue';
    fixture.remove(fixture.head);
    expect(fixture.decide().outcome).toMatchObject(withReason('RayClusterNotReady', 'multikueue'));
  });

  test('when there is no head to submit an interactive job to', () => {
    const fixture = runningJob();
    fixture.enter('Waiting');
    fixture.job.spec.submissionMode = 'InteractiveMode';
    loseNode(fixture);
    expect(fixture.decide().outcome).toMatchObject(withReason('WaitingForJobId', 'Node node'));
  });

  test('in the status, when it is a refused write', () => {
    const fixture = runningJob();
    fixture.enter('Initializing');
    fixture.remove(...fixture.objects);
    fixture.job.metadata.annotations = shown('FailedToCreateRayCluster', 'exceeded quota');
    expect(fixture.decide().status.message).toBe('exceeded quota');
  });

  test.each(['Suspending', 'Retrying'])('in the status, while it is %s', (state) => {
    const fixture = runningJob();
    fixture.enter(state);
    fixture.job.metadata.annotations = shown('PodsTerminating', 'head has not stopped');
    expect(fixture.decide().status?.message).toBe('head has not stopped');
  });
});

describe('under Volcano', () => {
  function unadmitted() {
    const fixture = runningJob({ 'batch-scheduler': 'volcano' });
    fixture.enter('Initializing');
    fixture.cluster.metadata.labels = {
      'ray.io/originated-from-crd': 'RayJob',
      'ray.io/originated-from-cr-name': 'train',
    };
    Object.assign(fixture.head, { spec: { containers: [] }, status: {} });
    const conditions = [{ type: 'Unschedulable', status: 'True', message: 'the queue is full' }];
    const group = {
      kind: 'PodGroup',
      metadata: {
        name: 'ray-train-pg',
        namespace: 'ns',
        ownerReferences: [controllerReference(fixture.job)],
      },
      spec: { minMember: 1, minResources: {} },
      status: { phase: 'Pending', conditions },
    };
    fixture.objects.push(group);
    return { ...fixture, group };
  }
  const groupWrites = (fixture) =>
    fixture.decide().writes.filter(({ kind }) => kind?.kind === 'PodGroup');

  test("the scheduler's message is the job's wait", () => {
    expect(unadmitted().decide().outcome).toMatchObject(
      withReason('PodGroupPending', 'queue is full'),
    );
  });

  test('the gang does not grow by an edit that never reaches the cluster', () => {
    const fixture = unadmitted();
    fixture.job.spec.rayClusterSpec.workerGroupSpecs = [workerGroup({ replicas: 5 })];
    expect(groupWrites(fixture).map(({ patch }) => patch?.spec?.minMember)).toEqual([undefined]);
  });

  test('a PodGroup that is deleted under a running job is made again, for its later Pods', () => {
    const fixture = runningJob({ 'batch-scheduler': 'volcano' });
    expect(groupWrites(fixture)).toMatchObject([{ verb: 'create' }]);
  });
});

test.each(['Running', 'Suspended', 'Complete'])(
  'a job that is %s deletes a cluster whose create was stored after its attempt was over',
  (state) => {
    const fixture = runningJob();
    const { cluster, objects } = fixture;
    fixture.enter(state);
    const labels = {
      'ray.io/originated-from-cr-name': 'train',
      'ray.io/originated-from-crd': 'RayJob',
    };
    const another = (name, more = {}) => ({
      ...cluster,
      metadata: { ...cluster.metadata, name, uid: name, labels, ...more },
    });
    cluster.metadata.labels = { ...cluster.metadata.labels, ...labels };
    objects.push(another('train-late1'), another('not-owned', { ownerReferences: [] }));
    const deleted = [...fixture.decide().writes].filter(({ verb }) => verb === 'delete');
    expect(deleted.map(({ target }) => target.metadata.name)).toEqual(['train-late1']);
  },
);
