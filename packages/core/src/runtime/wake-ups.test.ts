import { expect, test } from '@jest/globals';
import { progressing, settled } from '../decision/outcome.js';
import { patch } from '../decision/plan.js';
import { ConfigMap, Secret } from '../objects/built-in-kinds.js';
import { failure, stored } from '../transport/scripted-server.fixture.js';
import { runController } from './manager.fixture.js';

const START = Date.UTC(2030, 0);
const A = stored('a', 1);
const fill = (object, options) =>
  patch(ConfigMap, object, (draft) => (draft.data = { a: 'b' }), options);
const filled = ({ path }) => ({
  json: { ...stored(path.split('/').at(-1), 50), data: { a: 'b' } },
});
const run = (decide, write, configmaps = [A]) =>
  runController(
    { kind: ConfigMap, uses: [{ kind: Secret, watch: true }], decide },
    { configmaps },
    write,
  );
const settlesIf = (condition) => (_, view) => ({
  outcome: condition(view) ? settled : progressing,
});

test('each pass records why it ran', async () => {
  const replies = [() => failure(403), filled];
  const it = await run(
    (object, view) => {
      view.get(Secret, { namespace: 'default', name: 's' });
      view.reached(START + 5000);
      return { outcome: settled, writes: [fill(object)] };
    },
    (request) => replies.shift()(request),
  );
  await it.clock.advance(6000);
  await it.change('secrets', stored('s', 0));
  await it.audit();
  expect(it.wokenBy()).toEqual([
    'first seen',
    'retry',
    'object changed + own write',
    'timer',
    'dependency changed',
    'audit',
  ]);
  expect(it.alarms).toEqual([]);
});

test('work that only the audit finds is an alarm, even while a timer is set', async () => {
  const it = await run(
    settlesIf((view) => view.reached(START + 9000) || view.now() > START + 1000),
  );
  await it.clock.advance(2000);
  await it.audit();
  expect(it.alarms).toEqual([expect.stringContaining('missed wake-up')]);
});

test.each([
  ['forward, ahead of the timer', 5000, 5000, 'audit + timer'],
  ['back by a millisecond', 0, -1, 'audit + clock set back'],
])('an audit after the clock is set %s is no alarm', async (_, dueIn, jump, reasons) => {
  const it = await run(settlesIf((view) => view.reached(START + dueIn)));
  it.clock.wallOffset += jump;
  await it.audit();
  expect(new Set(it.passes.map(({ decided }) => decided)).size).toBe(2);
  expect([it.wokenBy(), it.alarms]).toEqual([['first seen', reasons], []]);
});

test('an audit that overtakes a retry which is due is no alarm', async () => {
  const replies = [() => failure(403), filled];
  const it = await run(
    (object) => ({ outcome: settled, writes: [fill(object)] }),
    (request) => replies.shift()(request),
  );
  for (const timer of it.clock.timers) timer.due += 1000;
  it.clock.elapsed += 100;
  await it.audit();
  expect([it.wokenBy()[1], replies, it.alarms]).toEqual(['audit + retry', [], []]);
});

test('a decision that reads its failed write is woken by the failure', async () => {
  const seen = [];
  await run(
    (object, view) => {
      seen.push(view.failedWrite()?.reason);
      return { outcome: settled, writes: [fill(object)] };
    },
    () => failure(403),
  );
  expect(seen).toEqual([undefined, 'WriteRefused']);
});

test('a rate-limited write goes when its limit has room', async () => {
  const limit = { name: 'l', actions: 1, perMs: 5000, recordedOn: [] };
  const it = await run(
    (object) => ({
      outcome: settled,
      writes: [fill(object, { rateLimit: { limit, id: object.metadata.uid } })],
    }),
    filled,
    [A, stored('b', 2)],
  );
  await it.audit();
  await it.clock.advance(10_000);
  const sentAt = it.requests.filter(({ method }) => method === 'PATCH').map(({ at }) => at);
  expect([sentAt, it.alarms]).toEqual([[0, 5000], []]);
});

const child = (metadata) =>
  stored('s', 0, { ownerReferences: [{ controller: true }], ...metadata });

test.each([
  ['a child', 20, 'secrets', child(), [100, 110, 120]],
  ['a child', 40, 'secrets', child(), [100, 110, 400]],
  ['a child', 60, 'secrets', child(), [100, 400]],
  ['a child', 500, 'secrets', child(), [1000]],
  [
    'the object itself',
    500,
    'configmaps',
    { ...A, metadata: child(A.metadata).metadata },
    [100, 110, 120],
  ],
  ['an object with no owner', 500, 'secrets', stored('s', 0), [100, 110, 120]],
  ['a child in another namespace', 500, 'secrets', child({ namespace: 'other' }), [100, 110, 120]],
])('three changes to %s, after decisions of %i ms', async (_, cpuMs, resource, object, times) => {
  let cpuTime = 0;
  const it = await run((_, view) => {
    view.list(Secret);
    cpuTime += cpuMs;
    return { outcome: settled };
  });
  it.clock.cpuTime = () => cpuTime;
  await it.audit();
  await it.audit();
  it.wokenBy();
  for (const pauseMs of [100, 10, 10]) {
    await it.clock.advance(pauseMs);
    await it.change(resource, object);
  }
  await it.clock.advance(5000);
  expect(it.passes.map(({ at }) => at)).toEqual(times);
});

test('one slow decision starts no batch, and an audit that overtakes a batch is no alarm', async () => {
  let cpuTime = 0;
  const it = await run(settlesIf((view) => view.list(Secret).length > 1));
  it.clock.cpuTime = () => (cpuTime += 500);
  for (const name of ['s', 't']) {
    await it.audit();
    await it.change('secrets', child({ name }));
  }
  await it.audit();
  expect(it.wokenBy().slice(1)).toEqual([
    'audit',
    'dependency changed',
    'audit',
    'dependency changed + audit',
  ]);
  expect(it.alarms).toEqual([]);
});
