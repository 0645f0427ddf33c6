import { describe, expect, test } from '@jest/globals';
import { progressing, waiting } from '../../decision/outcome.js';
import { withNote } from '../../decision/wait-annotation.js';
import { Job } from '../../objects/built-in-kinds.js';
import { timestamp } from '../../objects/object.js';
import { viewOf } from '../../offline/view-of.js';
import { podTrouble } from '../pods/pod-trouble.js';
import { readStallPolicy } from './policy.js';
import { stallRecordOf } from './record.js';
import { supervise } from './supervise.js';

const START = Date.UTC(2030, 0);
const MINUTE = 60_000;

const NODES = ['n', 'one', 'two', 'gpu-7'].map((name) => ({ kind: 'Node', metadata: { name } }));
const RUNS = { state: { running: {} }, ready: true, restartCount: 0 };
const UNREADY = { ...RUNS, ready: false };
const held = (reason, message) => ({ state: { waiting: { reason, message } }, restartCount: 0 });
const STARTS = held('ContainerCreating');
const CANNOT_PULL = held('ImagePullBackOff', 'no such image');
const CRASHES = { ...held('CrashLoopBackOff'), lastState: { terminated: { exitCode: 1 } } };

/** One job under the recommended rules. `pass(minutes)` plays the runtime's part for that long. */
function scene(controls = {}, annotations = {}) {
  const policy = readStallPolicy({ flags: { 'stall-policy': ['action: Recommended'] } });
  let job = { kind: 'Job', metadata: { name: 'j', uid: 'j', annotations } };
  let shown;
  let current;
  function decide() {
    const view = viewOf(NODES, { now: it.now, watchedSince: it.leaderSince, ...it.viewOptions });
    const own = { outcome: it.wait ?? podTrouble(view, it.pods) ?? progressing };
    const decision = supervise(
      Job,
      {
        job,
        policy,
        shown,
        view,
        record: it.record(),
        controls: {
          phase: 'running',
          pods: () => it.pods,
          suspend: () => [],
          fail: () => own,
          restart: () => own,
          ...controls,
        },
        rateLimit: policy.rateLimit,
      },
      own,
    );
    const { outcome } = decision;
    it.decision = { ...decision, writes: [...(decision.writes ?? [])], timers: [...view.timers] };
    for (const { patch } of it.decision.writes.filter(({ kind }) => kind === Job)) {
      const kept = Object.entries({ ...annotations, ...patch.metadata.annotations }).filter(
        ([, v]) => v,
      );
      job = { ...job, metadata: { ...job.metadata, annotations: Object.fromEntries(kept) } };
    }
    const { reason } = outcome;
    if (current?.reason !== reason) current = reason && { reason, since: timestamp(it.now) };
    if (!current || it.now - Date.parse(current.since) >= 10_000) shown = current;
    it.outcome = withNote(outcome, decision.note);
  }
  const it = {
    now: START,
    leaderSince: START,
    pods: [],
    record: () => stallRecordOf(job),
    annotate(more) {
      annotations = { ...annotations, ...more };
      job = {
        ...job,
        metadata: { ...job.metadata, annotations: { ...job.metadata.annotations, ...more } },
      };
    },
    action: () => it.record().action?.take,
    pass(minutes) {
      for (const end = it.now + minutes * MINUTE; it.now < end; it.now += 5000) decide();
    },
    /** Made now. `containers` has each one's status, by name. */
    pod(name, containers, { node = 'n', ...metadata } = {}) {
      const statuses = Object.entries(containers).map(([name, status]) => ({ name, ...status }));
      const exit = statuses[0].state.terminated;
      const hasBegun = statuses.every(({ state, lastState }) => !state.waiting || lastState);
      const isReady = statuses.every(({ state }) => state.running);
      return {
        kind: 'Pod',
        metadata: { name, uid: name, creationTimestamp: timestamp(it.now), ...metadata },
        spec: { nodeName: node, containers: statuses.map(({ name }) => ({ name })) },
        status: {
          phase: exit ? (exit.exitCode ? 'Failed' : 'Succeeded') : hasBegun ? 'Running' : 'Pending',
          conditions: [{ type: 'Ready', status: isReady ? 'True' : 'False' }],
          containerStatuses: statuses,
        },
      };
    },
    ends: (exitCode) => ({ state: { terminated: { exitCode, finishedAt: timestamp(it.now) } } }),
    /** Checks that nothing is done for just under that long, and gives what is done just after. */
    actionAfter(minutes) {
      it.pass(minutes - 1);
      expect(it.action()).toBeUndefined();
      it.pass(2);
      return it.action();
    },
  };
  return it;
}

