import { expect, test } from '@jest/globals';
import { checkSubmitted, readJob } from './replies.js';

const reply = (status, body) => ({
  status,
  text: typeof body === 'string' ? body : JSON.stringify(body),
});

test.each([
  [reply(404, 'Job a b does not exist'), {}],
  [
    reply(200, { status: 'PENDING', message: null, start_time: null, end_time: null }),
    { job: { status: 'PENDING' } },
  ],
  [
    reply(200, {
      status: 'FAILED',
      message: 'boom',
      start_time: 1_000,
      end_time: 61_999,
      extra: [],
    }),
    {
      job: {
        status: 'FAILED',
        message: 'boom',
        startTime: '1970-01-01T00:00:01Z',
        endTime: '1970-01-01T00:01:01Z',
      },
    },
  ],
])('%j is an answer', (given, answer) => {
  expect(readJob(given)).toEqual(answer);
});

test.each([
  [reply(404, '404: Not Found'), 'it answers 404: 404: Not Found'],
  [reply(404, { kind: 'Status', message: 'Job x does not exist' }), 'it answers 404'],
  [reply(500, { status: 'SUCCEEDED' }), 'it answers 500'],
  [
    reply(500, 'Traceback\n  File x\nRuntimeError: no agent\n'),
    'it answers 500: RuntimeError: no agent',
  ],
  [
    reply(500, 'RuntimeError: Request failed: Traceback\nValueError: bad\n.\n'),
    '500: ValueError: bad',
  ],
  [reply(302, ''), 'it answers 302'],
  [reply(200, '<html>'), 'not a Ray job'],
  [reply(200, 'null'), 'not a Ray job'],
  [reply(200, { status: 'Failure' }), 'status must be one of'],
  [reply(200, { status: 'RUNNING', start_time: 1e30 }), 'start_time'],
])('%j is an error', (given, words) => {
  expect(() => readJob(given)).toThrow(words);
});

test('a submission went through if Ray took it, now or before', () => {
  const taken =
    'ValueError: Job with submission_id a already exists. Please use a different submission_id.';
  for (const given of [reply(200, {}), reply(500, taken), reply(400, taken)])
    expect(() => checkSubmitted(given)).not.toThrow();
  expect(() => checkSubmitted(reply(500, 'No available agent'))).toThrow('No available agent');
});
