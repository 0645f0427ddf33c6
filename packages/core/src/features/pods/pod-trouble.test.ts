import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { viewOf } from '../../offline/view-of.js';
import { nodeReadiness, podTrouble } from './pod-trouble.js';
import { warningEvents } from './warnings.js';

const NOW = Date.parse('2030-01-01T00:00:00Z');
const ago = (seconds) => new Date(NOW - seconds * 1000).toISOString();
const node = (name, ready) => ({
  kind: 'Node',
  metadata: { name },
  status: { conditions: [{ type: 'Ready', ...ready }] },
});
const NODES = [
  node('up', { status: 'True' }),
  node('down', { status: 'Unknown', message: 'Silent.' }),
];
const viewWith = (events) =>
  viewOf([...NODES, ...events], { now: NOW, uses: [nodeReadiness, warningEvents] });
const view = viewWith([]);

const pod = ({ metadata, spec, ...status } = {}) => ({
  kind: 'Pod',
  metadata: { name: 'p', uid: 'p-uid', ...metadata },
  spec: { nodeName: 'up', containers: [], ...spec },
  status: { phase: 'Running', ...status },
});
const container = (fields) => [
  { name: 'main', image: 'img', restartCount: 0, ready: true, ...fields },
];
const held = (reason, message) => container({ state: { waiting: { reason, message } } });
const killed = { terminated: { exitCode: 137, reason: 'OOMKilled' } };
const back = (restartCount, seconds) =>
  container({ restartCount, lastState: killed, state: { running: { startedAt: ago(seconds) } } });
const unbound = (fields, spec) =>
  pod({ phase: 'Pending', spec: { nodeName: undefined, ...spec }, ...fields });
const young = { creationTimestamp: ago(5) };
const unready = (seconds) =>
  container({ ready: false, state: { running: { startedAt: ago(seconds) } } });
const deleted = (seconds, finalizers) => ({ deletionTimestamp: ago(seconds), finalizers });
const crashing = container({
  state: { waiting: { reason: 'CrashLoopBackOff' } },
  lastState: killed,
});

test.each([
  ['running', pod()],
  ['failed on a Node that has since gone', pod({ phase: 'Failed', spec: { nodeName: 'gone' } })],
  ['within its grace period', pod({ metadata: deleted(-20) })],
  ['just past its grace period', pod({ metadata: deleted(4) })],
  ['restarted once', pod({ containerStatuses: back(1, 1) })],
  ['recovered from crashes', pod({ containerStatuses: back(5, 10) })],
  [
    'failing for the first time',
    pod({ metadata: young, containerStatuses: container({ state: killed }) }),
  ],
  ['not ready yet', pod({ containerStatuses: unready(59) })],
])('a Pod that is %s is no trouble', (_, subject) => {
  expect(podTrouble(view, [subject])).toBeUndefined();
});

test.each([
  ['NodeLost', 'Node down, which is not ready: Silent.', pod({ spec: { nodeName: 'down' } })],
  [
    'NodeLost',
    'cannot finish terminating',
    pod({ metadata: deleted(-20), spec: { nodeName: 'gone' } }),
  ],
  ['PodStuckTerminating', 'Node up has not reported', pod({ metadata: deleted(5) })],
  [
    'PodStuckTerminating',
    'finalizer a.io/b',
    pod({ phase: 'Failed', metadata: deleted(5, ['a.io/b']) }),
  ],
  [
    'ImagePullFailed',
    'img (ErrImagePull): denied',
    pod({ containerStatuses: held('ErrImagePull', 'denied') }),
  ],
  [
    'InvalidImageName',
    'InvalidImageName',
    pod({ initContainerStatuses: held('InvalidImageName') }),
  ],
  [
    'ContainerConfigError',
    'no secret',
    pod({ containerStatuses: held('CreateContainerConfigError', 'no secret') }),
  ],
  ['CrashLoop', 'exit code 137 (OOMKilled)', pod({ containerStatuses: crashing })],
  ['CrashLoop', 'exit code 137', pod({ containerStatuses: back(2, 9) })],
  [
    'PodUnschedulable',
    'no GPU',
    unbound({ conditions: [{ type: 'PodScheduled', status: 'False', message: 'no GPU' }] }),
  ],
  ['PodNotReady', 'its container main is not ready', pod({ containerStatuses: unready(60) })],
  [
    'PodNotReady',
    'main has ended with exit code 137 (OOMKilled)',
    pod({ containerStatuses: container({ state: killed }) }),
  ],
  ['PodNotReady', 'main does not run', pod({ phase: 'Unknown', containerStatuses: container({}) })],
  [
    'PodNotReady',
    'main has ended with exit code 128 (StartError)',
    pod({
      metadata: young,
      phase: 'Pending',
      containerStatuses: container({
        state: { terminated: { exitCode: 128, reason: 'StartError', finishedAt: ago(10) } },
      }),
    }),
  ],
  [
    'PodNotReady',
    'Services leave it out: a gate is unmet',
    pod({
      conditions: [{ type: 'Ready', status: 'False', message: 'a gate is unmet' }],
      containerStatuses: container({ state: { running: {} } }),
    }),
  ],
  ['PodNotReady', 'lost does not run', pod({ spec: { containers: [{ name: 'lost' }] } })],
  [
    'PodNotReady',
    'mesh is not ready',
    pod({
      spec: { initContainers: [{ name: 'mesh', restartPolicy: 'Always' }] },
      initContainerStatuses: [{ ...unready(60)[0], name: 'mesh' }],
      containerStatuses: container({ state: { running: {} } }),
    }),
  ],
  ['CrashLoop', 'keeps failing (2 restarts)', pod({ containerStatuses: back(2, 9) })],
  ['PodSchedulingGated', 'gate a.io/b', unbound({}, { schedulingGates: [{ name: 'a.io/b' }] })],
  ['PodNotScheduled', 'from volcano', unbound({}, { schedulerName: 'volcano' })],
  [
    'PodStarting',
    'ContainerCreating',
    pod({ phase: 'Pending', containerStatuses: held('ContainerCreating') }),
  ],
  [
    'PodStarting',
    'init container main',
    pod({ phase: 'Pending', initContainerStatuses: container({ state: { running: {} } }) }),
  ],
])('%s: %s', (reason, words, subject) => {
  expect(podTrouble(view, [subject])).toMatchObject({
    reason,
    message: expect.stringContaining(words),
  });
});