describe('a job that can work without the Pod in trouble', () => {
  function elastic() {
    const state = { hasQuorum: true };
    const it = scene({ tolerates: () => state.hasQuorum });
    it.pods = [it.pod('a', { main: RUNS }), it.pod('b', { main: CANNOT_PULL })];
    return [it, state];
  }

  test('is timed from when it no longer can, however old its wait', () => {
    const [it, state] = elastic();
    it.pass(120);
    state.hasQuorum = false;
    expect(it.actionAfter(5)).toBe('Retry');
  });

  test.each([
    ['one of its Pods keeps crashing', RUNS, undefined],
    ['all its Pods keep crashing', CRASHES, 'Fail'],
  ])('while %s', (_, other, action) => {
    const [it] = elastic();
    it.pods = [it.pod('a', { main: other }), it.pod('b', { main: CRASHES })];
    it.pass(20);
    expect(it.action()).toBe(action);
  });

  test('is no longer stalled once it can again', () => {
    const [it, state] = elastic();
    state.hasQuorum = false;
    it.pass(4);
    state.hasQuorum = true;
    it.pass(1);
    expect(it.record()).toEqual({});
  });
});

test('a job is not stalled while its Pods keep succeeding, though one is always starting', () => {
  const it = scene();
  for (let index = 0; index < 10; index++) {
    it.pods = [
      it.pod(`p${index}`, { main: it.ends(0) }),
      it.pod(`p${index + 1}`, { main: STARTS }),
    ];
    it.pass(10);
  }
  expect(it.actionAfter(20)).toBe('Retry');
});

describe('after an outage of the operator', () => {
  function afterOutage(podAfter) {
    const it = scene();
    it.pods = [it.pod('a', { main: STARTS })];
    it.pass(1);
    it.leaderSince = it.now += 120 * MINUTE;
    it.pods = [podAfter(it)];
    return it;
  }

  test('the same Pod has been stalled throughout', () => {
    const it = afterOutage(({ pods }) => pods[0]);
    it.pass(0.1);
    expect(it.action()).toBe('Retry');
  });

  test('a newer Pod is not charged with the time in which nobody looked', () => {
    expect(afterOutage((it) => it.pod('b', { main: STARTS })).actionAfter(30)).toBe('Retry');
  });
});

test('Pods that replace each other in the same trouble share one clock', () => {
  const it = scene();
  for (const name of ['a', 'b', 'c']) {
    it.pods = [it.pod(name, { main: CANNOT_PULL })];
    it.pass(2);
  }
  expect(it.action()).toBe('Retry');
});

test('a new leader keeps the clock of a stall that the last one saw go on in a newer Pod', () => {
  const it = scene();
  for (const name of ['a', 'b']) {
    it.pods = [it.pod(name, { main: CANNOT_PULL })];
    it.pass(2);
  }
  it.leaderSince = it.now;
  it.pass(0.5);
  expect(it.record().stall.since).toBe(START);
});

describe('a crash loop', () => {
  function crashing(minutesUp) {
    const it = scene();
    for (let round = 0; round < 4; round++) {
      it.pods = [it.pod('a', { main: RUNS })];
      it.pass(minutesUp);
      it.pods = [it.pod('a', { main: CRASHES })];
      it.pass(5);
    }
    return it.action();
  }
  test('adds up across the short runs between crashes', () => expect(crashing(1)).toBe('Fail'));
  test('is forgotten after a long run', () => expect(crashing(11)).toBeUndefined());

  const annotations = { 'kubectl.kubernetes.io/default-container': 'main' };
  test.each([
    ['a sidecar', { main: RUNS, side: CRASHES }, {}, {}, undefined],
    ['the first container', { main: CRASHES, side: RUNS }, {}, {}, 'Fail'],
    ['the default container', { side: RUNS, main: CRASHES }, { annotations }, {}, 'Fail'],
    ['a needed sidecar', { main: RUNS, side: CRASHES }, {}, { isMain: () => true }, 'Fail'],
  ])('of %s', (_, containers, metadata, controls, action) => {
    const it = scene(controls);
    it.pods = [it.pod('a', containers, metadata)];
    it.pass(20);
    expect(it.action()).toBe(action);
  });

  test('of a sidecar in several Pods is no restart loop', () => {
    const it = scene();
    const made = { creationTimestamp: timestamp(START) };
    for (let round = 0; round < 8; round++) {
      const side = (name) =>
        name === 'ab'[round % 2] ? { ...CRASHES, lastState: it.ends(1).state } : RUNS;
      it.pods = ['a', 'b'].map((name) => it.pod(name, { main: RUNS, side: side(name) }, made));
      it.pass(5);
    }
    expect([it.outcome.reason, it.action()]).toEqual(['CrashLoop', undefined]);
  });

  test("of a sidecar hides no other Pod's stall", () => {
    const it = scene();
    it.pods = [it.pod('a', { main: RUNS, side: CRASHES }), it.pod('b', { main: STARTS })];
    expect(it.actionAfter(15)).toBe('Fail');
  });
});

