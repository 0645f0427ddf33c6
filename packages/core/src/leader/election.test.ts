import { expect, test } from '@jest/globals';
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
  const join = async (identity, mayLead?) => {
    const onChange = (leading) => changes.push([identity, leading, server.clock.elapsed]);
    const election = new Election(server.environment, {
      ...TIMES,
      lease: { name: 'l', namespace: 'n' },
      identity,
      mayLead,
      onChange,
    });
    const aborter = new AbortController();
    await election.campaign();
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

test('a released Lease is taken at the next try', async () => {
  const { clock, join } = setUp();
  const [a, b] = [await join('a'), await join('b')];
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