const warning = (reason, message, seconds = 0) => ({
  kind: 'Event',
  type: 'Warning',
  metadata: { name: message },
  involvedObject: { uid: 'p-uid' },
  reason,
  message,
  lastTimestamp: ago(seconds),
});
const noSecret = warning('FailedMount', 'secret "s" not found', 60);
const timedOut = warning('FailedMount', 'Unable to attach or mount volumes: timed out');
const sandboxReady = { conditions: [{ type: 'PodReadyToStartContainers', status: 'True' }] };

test.each([
  ['VolumeMountFailed', 'secret "s" not found', [noSecret]],
  ['VolumeMountFailed', 'secret "s" not found', [timedOut, noSecret]],
  ['VolumeMountFailed', 'timed out', [timedOut]],
  ['VolumeMountFailed', 'Multi-Attach', [noSecret, warning('FailedAttachVolume', 'Multi-Attach')]],
  ['PodSandboxFailed', 'no IP', [noSecret, warning('FailedCreatePodSandBox', 'no IP')]],
  ['PodStarting', 'ContainerCreating', [warning('FailedScheduling', 'no GPU')]],
  ['PodStarting', 'ContainerCreating', [noSecret], sandboxReady],
  [
    'PodStarting',
    'init container',
    [noSecret],
    { initContainerStatuses: container({ state: { running: {} } }) },
  ],
])(
  'a starting Pod with Warning Events gives %s: %s (case %#)',
  (reason, words, events, ...[more]) => {
    const subject = pod({
      phase: 'Pending',
      containerStatuses: held('ContainerCreating'),
      ...more,
    });
    expect(podTrouble(viewWith(events), [subject])).toMatchObject({
      reason,
      message: expect.stringContaining(words),
    });
  },
);

const pulled = (seconds) => ({
  ...warning('Pulling', 'Pulling image', seconds),
  type: 'Normal',
  involvedObject: { uid: 'p-uid', fieldPath: 'spec.containers{main}' },
});
const pullFailed = (seconds) => ({ ...pulled(seconds), type: 'Warning', reason: 'Failed' });

test.each([
  ['PodStarting', 'began to pull img at', 'ContainerCreating', [noSecret, pulled(50)]],
  ['VolumeMountFailed', 'not found', 'ContainerCreating', [noSecret, pulled(70)]],
  ['ImagePullFailed', 'cannot pull', 'ImagePullBackOff', [pulled(90), pullFailed(90)]],
  ['ImagePullFailed', 'cannot pull', 'ImagePullBackOff', [pulled(90)]],
  ['ImagePullFailed', 'cannot pull', 'ImagePullBackOff', [pullFailed(90), pulled(59)], true],
  ['PodStarting', 'pulling its image again', 'ImagePullBackOff', [pullFailed(90), pulled(60)]],
])('a pull gives %s: %s (case %#)', (reason, words, state, events, ...[isPresumed]) => {
  const subject = pod({ phase: 'Pending', containerStatuses: held(state) });
  const { presumed, ...wait } = podTrouble(viewWith(events), [subject]);
  expect(wait).toMatchObject({ reason, message: expect.stringContaining(words) });
  expect(presumed).toBe(isPresumed);
});

