import { afterEach, beforeEach, expect, jest, test } from '@jest/globals';
import { SimulatedPod } from '../simulated/simulated-pod.js';
import { PodLife } from './pod-life.js';

beforeEach(() => {
  jest.useFakeTimers();
});
afterEach(() => {
  jest.useRealTimers();
});
const pass = (seconds) => jest.advanceTimersByTimeAsync(seconds * 1000);
const sleeper = (name, seconds) => ({ name, image: 'image', command: ['sleep', String(seconds)] });

function start(spec, script = {}) {
  const annotations = Object.fromEntries(
    Object.entries(script).map(([key, value]) => [`simulate.headway.dev/${key}`, value]),
  );
  const pod = {
    metadata: { name: 'pod', annotations },
    spec: { restartPolicy: 'Never', containers: [{ name: 'main', image: 'image' }], ...spec },
  };
  const life = new PodLife(
    { pod, record: () => undefined },
    (context, script) => new SimulatedPod(context, script),
    () => undefined,
  );
  const remove = (deletionGracePeriodSeconds) => {
    Object.assign(pod.metadata, { deletionTimestamp: 'now', deletionGracePeriodSeconds });
    life.refresh();
  };
  return { life, remove, main: () => life.status().containerStatuses[0] };
}

test.each([
  ['Never', '0', 'Succeeded'],
  ['Never', '1', 'Failed'],
  ['OnFailure', '0', 'Succeeded'],
  ['OnFailure', '1', 'Running'],
  ['Always', '0', 'Running'],
])('under %s, exit code %s leaves the Pod %s', async (restartPolicy, code, phase) => {
  const { life } = start({ restartPolicy }, { 'run-for': '1s', 'exit-code': code });
  await pass(5);
  expect(life.status().phase).toBe(phase);
});

test('with no script, a batch Pod runs for a second and any other for ever', async () => {
  const [batch, service] = [start({}), start({ restartPolicy: 'Always' })];
  await pass(0.999);
  expect(batch.life.status().phase).toBe('Running');
  await pass(0.002);
  expect(batch.life.status().phase).toBe('Succeeded');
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
  const { life, main } = start({
    initContainers: [sleeper('a', 2), sleeper('b', 2)],
    containers: [sleeper('main', 9)],
  });
  await pass(3);
  expect(main().state).toEqual({ waiting: { reason: 'PodInitializing' } });
  expect(life.status()).toMatchObject({ phase: 'Pending' });
  expect(life.status().conditions).toContainEqual(
    expect.objectContaining({
      type: 'Initialized',
      status: 'False',
      message: 'containers with incomplete status: [b]',
    }),
  );
  await pass(2);
  expect(life.status().phase).toBe('Running');
});

test('a Pod ends with its last container, and its sidecar does not count', async () => {
  const initContainers = [{ name: 'side', image: 'image', restartPolicy: 'Always' }];
  const { life } = start({ initContainers, containers: [sleeper('a', 1), sleeper('b', 5)] });
  await pass(2);
  expect(life.status().phase).toBe('Running');
  await pass(4);
  expect(life.status()).toMatchObject({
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
  expect(deleted.life.status().phase).toBe('Failed');
  expect(deleted.main().state.terminated.reason).toBe('ContainerStatusUnknown');
  expect(late.life.status().phase).toBe('Pending');
  await pass(1);
  expect(late.life.status()).toMatchObject({ phase: 'Failed', reason: 'DeadlineExceeded' });
});

test('leaves no timer behind, even if it would never have stopped', async () => {
  const { life, remove } = start(
    { activeDeadlineSeconds: 600 },
    { 'run-for': '1h', 'stop-after': 'forever' },
  );
  await pass(1);
  remove(30);
  life.abandon();
  await life.ended;
  expect(jest.getTimerCount()).toBe(0);
});
