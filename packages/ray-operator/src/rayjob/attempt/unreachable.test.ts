import { expect, test } from '@jest/globals';
import { recordedAnswer } from '../../dashboard/recorded.js';
import { ago, runningJob, shown } from '../job.fixture.js';

const TIMED_OUT = 'JobStatusCheckTimeoutExceeded';
const ANNOTATION = 'ray.headway.dev/dashboard-outage';

/** Its dashboard is silent, and the status says that it has been for too long. */
function overdue(flags = {}) {
  const scene = runningJob(flags);
  scene.reading = { ok: false, error: 'no answer' };
  scene.job.status.jobStatusCheckFailureStartTime = ago(301);
  scene.objects.push({ kind: 'Node', metadata: { name: 'node' } });
  return scene;
}

/** Has the scene's operator ask its question, and get this reply. */
async function ask(scene, status, text) {
  scene.decide();
  const call = { request: async () => ({ status, text }) };
  await scene.settings.source.ask(scene.asked[0], call).catch(() => undefined);
}
const reach = (scene) => ask(scene, 200, '{"status":"RUNNING"}');

function unready({ head: { status } }, ready) {
  status.conditions = [{ type: 'Ready', status: 'False' }];
  status.containerStatuses[0].ready = ready;
}

const recording = (seconds) => (scene) =>
  (scene.job.metadata.annotations = {
    [ANNOTATION]: JSON.stringify({ uid: 'job-uid', version: 1, since: ago(seconds) }),
  });

test.each([
  ['another operator left the time', () => undefined],
  ['only a mesh has answered', (scene) => ask(scene, 403, 'RBAC: access denied')],
  ['the record is of an earlier outage', recording(900)],
  ["only the head's sidecar is not ready", (scene) => unready(scene, true)],
])('a job waits for a dashboard that was never reached, if %s', async (_, prepare) => {
  const scene = overdue();
  await prepare(scene);
  const { outcome, status } = scene.decide();
  expect(outcome).toMatchObject({
    reason: 'DashboardNeverReached',
    message: expect.stringMatching(/no answer.*NetworkPolicies.*mesh.*--use-kubernetes-proxy/),
  });
  expect(status).not.toHaveProperty('jobDeploymentStatus');
  expect(status).toHaveProperty('jobStatusCheckFailureStartTime', undefined);
});

test('so does one whose head Service cannot be used', () => {
  const scene = overdue();
  scene.service.spec.type = 'ExternalName';
  expect(scene.decide().outcome.reason).toBe('DashboardUnreachable');
});

test.each([
  ['this operator has reached it', reach],
  ['the last leader had reached it', recording(301)],
  ["Ray's container is not ready", (scene) => unready(scene, false)],
  [
    "the head's Node is gone",
    (scene) => {
      unready(scene, true);
      scene.objects.pop();
    },
  ],
  [
    'a head with fault tolerance is not replaced',
    (scene) => {
      scene.cluster.spec.gcsFaultToleranceOptions = { redisAddress: 'r:1' };
      scene.remove(scene.head);
    },
  ],
])('a job fails for a silent dashboard, if %s', async (_, prepare) => {
  const scene = overdue();
  await prepare(scene);
  expect(scene.decide().status).toMatchObject({ jobDeploymentStatus: 'Failed', reason: TIMED_OUT });
});

test('an outage is recorded only by an operator that has reached the dashboard', async () => {
  const scene = overdue();
  scene.job.status.jobStatusCheckFailureStartTime = ago(10);
  unready(scene, false);
  const records = () =>
    scene.decide().writes.flatMap(({ patch }) => patch?.metadata?.annotations?.[ANNOTATION] ?? []);
  expect(records()).toEqual([]);
  await reach(scene);
  expect(records()).toEqual([recording(10)(scene)[ANNOTATION]]);
  expect(records()).toEqual([]);
});

test('from what a job records, `headway why` comes to the same wait', () => {
  const scene = overdue();
  const reasonRecalled = () => {
    scene.reading = recordedAnswer(scene.job);
    return scene.decide().outcome.reason;
  };
  scene.job.status.jobStatusCheckFailureStartTime = ago(10);
  expect(reasonRecalled()).toBe('DashboardUnreachable');
  delete scene.job.status.jobStatusCheckFailureStartTime;
  scene.job.metadata.annotations = shown('DashboardNeverReached', 'The operator has not');
  expect(reasonRecalled()).toBe('DashboardNeverReached');
});