const rebooted = (more) =>
  pod({
    conditions: [{ type: 'PodReadyToStartContainers', status: 'False' }],
    initContainerStatuses: container({ state: { terminated: { exitCode: 0 } } }),
    containerStatuses: container({ state: { terminated: { exitCode: 255 } }, restartCount: 1 }),
    ...more,
  });

test.each([
  ['VolumeMountFailed', [noSecret], {}],
  ['PodStarting', [], {}],
  [
    undefined,
    [noSecret],
    {
      metadata: young,
      spec: { restartPolicy: 'Never' },
      containerStatuses: container({ state: killed }),
    },
  ],
])('a Running Pod that has lost its sandbox gives %s', (reason, events, more) => {
  expect(podTrouble(viewWith(events), [rebooted(more)])?.reason).toBe(reason);
});

test.each([
  [true, 'is still starting'],
  [false, 'waits for its init container main'],
])('with a running sidecar whose `started` is %s, a Pod %s', (started, words) => {
  const subject = pod({
    phase: 'Pending',
    spec: { initContainers: [{ name: 'main', restartPolicy: 'Always' }] },
    initContainerStatuses: container({ state: { running: {} }, started }),
  });
  expect(podTrouble(view, [subject]).message).toContain(words);
});

test.each([
  ['StartError', true],
  ['Error', false],
])(
  "a crash loop quotes the runtime's message, and never the container's: %s",
  (reason, isQuoted) => {
    const lastState = { terminated: { exitCode: 128, reason, message: 'its words' } };
    const subject = pod({ containerStatuses: [{ ...crashing[0], lastState }] });
    expect(podTrouble(view, [subject]).message.includes('its words')).toBe(isQuoted);
  },
);

test('a cause is named before its symptoms, in the same words whatever the order', () => {
  const pulling = (name) =>
    pod({ metadata: { name }, containerStatuses: held('ImagePullBackOff') });
  const pods = [
    pod({ metadata: { name: 'a' }, containerStatuses: crashing }),
    pulling('c'),
    pulling('b'),
  ];
  expect(podTrouble(view, pods)).toMatchObject({
    message: 'Pod b (one of 2 such Pods) cannot pull img (ImagePullBackOff).',
    blockers: [{ name: 'b' }, { name: 'c' }],
  });
  expect(podTrouble(view, pods.toReversed())).toEqual(podTrouble(view, pods));
});

test('a Pod whose container has been dead or unready for a minute is never called healthy', () => {
  const time = fc.option(fc.integer({ min: 60, max: 7200 }).map(ago), { nil: undefined });
  const word = fc.constantFrom(
    undefined,
    'Error',
    'Unknown',
    'ContainerCreating',
    'CrashLoopBackOff',
    'NeverSeen',
  );
  const exit = fc.record({
    exitCode: fc.integer({ min: 1, max: 255 }),
    reason: word,
    startedAt: time,
    finishedAt: time,
  });
  const broken = fc.oneof(
    fc.record({ ready: fc.boolean(), state: fc.record({ terminated: exit }) }),
    fc.record({ ready: fc.boolean(), state: fc.record({ waiting: fc.record({ reason: word }) }) }),
    fc.record({ ready: fc.boolean(), state: fc.constantFrom(undefined, {}) }),
    fc.record({
      ready: fc.constant(false),
      state: fc.record({ running: fc.record({ startedAt: time }) }),
    }),
  );
  const condition = (type) =>
    fc.record({
      type: fc.constant(type),
      status: fc.constantFrom('True', 'False', 'Unknown'),
      lastTransitionTime: time,
    });
  const drawn = fc.record({
    main: broken,
    history: fc.record({
      restartCount: fc.nat(9),
      lastState: fc.record({ terminated: exit }, { requiredKeys: [] }),
    }),
    phase: fc.constantFrom(undefined, 'Pending', 'Running', 'Unknown'),
    conditions: fc.tuple(condition('Ready'), condition('PodReadyToStartContainers')),
    spec: fc.record({
      nodeName: fc.constantFrom('up', 'down', 'gone'),
      restartPolicy: fc.constantFrom('Never', 'OnFailure', 'Always'),
    }),
  });
  const [sidecar] = container({ name: 'side', state: { running: {} } });
  fc.assert(
    fc.property(drawn, ({ main, history, ...rest }) => {
      const containerStatuses = [sidecar, ...container({ ...main, ...history })];
      expect(podTrouble(view, [pod({ ...rest, containerStatuses })])?.state).toBe('waiting');
    }),
    { seed: 1, numRuns: 500 },
  );
});
