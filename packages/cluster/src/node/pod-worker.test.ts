import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { SimulatedPod } from '../simulated/simulated-pod.js';
import { PodWorker } from './pod-worker.js';

beforeEach(() => {
  jest.useFakeTimers();
});
afterEach(() => {
  jest.useRealTimers();
});
const pass = (seconds) => jest.advanceTimersByTimeAsync(seconds * 1000);
const sleeper = (name, seconds) => ({ name, image: 'image', command: ['sleep', String(seconds)] });

const withMain = (more) => ({ containers: [{ name: 'main', image: 'image', ...more }] });

/** `status` is what the Pod reported before a reboot. */
function start(spec, script = {}, status = undefined) {
  const pod = {
    metadata: { name: 'pod', annotations: {} },
    spec: { restartPolicy: 'Never', ...withMain(), ...spec },
    status,
  };
  const annotate = (changes) => {
    for (const [key, value] of Object.entries(changes)) {
      if (value === null) delete pod.metadata.annotations[`simulate.headway.dev/${key}`];
      else pod.metadata.annotations[`simulate.headway.dev/${key}`] = value;
    }
  };
  annotate(script);
  const events = [];
  const worker = new PodWorker(
    {
      pod,
      podIP: '10.244.0.2',
      record: ({ reason, message }) => events.push(`${reason}: ${message}`),
    },
    (context, script) => new SimulatedPod(context, script),
    () => undefined,
  );
  return {
    worker,
    events,
    count: (reason) => events.filter((event) => event.startsWith(`${reason}:`)).length,
    main: () => worker.status().containerStatuses[0],
    condition: (type) => worker.status().conditions.find((one) => one.type === type),
    remove(deletionGracePeriodSeconds) {
      Object.assign(pod.metadata, { deletionTimestamp: 'now', deletionGracePeriodSeconds });
      worker.refresh();
    },
    rescript(changes) {
      annotate(changes);
      worker.refresh();
    },
  };
}

test.each([
  ['Never', '0', 'Succeeded'],
  ['Never', '1', 'Failed'],
  ['OnFailure', '0', 'Succeeded'],
  ['OnFailure', '1', 'Running'],
  ['Always', '0', 'Running'],
])('under %s, exit code %s leaves the Pod %s', async (restartPolicy, code, phase) => {
  const { worker } = start({ restartPolicy }, { 'run-for': '1s', 'exit-code': code });
  await pass(5);
  expect(worker.status().phase).toBe(phase);
});

test('with no script, a batch Pod runs for a second and any other for ever', async () => {
  const batch = start({});
  const service = start({ restartPolicy: 'Always' });
  await pass(0.999);
  expect(batch.worker.status().phase).toBe('Running');
  await pass(0.002);
  expect(batch.worker.status().phase).toBe('Succeeded');
  await pass(86_400 * 40);
  expect(service.main()).toMatchObject({ ready: true, restartCount: 0 });
});

test('the wait between restarts doubles, up to five minutes', async () => {
  const { main } = start({ restartPolicy: 'Always' }, { 'run-for': '0s' });
  await pass(1);
  for (const [index, seconds] of [10, 20, 40, 80, 160, 300, 300].entries()) {
    expect(main()).toMatchObject({
      restartCount: index + 1,
      state: { waiting: { message: expect.stringContaining(`back-off ${seconds}s`) } },
    });
    await pass(seconds);
  }
});

test('init containers run in turn, before the others', async () => {
  const { worker, main } = start({
    initContainers: [sleeper('a', 2), sleeper('b', 2)],
    containers: [sleeper('main', 9)],
  });
  await pass(3);
  expect(main().state).toEqual({ waiting: { reason: 'PodInitializing' } });
  expect(worker.status()).toMatchObject({ phase: 'Pending' });
  expect(worker.status().conditions).toContainEqual(
    expect.objectContaining({
      type: 'Initialized',
      status: 'False',
      message: 'containers with incomplete status: [b]',
    }),
  );
  await pass(2);
  expect(worker.status().phase).toBe('Running');
});

test('a Pod ends with its last container, and its sidecar does not count', async () => {
  const initContainers = [{ name: 'side', image: 'image', restartPolicy: 'Always' }];
  const { worker } = start({ initContainers, containers: [sleeper('a', 1), sleeper('b', 5)] });
  await pass(2);
  expect(worker.status().phase).toBe('Running');
  await pass(4);
  expect(worker.status()).toMatchObject({
    phase: 'Succeeded',
    initContainerStatuses: [{ state: { terminated: { exitCode: 143 } } }],
  });
});