describe('a job whose Pods are replaced after each failure', () => {
  function failing(it, times, minutesUp) {
    for (let round = 0; round < times && !it.action(); round++) {
      const name = `p${round}`;
      const { metadata } = it.pod(name, { main: STARTS });
      for (const [main, minutes] of [
        [STARTS, 0.25],
        [RUNS, minutesUp],
      ]) {
        it.pods = [it.pod(name, { main }, metadata)];
        it.pass(minutes);
      }
      it.pods = [it.pod(name, { main: it.ends(137) }, metadata)];
      it.pass(0.25);
    }
    return it;
  }

  test('is counted, and its main container blamed, though a sidecar fails first each time', () => {
    const it = scene();
    for (const name of ['a', 'b', 'c']) {
      const side = it.ends(1);
      const { metadata } = (it.pods = [it.pod(name, { main: RUNS, side })])[0];
      it.pass(0.5);
      it.pods = [it.pod(name, { main: it.ends(137), side }, metadata)];
      it.pass(0.25);
    }
    expect(it.outcome.message).toMatch(/3 times in a row.*exit code 137/);
  });

  test('waits with the count, the rate and the last cause', () => {
    expect(failing(scene(), 2, 0.5).outcome.state).toBe('progressing');
    expect(failing(scene(), 5, 0.5).outcome).toMatchObject({
      reason: 'RestartLoop',
      message: expect.stringContaining(
        '5 times in a row, about every 1m. The last to fail was Pod p4 with exit code 137',
      ),
    });
  });

  test.each([
    [0.5, 'Fail'],
    [8, 'Fail'],
    [20, undefined],
  ])('with tries of %d minutes gets the action %s', (minutesUp, action) =>
    expect(failing(scene(), 20, minutesUp).action()).toBe(action),
  );

  test('is stalled though it has a quorum whenever its Pods are up', () =>
    expect(failing(scene({ tolerates: () => true }), 20, 2).action()).toBe('Fail'));

  test('waits, and is not stalled, while a quorum works on through the failures', () => {
    const it = scene({ tolerates: () => true, pods: () => [steady, ...it.pods] });
    const steady = it.pod('steady', { main: RUNS });
    failing(it, 20, 2).pods = [it.pod('last', { main: RUNS })];
    it.pass(1);
    expect([it.outcome.reason, it.record().stall, it.action()]).toEqual([
      'RestartLoop',
      undefined,
      undefined,
    ]);
  });

  test('shows its backoff as such, with the loop in the note', () => {
    const it = failing(scene(), 3, 0.5);
    it.wait = waiting('RestartBackoff', 'It restarts in a minute.');
    it.pass(1);
    expect(it.outcome).toMatchObject({
      reason: 'RestartBackoff',
      message: expect.stringContaining('3 times in a row'),
    });
    expect(it.record().stall.reason).toBe('RestartLoop');
  });

  test('is left alone, and then cleared, once a try lasts', () => {
    const it = failing(scene(), 4, 10);
    it.pods = [it.pod('last', { main: RUNS })];
    it.pass(20);
    expect(it.outcome.message).toContain('it will be failed if this is seen again');
    it.pass(2);
    expect([it.outcome.state, it.action(), it.record().stall]).toEqual([
      'progressing',
      undefined,
      undefined,
    ]);
  });
});

