import { describe, expect, test } from '@jest/globals';
import { create } from '../../decision/plan.js';
import { Job, Pod } from '../../objects/built-in-kinds.js';
import { timestamp } from '../../objects/object.js';
import { viewOf } from '../../offline/view-of.js';
import { warningEvents } from '../pods/warnings.js';
import { newFailure, nodesAtFault } from './evidence.js';
import { logSource } from './logs.source.js';
import { avoidingNodes } from './placement.js';

describe('evidence', () => {
  const pod = (name, { created = 0, exit = undefined, node = 'n', ...more } = {}) => ({
    metadata: { name, uid: name, creationTimestamp: timestamp(created * 1000), ...more },
    spec: { nodeName: node, containers: [] },
    status: {
      containerStatuses: [
        {
          name: 'main',
          state: exit
            ? {
                terminated: {
                  exitCode: 137,
                  reason: 'OOMKilled',
                  message: 'last words\n',
                  finishedAt: timestamp(exit * 1000),
                },
              }
            : { running: {} },
        },
      ],
    },
  });
  const known = { pod: 'a', podUid: 'a', exitCode: 1, reason: 'Error', at: 10_000 };
  const view = viewOf([], { now: 200_000, uses: [warningEvents] });
  const UNTIL = 100_000;

  test('has the exit of the first Pod to fail, and none of its text', () => {
    expect(
      newFailure(
        view,
        { pods: () => [pod('a', { exit: 9 }), pod('b', { exit: 8 }), pod('c')] },
        undefined,
        UNTIL,
      ),
    ).toEqual({
      pod: 'b',
      podUid: 'b',
      node: 'n',
      container: 'main',
      at: 200_000,
      exitCode: 137,
      reason: 'OOMKilled',
    });
  });

  test.each([
    ['the same Pod', [pod('a', { exit: 90 })], undefined],
    ['a peer that it brought down', [pod('b', { exit: 20 })], undefined],
    ['a Pod that is being deleted', [pod('b', { exit: 90, deletionTimestamp: 'x' })], undefined],
    ["a failure after the job's end", [pod('b', { exit: 101 })], undefined],
    [
      'a replacement, while it is still there',
      [pod('a'), pod('b', { created: 11, exit: 12 })],
      undefined,
    ],
    ['a later try', [pod('b', { created: 11, exit: 12 })], 'b'],
    ['a much later failure', [pod('a'), pod('b', { exit: 90 })], 'b'],
  ])('is replaced or not by %s', (_, pods, name) =>
    expect(newFailure(view, { pods: () => pods }, known, UNTIL)?.pod).toBe(name),
  );

  test.each([
    ['ImagePullFailed', 'i/o timeout', ['x', 'x'], ['x']],
    ['ImagePullFailed', 'i/o timeout', ['x', 'y'], []],
    ['ImagePullFailed', 'trainer:v2: not found', ['x'], []],
    ['VolumeMountFailed', 'secret "s" not found', ['x'], []],
    ['VolumeMountFailed', 'driver name a.io not found in the list', ['x'], ['x']],
    ['PodSandboxFailed', 'plugin "bridge" not found', ['x'], ['x']],
    ['ContainerConfigError', '', ['x'], []],
    ['CrashLoop', 'exit code 1 (Error)', ['x'], ['x']],
    ['CrashLoop', 'exec: "pyhton": executable file not found in $PATH', ['x'], []],
    ['InvalidImageName', '', ['x'], []],
    ['NodeLost', '', ['x', 'y'], ['x', 'y']],
    ['PodUnschedulable', '', [null], []],
  ])('%s (%s) on %j blames %j', (reason, message, nodes, named) => {
    const pods = nodes.map((node, index) => pod(`p${index}`, { node }));
    const blockers = pods.map(({ metadata: { name } }) => ({ kind: 'Pod', name }));
    expect(
      nodesAtFault({ reason, message, blockers }, [...pods, pod('well', { node: 'z' })]),
    ).toEqual(named);
  });
});