test.each([
  ['5s', 143],
  ['40s', 137],
])('a Pod that takes %s of a 30 s grace period exits with %d', async (time, exitCode) => {
  const { remove, main } = start({}, { 'run-for': 'forever', 'stop-after': time });
  await pass(1);
  remove(30);
  await pass(parseInt(time) - 1);
  expect(main().state.running).toBeDefined();
  await pass(2);
  expect(main().state.terminated.exitCode).toBe(exitCode);
});

test('a Pod that never started fails when it is deleted, or at its deadline', async () => {
  const [deleted, late] = [{}, { activeDeadlineSeconds: 60 }].map((spec) =>
    start(spec, { stuck: 'ErrImagePull' }),
  );
  await pass(59);
  deleted.remove(30);
  await pass(0.5);
  expect(deleted.worker.status().phase).toBe('Failed');
  expect(deleted.main().state.terminated.reason).toBe('ContainerStatusUnknown');
  expect(late.worker.status().phase).toBe('Pending');
  await pass(1);
  expect(late.worker.status()).toMatchObject({ phase: 'Failed', reason: 'DeadlineExceeded' });
});

test('leaves no timer behind, even if it would never have stopped', async () => {
  const { worker, remove } = start(
    { activeDeadlineSeconds: 600 },
    { 'run-for': '1h', 'stop-after': 'forever' },
  );
  await pass(1);
  remove(30);
  worker.abandon();
  await worker.ended;
  expect(jest.getTimerCount()).toBe(0);
});

test('containers are reported in the order of their names, and init containers in their own', () => {
  const [a, b, y, z] = ['a', 'b', 'y', 'z'].map((name) => sleeper(name, 1));
  const status = start({ initContainers: [z, y], containers: [b, a] }).worker.status();
  const names = [...status.initContainerStatuses, ...status.containerStatuses].map((c) => c.name);
  expect(names).toEqual(['z', 'y', 'a', 'b']);
});

test('the sandbox and the address are reported only after the pull', async () => {
  const { worker, main, condition, events } = start({}, { 'pull-for': '10m' });
  await pass(599);
  expect(main().state).toEqual({ waiting: { reason: 'ContainerCreating' } });
  expect([condition('PodReadyToStartContainers').status, worker.status().podIP]).toEqual([
    'False',
    undefined,
  ]);
  await pass(1.5);
  expect([condition('PodReadyToStartContainers').status, worker.status().podIP]).toEqual([
    'True',
    '10.244.0.2',
  ]);
  expect(events).toEqual([
    'Pulling: Pulling image "image"',
    'Pulled: Successfully pulled image "image" in 600s',
    'Created: Created container: main',
    'Started: Started container main',
  ]);
});

test('a failed pull backs off, and still shows that while a later one succeeds', async () => {
  const { main, count, rescript } = start({}, { 'pull-error': 'not found', 'run-for': 'forever' });
  await pass(1);
  expect(main().state.waiting).toEqual({ reason: 'ErrImagePull', message: 'not found' });
  await pass(68);
  expect([main().state.waiting.reason, count('Pulling')]).toEqual(['ImagePullBackOff', 3]);
  rescript({ 'pull-error': null, 'pull-for': '1m' });
  await pass(59);
  expect([main().state.waiting.reason, count('Pulling')]).toEqual(['ImagePullBackOff', 4]);
  await pass(2);
  expect(main().ready).toBe(true);
});

test.each([
  ['IfNotPresent', {}, 'Pulled'],
  ['Always', {}, 'Pulling'],
  ['Never', {}, 'Pulled'],
  ['Never', { 'pull-for': '1s' }, 'ErrImageNeverPull'],
])(
  'under %s, with the script %j, the first Event is %s',
  async (imagePullPolicy, script, reason) => {
    const { events } = start(withMain({ imagePullPolicy }), script);
    await pass(0);
    expect(events[0].split(':')[0]).toBe(reason);
  },
);

test('a Pod that is deleted in its pull ends, and starts nothing', async () => {
  const { worker, remove, count } = start({}, { 'pull-for': 'forever' });
  await pass(1);
  remove(30);
  await pass(1);
  expect([worker.status().phase, count('Created')]).toEqual(['Failed', 0]);
});

test.each([
  [{ runAsNonRoot: true }, undefined, undefined],
  [{ runAsNonRoot: true }, '65532', undefined],
  [{ runAsNonRoot: true }, '0', 'image will run as root'],
  [{ runAsNonRoot: true }, 'ray', 'non-numeric user (ray)'],
  [{ runAsNonRoot: true, runAsUser: 1 }, '0', undefined],
  [{ runAsNonRoot: true, runAsUser: 0 }, undefined, 'breaks non-root policy'],
  [{}, '0', undefined],
])('%j with an image of user %s: %s', async (securityContext, user, refusal) => {
  const { main } = start({ securityContext }, user && { 'image-user': user });
  await pass(0);
  expect(main().state.waiting?.message).toEqual(refusal && expect.stringContaining(refusal));
});