describe('a job that logs nothing', () => {
  function silentJob(limits, annotations) {
    const it = scene({}, annotations);
    const pod = it.pod('a', { main: RUNS });
    pod.spec.containers[0].resources = { limits };
    it.pods = [pod];
    const answer = { ok: true, answer: { lastLines: 'same' } };
    const asked = [];
    const poll = (_, { intervalMs }) => {
      asked.push({ at: it.now, intervalMs });
      return { ...answer, sameSince: asked[0].at };
    };
    it.viewOptions = { poll };
    it.pass(80);
    return [it, asked];
  }
  function silent(limits, annotations) {
    const [it, [first]] = silentJob(limits, annotations);
    return { reason: it.outcome.reason, action: it.action(), first };
  }
  const GPU = { 'nvidia.com/gpu': '1' };
  const timeout = (value) => ({ 'headway.dev/progress-timeout': value });

  test('is reported if it has GPUs, for five requests an hour, and is not acted on', () =>
    expect(silent(GPU)).toEqual({
      reason: 'NoProgress',
      first: { at: START + 12 * MINUTE, intervalMs: 12 * MINUTE },
    }));
  test('is acted on under a timeout of its own', () =>
    expect(silent(GPU, timeout('1h')).action).toBe('Retry'));
  test('gets the whole of a timeout that is raised', () => {
    const [it] = silentJob(GPU);
    it.annotate(timeout('2h'));
    expect(it.actionAfter(52)).toBe('Retry');
  });
  test('has used none of its stall-timeout by a silence that is only reported', () => {
    const [it] = silentJob(GPU, { 'headway.dev/stall-timeout': '5m' });
    it.pods = [it.pod('b', { main: STARTS })];
    expect(it.actionAfter(5)).toBe('Retry');
  });
  test('is reported if it has a share of a GPU', () =>
    expect(silent({ 'aliyun.com/gpu-mem': '8' }).reason).toBe('NoProgress'));
  test('is not watched without GPUs', () => expect(silent({ cpu: '1' })).toEqual({}));
  test('is not watched with a timeout of 0', () => expect(silent(GPU, timeout('0'))).toEqual({}));
});

describe("a Pod's failure stays in evidence", () => {
  test('when its replacement is slow to start', () => {
    const it = scene();
    for (const [name, main] of [
      ['a', it.ends(137)],
      ['b', STARTS],
      ['b', RUNS],
    ]) {
      it.pods = [it.pod(name, { main })];
      it.pass(1);
    }
    expect(it.record().evidence).toMatchObject({ pod: 'a', exitCode: 137 });
  });

  test('when its Node refused it, so that it has no exit', () => {
    const it = scene();
    const status = { phase: 'Failed', reason: 'OutOfcpu' };
    const refused = { ...it.pod('a', { main: STARTS }), status };
    for (const pod of [refused, it.pod('b', { main: STARTS }), it.pod('b', { main: RUNS })]) {
      it.pods = [pod];
      it.pass(1);
    }
    expect(it.record().evidence).toMatchObject({ pod: 'a', reason: 'OutOfcpu' });
  });

  test("without a failed hook's output", () => {
    const it = scene();
    it.pods = [it.pod('a', { main: held('PostStartHookError', 'a token') })];
    it.pass(1);
    expect(it.record().evidence.reason).toBe('PostStartHookError');
    expect(JSON.stringify([it.record(), it.outcome])).not.toContain('a token');
  });

  test("and a hook's output stays out of the wait of a Pod that is set up again after a reboot", () => {
    const it = scene();
    const pod = it.pod('a', { main: held('PostStartHookError', 'a token'), side: it.ends(255) });
    const conditions = [{ type: 'PodReadyToStartContainers', status: 'False' }];
    it.pods = [{ ...pod, status: { ...pod.status, phase: 'Running', conditions } }];
    it.pass(1);
    expect(it.outcome.message).toMatch(/is still starting on Node n: PostStartHookError\./);
  });

  test('when it comes while a peer is slow to start', () => {
    const it = scene();
    it.pods = [it.pod('a', { main: RUNS }), it.pod('b', { main: STARTS })];
    it.pass(0.5);
    it.pods[0] = it.pod('a', { main: it.ends(137) });
    it.pass(0.1);
    expect(it.record().evidence).toMatchObject({ pod: 'a', exitCode: 137 });
  });

  test('but not in place of the Pod whose trouble caused it', () => {
    const it = scene();
    it.pods = [it.pod('a', { main: RUNS }), it.pod('b', { main: CANNOT_PULL })];
    it.pass(0.5);
    it.pods[0] = it.pod('a', { main: it.ends(1) });
    it.pass(0.1);
    expect(it.record().evidence).toMatchObject({ pod: 'b', reason: 'ImagePullBackOff' });
  });
});

test('no Node is blamed for what goes wrong on two, however many Pods the first has', () => {
  const it = scene();
  it.pods = [...'abcdefghi'].map((name) =>
    it.pod(name, { main: CANNOT_PULL }, { node: name < 'i' ? 'one' : 'two' }),
  );
  expect([it.actionAfter(5), it.record().avoid]).toEqual(['Retry', undefined]);
});

test('a job that cannot be suspended is failed instead, and says why', () => {
  const it = scene({ whyNoSuspend: 'it borrows its cluster' });
  it.pods = [it.pod('a', { main: held('CreateContainerConfigError') })];
  expect(it.actionAfter(10)).toBe('Fail');
  expect(it.record().action.message).toContain('(it cannot be suspended, as it borrows');
});