test("a Node is kept off in each of a Pod's own alternatives, unless the Pod is pinned", () => {
  const zone = (name) => ({ matchExpressions: [{ key: 'zone', operator: 'In', values: [name] }] });
  const required = (nodeSelectorTerms) => ({
    nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms } },
  });
  const spec = { containers: [], affinity: required([zone('a'), zone('b')]) };
  const pinned = { metadata: {}, spec: { containers: [], nodeName: 'bad' } };
  const [job, pod] = avoidingNodes({ avoid: ['bad'] }, [
    create(Job, { metadata: {}, spec: { template: { spec } } }),
    create(Pod, pinned),
  ]);
  const matchFields = [{ key: 'metadata.name', operator: 'NotIn', values: ['bad'] }];
  expect(job.manifest.spec.template.spec.affinity).toEqual(
    required([
      { ...zone('a'), matchFields },
      { ...zone('b'), matchFields },
    ]),
  );
  expect(spec.affinity).toEqual(required([zone('a'), zone('b')]));
  expect(pod.manifest).toEqual(pinned);
});

describe('the log source', () => {
  const LINE = '2030-01-01T00:00:00.000000001Z step';
  const containers = [
    ['a', 'main', ''],
    ['b', 'main', ''],
  ];
  async function ask(reply) {
    const urls = [];
    const request = async ({ url }) => (urls.push(url), { status: 200, text: '', ...reply(url) });
    const question = JSON.stringify({ namespace: 'n', containers, intervalMs: 12_000 });
    return { ...(await logSource(12_000).ask(question, { request })), urls };
  }
  const old = (textOfB) => (url) => ({
    text: url.includes('since') ? '' : url.includes('/b/') ? textOfB : LINE,
  });

  test('asks once about a job that logs steadily', async () => {
    expect(await ask(() => ({ text: LINE }))).toEqual({
      urls: [expect.stringContaining('sinceSeconds=12')],
    });
  });

  test('takes a progress bar that is still drawn for progress', async () => {
    const bar = (url) => ({ text: url.includes('since') ? '\rstep 80\rstep 81' : LINE });
    expect(await ask(bar)).not.toHaveProperty('lastLines');
  });

  test('tells a new line and a rotated log from the same line', async () => {
    const texts = [LINE, LINE, LINE.replace('1Z', '2Z'), ''];
    const [first, ...later] = await Promise.all(texts.map((text) => ask(old(text))));
    expect(later.map(({ lastLines }) => lastLines === first.lastLines)).toEqual([
      true,
      false,
      false,
    ]);
  });

  test.each([
    [{ status: 500, text: '{"message":"dial tcp: timeout"}' }, 'dial tcp: timeout'],
    [{ text: 'unable to retrieve container logs' }, /its kubelet's reply is not a log$/],
  ])('fails on %j', (reply, words) => expect(ask(() => reply)).rejects.toThrow(words));
});

describe('a progress pattern', () => {
  const containers = ['a', 'b'].map((pod) => [pod, 'main', '']);
  const lines = (...texts) => texts.map((text, n) => `2030-01-01T00:00:0${n}Z ${text}\n`).join('');
  function ask(logs, previous, pattern = '^step \\d+') {
    const request = async ({ url }) => ({ status: 200, text: logs[url.split('/')[6]] ?? '' });
    const question = JSON.stringify({ namespace: 'n', containers, intervalMs: 1000, pattern });
    return logSource(1000).ask(question, { request }, previous);
  }

  test.each([
    ['a heartbeat', { a: lines('step 1', 'alive') }, false],
    ['the same line again', { a: lines('step 1') }, false],
    ['the line growing too old to be read', { a: lines('alive') }, false],
    ['a new line', { a: lines('step 1', 'step 2') }, true],
    ['a line of another Pod', { a: lines('step 1'), b: lines('step 1') }, true],
    ['a redrawn line', { a: lines('step 1', 'bar\rstep 2') }, true],
  ])('%s', async (_, logs, isProgress) => {
    const first = await ask({ a: lines('step 1') });
    expect((await ask(logs, first)).lastLines !== first.lastLines).toBe(isProgress);
  });

  test.each([
    ['logs too much', lines('x'.repeat(2 ** 20)), 'step'],
    ['takes too long', lines(`${'a'.repeat(60)}!`), '^(a+)+$'],
    ['is not a log', 'unable to retrieve container logs', 'step'],
  ])('shows no silence if it %s', (words, a, pattern) =>
    expect(ask({ a }, undefined, pattern)).rejects.toThrow(words),
  );
});
