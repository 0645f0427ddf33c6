import { expect, test } from '@jest/globals';
import { Job, Lease } from '../../objects/built-in-kinds.js';
import {
  failure,
  never,
  openWatch,
  scriptedServer,
} from '../../transport/scripted-server.fixture.js';
import { UpstreamOperatorWatch } from './upstream-operator-watch.js';
import { reviewOf } from './upstream-rights.js';

const upstream = {
  name: 'Upstream',
  usualNamespace: 'up',
  kind: Job,
  podLabels: { app: 'upstream' },
  confinedBy: { container: 'main', flag: 'namespace' },
};
const pod = (name: string, serviceAccountName = 'upstream', args = []) => ({
  metadata: { name, namespace: 'up', uid: name, resourceVersion: '1' },
  spec: { serviceAccountName, containers: [{ name: 'main', args }] },
});
const allowing = (allowed) => ({ json: { status: { allowed } } });
const byAccount = ({ user }) => allowing(user === 'system:serviceaccount:up:upstream');

async function setUp(state: { items?: object[]; review?: (spec) => unknown }, served = undefined) {
  const watches = [];
  const server = scriptedServer(({ query, body }) => {
    if (body) return (state.review ?? byAccount)(body.spec);
    if (!state.items) return failure(500);
    if (!query.watch) return { json: { items: state.items, metadata: { resourceVersion: '1' } } };
    watches.push(openWatch());
    return watches.at(-1);
  });
  const heard = [];
  const upstreamScope = { upstream, namespaces: ['up'], served };
  const upstreamWatch = new UpstreamOperatorWatch(upstreamScope, server.environment, () =>
    heard.push(upstreamWatch.standbyReason),
  );
  await upstreamWatch.start();
  const atStart = upstreamWatch.pods;
  await server.clock.advance(0);
  return { ...server, upstreamWatch, heard, watches, atStart };
}

test('Pods that could not be listed are not taken for none', async () => {
  const state = {};
  const { upstreamWatch, clock } = await setUp(state);
  expect(upstreamWatch.standbyReason).toMatch(/^cannot tell whether Upstream runs: .*500/);
  state.items = [];
  await clock.advance(1000);
  expect(upstreamWatch.standbyReason).toBeUndefined();
  await upstreamWatch.stop();
});

test('a fresh list with one Pod in place of another leaves no gap', async () => {
  const state = { items: [pod('old')] };
  const { upstreamWatch, clock, heard, watches } = await setUp(state);
  state.items = [pod('new', 'upstream', ['--namespace=team'])];
  watches[0].emit('ERROR', failure(410).json);
  await clock.advance(1000);
  expect(upstreamWatch.pods).toEqual(['up/new']);
  expect(heard).not.toContain(undefined);
  await upstreamWatch.stop();
});

test("only a Pod with upstream's rights counts, from the start", async () => {
  const { upstreamWatch, atStart } = await setUp({
    items: [pod('real'), pod('forged', 'default')],
  });
  expect(atStart).toEqual(['up/real']);
  await upstreamWatch.stop();
});

test('impostors that come and go never halt it, even while they are reviewed', async () => {
  const { upstreamWatch, clock, heard, watches, requests } = await setUp({ items: [] });
  for (const name of ['a', 'b', 'c']) watches[0].emit('ADDED', pod(name, name));
  await clock.advance(5000);
  watches[0].emit('DELETED', pod('a', 'a'));
  await clock.advance(5000);
  expect(requests.some(({ body }) => body?.spec.user === 'system:serviceaccount:up:c')).toBe(true);
  expect(heard.filter(Boolean)).toEqual([]);
  await upstreamWatch.stop();
});

test('rights that are given or taken later are noticed, and a failed review changes nothing', async () => {
  const state = { items: [pod('one')], review: () => allowing(false) };
  const { upstreamWatch, clock } = await setUp(state);
  const seen = [];
  for (const reply of [failure(403), allowing(true), failure(403), allowing(false)]) {
    state.review = () => reply;
    await clock.advance(2000);
    seen.push(upstreamWatch.pods.length);
  }
  expect(seen).toEqual([0, 1, 1, 0]);
  await upstreamWatch.stop();
});

test.each([
  ['is refused', () => failure(403)],
  ['gets no answer', never],
])('a Pod whose review %s counts', async (_, review) => {
  const { upstreamWatch, clock, watches, logged } = await setUp({ items: [], review });
  watches[0].emit('ADDED', pod('one'));
  await clock.advance(2500);
  expect(upstreamWatch.pods).toEqual(['up/one']);
  expect(logged).toContainEqual(expect.stringContaining('its rights cannot be read'));
  await upstreamWatch.stop();
});

// prettier-ignore
test.each([
  ['jobs/status in up', [], undefined, 1],
  ['jobs/status in team', ['--namespace=team,other'], undefined, 1],
  ['leases/ in up', ['--config=file'], undefined, 1],
  ['jobs/ in up', [], undefined, 0],
  ['jobs/status in team', [], 'team', 1],
  ['jobs/status in up', [], 'team', 0],
])('with a right to update %s, the flags %j and us serving %s, there are %i upstream Pods', async (right, args, served, count) => {
  const review = ({ resourceAttributes: { verb, resource, subresource = '', namespace } }) =>
    allowing(verb === 'update' && `${resource}/${subresource} in ${namespace}` === right);
  const { upstreamWatch } = await setUp({ items: [pod('one', 'any', args)], review }, served);
  expect(upstreamWatch.pods).toHaveLength(count);
  await upstreamWatch.stop();
});

test("a right to Leases counts in upstream's namespace, even if our Lease is elsewhere", () => {
  const upstreamScope = { upstream, namespaces: ['ours', 'up'], served: undefined };
  const { anyOf } = reviewOf(pod('one', 'any', ['--config=file']), upstreamScope);
  expect(anyOf).toContainEqual({ kind: Lease, namespace: 'up', verbs: ['update'] });
});
