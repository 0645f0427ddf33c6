// The parsers of what a job's owner writes, or has their dashboard say.
import { expect, test } from '@jest/globals';
import fc from 'fast-check';
import { checkSubmitted, readJob } from './dashboard/replies.js';
import { BY_PROXY, BY_SERVICE, dashboardBase } from './dashboard/route.js';
import { startParams } from './raycluster/template/start-command.js';
import { readSchedule, ticksSince } from './raycronjob/schedule.js';
import { isJobId, runtimeEnvOf } from './rayjob/spec/request.js';

const RUNS = { seed: 1, numRuns: Number(process.env['HEADWAY_FUZZ_RUNS'] ?? 300) };
const NOW = Date.parse('2030-01-01T00:00:00Z');
const textOf = (...pieces) => fc.string({ unit: fc.constantFrom(...pieces), maxLength: 12 });

function resultOf(read) {
  try {
    return read();
  } catch (error) {
    return error;
  }
}

test('a schedule is refused by its field, or its ticks go forward', () => {
  const usual = fc.constantFrom('*', '1', '2', '*/7', '1-5', '2,4');
  const odd = fc.constantFrom(
    '0',
    '29',
    '31',
    '*/0',
    '5-1',
    '?',
    'feb',
    'sun',
    'lll',
    '-',
    '1,',
    '9'.repeat(30),
  );
  const cron = fc.array(fc.oneof({ weight: 4, arbitrary: usual }, odd), {
    minLength: 5,
    maxLength: 5,
  });
  const every = fc.tuple(fc.constant('@every'), textOf('1', '9999999', '.', 'm', 'h'));
  const zone = fc.constantFrom(undefined, 'Australia/Lord_Howe', '+05:30', '');
  const property = fc.property(fc.oneof(cron, every), zone, (words, timeZone) => {
    const schedule = readSchedule(words.join(' '), timeZone, NOW);
    if ('field' in schedule) return expect(schedule.field).toMatch(/^spec\.(schedule|timeZone)$/);
    const { due = NOW, next } = ticksSince(schedule, NOW - 300_000, NOW);
    expect(due).toBeLessThanOrEqual(NOW);
    expect(next).toBeGreaterThan(NOW);
    expect(new Date(next).getTime()).toBe(next);
  });
  fc.assert(property, RUNS);
});

test('a reply is a job that a status can hold, or a short error', () => {
  const time = fc.oneof(fc.double(), fc.constantFrom(null, 0, 1e12, '1'));
  const status = fc.constantFrom('RUNNING', 'FAILED', 'constructor');
  const job = fc.record({
    status,
    message: fc.oneof(fc.string(), fc.jsonValue()),
    start_time: time,
    end_time: time,
  });
  const deep = `{"status":"RUNNING","message":${'['.repeat(50_000)}${']'.repeat(50_000)}}`;
  const body = fc.oneof(
    job.map((one) => JSON.stringify(one)),
    fc.json(),
    fc.string(),
    fc.constant(deep),
  );
  const property = fc.property(fc.constantFrom(200, 200, 302, 404, 500), body, (code, text) => {
    const result = resultOf(() => readJob({ status: code, text }));
    if (result instanceof Error)
      return expect(result.message).toMatch(/^(it answers|its answer).{1,400}$/s);
    const { status, message = '', startTime, endTime } = result.job;
    expect([code, status, message]).toEqual([
      200,
      expect.stringMatching(/^[A-Z]+$/),
      String(message),
    ]);
    for (const one of [startTime, endTime].filter(Boolean)) expect(one).toMatch(/^\d{4}-.{14}Z$/);
  });
  fc.assert(property, RUNS);
});

test("no job id leads away from its dashboard's jobs", () => {
  const head = { namespace: 'team', cluster: 'a', service: 'head', host: 'head.team.svc', port: 1 };
  const id = textOf('a', '.', '.', '/', '\\', '%2e', '?', '#', '@', ':', '\t').filter(isJobId);
  const property = fc.property(fc.constantFrom(BY_SERVICE, BY_PROXY), id, (route, text) => {
    const jobs = new URL(`${dashboardBase(route, head)}/api/jobs/`, 'http://api-server').href;
    const url = `${jobs}${encodeURIComponent(text)}/stop`;
    expect(new URL(url).href).toBe(url);
  });
  fc.assert(property, RUNS);
});

test('a runtime environment is a map, nothing, or an error that is no crash', () => {
  const yaml = textOf(
    'a: ',
    'b',
    '\n',
    ' ',
    '- ',
    '[',
    ']',
    '{',
    '}',
    '&x ',
    '*x ',
    '<<: ',
    '.inf',
    '---\n',
    '!!set ',
  );
  const property = fc.property(yaml, (runtimeEnvYAML) => {
    const result = resultOf(() => runtimeEnvOf({ runtimeEnvYAML }));
    expect([undefined, 'Object', 'Error']).toContain(result?.constructor.name);
  });
  fc.assert(property, RUNS);
});

test.each(
  [
    [`a: ${'b'.repeat(65_534)}`, 'line 1: it is longer than 65536 characters'],
    [`a: ${'['.repeat(9000)}`, 'line 1: it is nested more than 100 levels deep'],
    ['a: 1\n---\nb: 2', 'it has more than one document'],
  ].map(([text, words]) => [words, text]),
)('a runtime environment is refused with "%s"', (words, runtimeEnvYAML) => {
  expect(() => runtimeEnvOf({ runtimeEnvYAML })).toThrow(words);
});

// A pattern that starts again from each repeat would take an hour on these.
test('a long reply that repeats the start of a known message is not that message', () => {
  const text = 'submission_id '.repeat(290_000);
  expect(() => checkSubmitted({ status: 500, text })).toThrow('it answers 500');
});

test('a million spaces in the resources of a node are passed on', () => {
  const resources = `a${' '.repeat(1e6)}a`;
  expect(startParams({ template: {}, rayStartParams: { resources } }, {}, {})).toMatchObject({
    resources,
  });
});