test('a command that cannot start shows RunContainerError, and then backs off', async () => {
  const { main, count } = start({ restartPolicy: 'OnFailure' }, { 'start-error': 'no driver' });
  await pass(1);
  expect(main()).toMatchObject({
    restartCount: 0,
    state: { waiting: { reason: 'RunContainerError', message: 'no driver' } },
    lastState: { terminated: { exitCode: 128, startedAt: '1970-01-01T00:00:00Z' } },
  });
  await pass(20);
  expect(main().state.waiting.message).toContain('back-off 20s');
  expect(count('Started')).toBe(0);
});

test('a failing readiness probe counts at its failure threshold, and can recover', async () => {
  const { main, count, rescript } = start(withMain({ readinessProbe: {} }), {
    'run-for': 'forever',
  });
  await pass(100);
  rescript({ failing: 'readinessProbe' });
  await pass(15);
  expect([main().ready, count('Unhealthy')]).toEqual([true, 2]);
  await pass(10);
  expect(main().ready).toBe(false);
  rescript({ failing: null });
  await pass(10);
  expect(main().ready).toBe(true);
});

test.each(['liveness', 'startup'])('a failing %s probe restarts the container', async (probe) => {
  const spec = { restartPolicy: 'Always', ...withMain({ [`${probe}Probe`]: {} }) };
  const { main, events } = start(spec, { failing: `${probe}Probe` });
  await pass(19);
  expect(main()).toMatchObject({ restartCount: 0, started: probe === 'liveness' });
  await pass(2);
  expect(main()).toMatchObject({ restartCount: 1, lastState: { terminated: { exitCode: 143 } } });
  expect(events).toContain(`Killing: Container main failed ${probe} probe, will be restarted`);
});

test('a probe that the Pod lacks cannot be made to fail', async () => {
  const { worker } = start({}, { failing: 'livenessProbe' });
  await pass(1);
  expect(worker.status()).toMatchObject({
    phase: 'Pending',
    message: expect.stringContaining('names livenessProbe'),
  });
});

test('an OOM kill is for the container that is named', async () => {
  const containers = [sleeper('a', 99), sleeper('b', 99)];
  const { worker } = start({ containers }, { container: 'b', 'oom-after': '5s' });
  await pass(6);
  expect(worker.status().containerStatuses.map(({ state }) => state.terminated?.reason)).toEqual([
    undefined,
    'OOMKilled',
  ]);
});

test.each([
  [{}, 'low on resource: memory', 'TerminationByKubelet'],
  [{ 'ephemeral-storage': '5Mi' }, 'total limit of containers 5Mi', undefined],
])('an eviction with the limits %j says "%s"', async (limits, words, disruption) => {
  const spec = { restartPolicy: 'Always', ...withMain({ resources: { limits } }) };
  const { worker, main, condition } = start(spec, { 'pull-for': '5s', 'evict-after': '5s' });
  await pass(9);
  expect(worker.status().phase).toBe('Running');
  await pass(2);
  expect(worker.status()).toMatchObject({
    phase: 'Failed',
    reason: 'Evicted',
    message: expect.stringContaining(words),
  });
  expect(condition('DisruptionTarget')?.reason).toBe(disruption);
  expect(main()).toMatchObject({
    restartCount: 1,
    state: { terminated: { reason: 'ContainerStatusUnknown' } },
  });
});

test('a rejected Pod has a reason and nothing else', async () => {
  const { worker, events } = start(
    { restartPolicy: 'Always' },
    { rejected: 'UnexpectedAdmissionError' },
  );
  await worker.ended;
  expect(worker.status()).toEqual({
    phase: 'Failed',
    reason: 'UnexpectedAdmissionError',
    message: expect.stringMatching(/^Pod was rejected: /),
    startTime: expect.any(String),
  });
  expect(events).toEqual([expect.stringMatching(/^UnexpectedAdmissionError: /)]);
});

test('after a reboot, init containers run again while the Pod stays Running', async () => {
  const spec = {
    restartPolicy: 'OnFailure',
    initContainers: [sleeper('init', 5)],
    containers: [sleeper('main', 99)],
  };
  const before = start(spec);
  await pass(6);
  const { worker, main } = start(spec, {}, before.worker.status());
  await pass(4);
  expect(worker.status()).toMatchObject({
    phase: 'Running',
    initContainerStatuses: [{ restartCount: 1, state: { running: {} } }],
  });
  expect(main()).toMatchObject({ restartCount: 0, state: { terminated: { exitCode: 255 } } });
  await pass(2);
  expect(main()).toMatchObject({
    restartCount: 1,
    ready: true,
    lastState: { terminated: { reason: 'Unknown' } },
  });
});
