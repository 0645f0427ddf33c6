import { expect, test } from '@jest/globals';
import { recordedAnswer } from '../../dashboard/recorded.js';
import { ago, runningJob, shown } from '../job.fixture.js';

const TIMED_OUT = 'JobStatusCheckTimeoutExceeded';
const ANNOTATION = 'ray.headway.dev/dashboard-outage';

/** A job whose dashboard does not answer, with a status that says that this has lasted too long. */
function overdue(flags = {}) {
  const fixture = runningJob(flags);
  fixture.reading = { ok: false, error: 'no answer' };
  fixture.job.status.jobStatusCheckFailureStartTime = ago(301);
  fixture.objects.push({ kind: 'Node', metadata: { name: 'node' } });
  return fixture;
}

/** Has the fixture's operator ask its question, and get this reply. */
async function ask(fixture, status, text) {
  fixture.decide();
  const call = { request: async () => ({ status, text }) };
  await fixture.settings.source.ask(fixture.asked[0], call).catch(() => undefined);
}
const reach = (fixture) => ask(fixture, 200, '{"status":"RUNNING"}');

function unready({ head: { status } }, ready) {
  status.conditions = [{ type: 'Ready', status: 'False' }];
  status.containerStatuses[0].ready = ready;
}

const recording = (seconds) => (fixture) =>
  (fixture.job.metadata.annotations = {
    [ANNOTATION]: JSON.stringify({ uid: 'job-uid', version: 1, since: ago(seconds) }),
  });

test.each([
  ['another operator left the time', () => undefined],
  ['only a mesh has answered', (fixture) => ask(fixture, 403, 'RBAC: access denied')],
  ['the record is of an earlier outage', recording(900)],
  ["only the head's sidecar is not ready", (fixture) => unready(fixture, true)],
])('a job waits for a dashboard that was never reached, if %s', async (_, prepare) => {
  const fixture = overdue();
  await prepare(fixture);
  const { outcome, status } = fixture.decide();
  expect(outcome).toMatchObject({
    reason: 'DashboardNeverReached',
    message: expect.stringMatching(/no answer.*NetworkPolicies.*mesh.*--use-kubernetes-proxy/),
  });
  expect(status).not.toHaveProperty('jobDeploymentStatus');
  expect(status).toHaveProperty('jobStatusCheckFailureStartTime', undefined);
});

test('so does one whose head Service cannot be used', () => {
  const fixture = overdue();
  fixture.service.spec.type = 'ExternalName';
  expect(fixture.decide().outcome.reason).toBe('DashboardUnreachable');
});

test.each([
  ['this operator has reached it', reach],
  ['the last leader had reached it', recording(301)],
  ["Ray's container is not ready", (fixture) => unready(fixture, false)],
  [
    "the head's Node is gone",
    (fixture) => {
      unready(fixture, true);
      fixture.objects.pop();
    },
  ],
  [
    'a head with fault tolerance is not replaced',
    (fixture) => {
      fixture.cluster.spec.gcsFaultToleranceOptions = { redisAddress: 'r:1' };
      fixture.remove(fixture.head);
    },
  ],
])('a job fails for a dashboard that does not answer, if %s', async (_, prepare) => {
  const fixture = overdue();
  await prepare(fixture);
  expect(fixture.decide().status).toMatchObject({
    jobDeploymentStatus: 'Failed',
    reason: TIMED_OUT,
  });
});

test('an outage is recorded only by an operator that has reached the dashboard', async () => {
  const fixture = overdue();
  fixture.job.status.jobStatusCheckFailureStartTime = ago(10);
  unready(fixture, false);
  const records = () =>
    fixture
      .decide()
      .writes.flatMap(({ patch }) => patch?.metadata?.annotations?.[ANNOTATION] ?? []);
  expect(records()).toEqual([]);
  await reach(fixture);
  expect(records()).toEqual([recording(10)(fixture)[ANNOTATION]]);
  expect(records()).toEqual([]);
});

test('from what a job records, `headway why` comes to the same wait', () => {
  const fixture = overdue();
  const reasonRecalled = () => {
    fixture.reading = recordedAnswer(fixture.job);
    return fixture.decide().outcome.reason;
  };
  fixture.job.status.jobStatusCheckFailureStartTime = ago(10);
  expect(reasonRecalled()).toBe('DashboardUnreachable');
  delete fixture.job.status.jobStatusCheckFailureStartTime;
  fixture.job.metadata.annotations = shown('DashboardNeverReached', 'The operator has not');
  expect(reasonRecalled()).toBe('DashboardNeverReached');
});
