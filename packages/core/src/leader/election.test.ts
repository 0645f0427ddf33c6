import { expect, test } from '@jest/globals';
import { sleep } from '../time/clock.js';
import { failure, never, scriptedServer } from '../transport/scripted-server.fixture.js';
import { Election } from './election.js';

const TIMES = { leaseMs: 15_000, renewDeadlineMs: 10_000, retryMs: 2000 };

function setUp(spec?: object) {
  const state = {
    lease: spec && { metadata: { name: 'l', namespace: 'n', resourceVersion: '1' }, spec },
    down: false,
  };
  const server = scriptedServer(({ method, body }) => {
    if (state.down) return never();
    if (method === 'GET') return state.lease ? { json: state.lease } : failure(404);
    if (body.metadata.resourceVersion !== state.lease?.metadata.resourceVersion)
      return failure(409);
    const resourceVersion = String(Number(state.lease?.metadata.resourceVersion ?? 0) + 1);
    state.lease = {
      metadata: { name: 'l', namespace: 'n', resourceVersion },
      spec: { ...state.lease?.spec, ...body.spec },
    };
    return { json: state.lease };
  });
  const changes = [];
  const join = async (identity, mayLead?, { client = server.client, onLead = undefined } = {}) => {
    const onChange = (leading) => {
      changes.push([identity, leading, server.clock.elapsed]);
      if (leading) onLead?.();
    };
    const election = new Election(
      { ...server.environment, client },
      {
        ...TIMES,
        lease: { name: 'l', namespace: 'n' },
        identity,
        mayLead,
        onChange,
      },
    );
    const aborter = new AbortController();
    await election.tryAcquireOrRenew();
    const running = election.run(aborter.signal);
    return Object.assign(election, { leave: () => (aborter.abort(), running) });
  };
  return { ...server, state, changes, join };
}

test('one of two leads, renewing with one request a time', async () => {
  const { clock, join, changes, requests, state } = setUp();
  await join('a');
  requests.length = 0;
  await clock.advance(10_000);
  expect(requests.map(({ method }) => method)).toEqual(Array(5).fill('PATCH'));
  await join('b');
  await clock.advance(120_000);
  expect(changes).toEqual([['a', true, 0]]);
  expect(state.lease.spec.renewTime).toMatch(/:\d\d\.\d{6}Z$/);
});

test.each(['1999-01-01T00:00:00.000000Z', '2099-01-01T00:00:00.000000Z'])(
  'a silent holder is outlasted by our own clock, though it wrote %s',
  async (renewTime) => {
    const { clock, join, changes, state } = setUp({
      holderIdentity: 'other',
      leaseDurationSeconds: 15,
      renewTime,
      leaseTransitions: 3,
    });
    await join('a');
    await clock.advance(14_999);
    expect(changes).toEqual([]);
    await clock.advance(2500);
    expect(state.lease.spec).toMatchObject({ holderIdentity: 'a', leaseTransitions: 4 });
  },
);

test('a leader that cannot renew steps down before anyone may take over, and can lead again', async () => {
  const { clock, join, changes, state } = setUp();
  await join('a');
  state.down = true;
  await clock.advance(20_000);
  expect(changes).toEqual([
    ['a', true, 0],
    ['a', false, 10_000],
  ]);
  state.down = false;
  await clock.advance(10_000);
  expect(changes.map(([, leading]) => leading)).toEqual([true, false, true]);
});

test('a process that was frozen knows at once that it may not write', async () => {
  const { clock, join } = setUp();
  const election = await join('a');
  clock.elapsed += 10_000;
  expect(election.isLeading).toBe(false);
});

test('a late renewal continues the epoch, unless another has led or much time has passed', async () => {
  const { clock, join, state } = setUp();
  const a = await join('a');
  const tenureAfter = async (downMs, meanwhile = () => undefined) => {
    state.down = true;
    await clock.advance(downMs);
    meanwhile();
    state.down = false;
    await clock.advance(100_000);
    expect(a.isLeading).toBe(true);
    return a.epoch;
  };
  expect(await tenureAfter(30_000)).toBe(1);
  expect(await tenureAfter(30_000, () => (state.lease.spec.holderIdentity = ''))).toBe(2);
  expect(await tenureAfter(600_000)).toBe(3);
});

test.each([12_000, 25_000, 70_000])(
  'replicas that are starved for %i ms by each new term settle on one leader',
  async (starvedMs) => {
    const { clock, join, state, environment } = setUp();
    const starvedUntil = {};
    for (const identity of ['a', 'b']) {
      const slow = (transport) => ({
        ...transport,
        send: async (request) => {
          const leftMs = (starvedUntil[identity] ?? 0) - clock.elapsed;
          if (leftMs > 0) await sleep(clock, leftMs, request.signal);
          request.signal.throwIfAborted();
          return transport.send(request);
        },
      });
      let listedIn;
      const election = await join(identity, undefined, {
        client: environment.client.through(slow),
        onLead() {
          const term = state.lease.spec.acquireTime;
          if (listedIn !== term) starvedUntil[identity] = clock.elapsed + starvedMs;
          listedIn = term;
        },
      });
      expect(election.isLeading).toBe(identity === 'a');
    }
    await clock.advance(10 * 60_000);
    const { leaseTransitions } = state.lease.spec;
    expect(leaseTransitions).toBeLessThan(8);
    await clock.advance(30 * 60_000);
    expect(state.lease.spec).toMatchObject({ leaseTransitions, leaseDurationSeconds: 15 });
  },
);

test('a released Lease is taken at the next try', async () => {
  const { clock, join } = setUp();
  const a = await join('a');
  const b = await join('b');
  await a.leave();
  await clock.advance(2500);
  expect([a.isLeading, b.isLeading]).toEqual([false, true]);
});

test('one that may not lead gives the Lease up, and asks nothing until it may', async () => {
  const { clock, join, changes, state, requests } = setUp();
  let mayLead = true;
  await join('a', () => mayLead);
  mayLead = false;
  await clock.advance(2000);
  expect(state.lease.spec.holderIdentity).toBe('');
  requests.length = 0;
  await clock.advance(60_000);
  expect(requests).toEqual([]);
  mayLead = true;
  await clock.advance(2500);
  expect(changes.map(([, leading]) => leading)).toEqual([true, false, true]);
});
