import { expect, test } from '@jest/globals';
import { sharedAbort } from '../time/clock.js';
import { failure, scriptedServer, stored } from '../transport/scripted-server.fixture.js';
import { EventRecorder } from './events.js';

function setUp(answer = () => ({})) {
  const server = scriptedServer(answer);
  const recorder = new EventRecorder('test', server.environment, sharedAbort().signal);
  const record = (message, reason = 'Because') =>
    recorder.record(stored('a', 1), { type: 'Warning', reason, message });
  return {
    ...server,
    record,
    forget: () => recorder.forget(stored('a', 1).metadata.uid),
    sent: () => server.requests.map(({ method, body }) => [method, body.count]),
  };
}

test('a repeated Event is counted on the first, at most once a minute', async () => {
  const { clock, record, sent } = setUp();
  for (let index = 0; index < 10; index++) record('same');
  await clock.advance(60_000);
  record('same');
  await clock.advance();
  expect(sent()).toEqual([
    ['POST', 1],
    ['PATCH', 11],
  ]);
});

test('nothing is remembered of an object that is gone', async () => {
  const { clock, record, forget, sent } = setUp();
  record('same');
  forget();
  record('same');
  await clock.advance();
  expect(sent().map(([method]) => method)).toEqual(['POST', 'POST']);
});

test('a repeat of an Event that has expired makes it again', async () => {
  const { clock, record, sent } = setUp(({ method }) => (method === 'PATCH' ? failure(404) : {}));
  record('same');
  await clock.advance(3_600_000);
  record('same');
  await clock.advance();
  expect(sent()).toEqual([
    ['POST', 1],
    ['PATCH', 2],
    ['POST', 2],
  ]);
});

test('a flood is cut to a burst of 25, then one in five minutes, and other reasons get through', async () => {
  const { clock, record, requests } = setUp();
  const flood = () => Array.from({ length: 40 }, (_, index) => record(`${clock.elapsed} ${index}`));
  flood();
  await clock.advance(300_000);
  expect(requests).toHaveLength(25);
  flood();
  record('news', 'Other');
  await clock.advance();
  expect(requests).toHaveLength(27);
});

test('an Event outlasts a short outage', async () => {
  const { clock, record, requests } = setUp(({ at }) =>
    at < 5000 ? Promise.reject(new Error('refused')) : {},
  );
  record('x'.repeat(5000));
  await clock.advance(60_000);
  expect(requests.map(({ at }) => at)).toEqual([0, 1000, 6000]);
  expect(requests[2].body.message).toHaveLength(1024);
});