test("a long wait leaves room in its annotation for the policy's note", () => {
  const it = scene();
  it.pods = [it.pod('a', { main: STARTS })];
  it.wait = waiting('PodUnschedulable', 'taint, '.repeat(400));
  it.pass(1);
  expect(it.outcome.message.slice(0, 2048)).toContain('it will be suspended at');
});

test('a job whose helper container has finished is healthy, so its stall time is forgotten', () => {
  const it = scene();
  it.pods = [it.pod('a', { main: CANNOT_PULL })];
  it.pass(4);
  it.pods = [it.pod('a', { main: RUNS, fetch: it.ends(0) })];
  it.pass(60);
  it.pods = [it.pod('b', { main: CANNOT_PULL })];
  expect(it.actionAfter(5)).toBe('Retry');
});

test('a retry names the Node that its Pods will keep off', () => {
  const it = scene();
  it.pods = [it.pod('a', { main: CANNOT_PULL }, { node: 'gpu-7' })];
  it.pass(6);
  expect(it.record().action.message).toMatch(/ Its new Pods keep off Node gpu-7\.$/);
});

test('a retry blames no Node for a Pod that may use no other', () => {
  const it = scene();
  it.pods = [it.pod('a', { main: CANNOT_PULL })];
  it.pods[0].spec.nodeSelector = { 'kubernetes.io/hostname': 'n' };
  expect([it.actionAfter(5), it.record().avoid]).toEqual(['Retry', undefined]);
});

test('a retry that leaves its Pods unschedulable keeps the first cause', () => {
  const it = scene({ restart: () => undefined });
  it.pods = [it.pod('a', { main: CANNOT_PULL }, { node: 'gpu-7' })];
  it.pass(6);
  const conditions = [{ type: 'PodScheduled', status: 'False' }];
  it.pods = [{ ...it.pod('b', { main: STARTS }, { node: null }), status: { conditions } }];
  it.pass(31);
  expect(it.record()).toMatchObject({
    action: {
      take: 'Suspend',
      message: expect.stringContaining('off Node gpu-7, because of ImagePullFailed'),
    },
    evidence: { pod: 'a', reason: 'ImagePullBackOff' },
  });
});

test.each([
  ['main container', { main: UNREADY, side: RUNS }, 'Retry'],
  ['sidecar', { main: RUNS, side: UNREADY }, undefined],
])('a Pod whose %s never turns ready', (_, containers, action) => {
  const it = scene();
  it.pods = [it.pod('a', containers)];
  expect(it.actionAfter(31)).toBe(action);
});

test('a container that has stopped crashing is not acted on while it proves that', () => {
  const it = scene();
  const terminated = {
    exitCode: 1,
    startedAt: timestamp(START - 9 * MINUTE),
    finishedAt: timestamp(START),
  };
  const state = { running: { startedAt: timestamp(START) } };
  it.pods = [it.pod('a', { main: { ...RUNS, restartCount: 2, state, lastState: { terminated } } })];
  it.pass(17);
  expect([it.outcome.reason, it.action()]).toEqual(['CrashLoop', undefined]);
  it.pass(2);
  expect([it.outcome.state, it.action()]).toEqual(['progressing', undefined]);
});

test('the record says what is coming, and that a suspension has been lifted', () => {
  const controls = { phase: 'running' };
  const it = scene(controls);
  it.pods = [it.pod('a', { main: held('CreateContainerConfigError') })];
  it.pass(1);
  expect(it.record().stall.due).toEqual({ take: 'Suspend', at: START + 10 * MINUTE });
  it.pass(10);
  controls.phase = 'suspended';
  it.pods = [];
  it.pass(1);
  expect(it.record().action).not.toHaveProperty('resumed');
  controls.phase = 'running';
  it.pass(1);
  expect(it.record().action).toMatchObject({ take: 'Suspend', resumed: true });
});

test('an action waits for the rate limit, and its write then counts against it', () => {
  const it = scene();
  it.viewOptions = { rateLimitedUntil: START + 20 * MINUTE };
  it.pods = [it.pod('a', { main: CANNOT_PULL })];
  it.pass(20);
  expect(it.action()).toBeUndefined();
  expect(it.outcome.message).toContain('when the rate limit of 10 in 10m allows.');
  expect(it.decision.timers).toContain(START + 20 * MINUTE);
  it.pass(0.01);
  expect([it.action(), it.decision.writes[0].rateLimit.id]).toEqual(['Retry', 'j 0']);
});
