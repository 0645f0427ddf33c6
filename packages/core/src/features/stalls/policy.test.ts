import { expect, test } from '@jest/globals';
import { describeFieldErrors } from '../../objects/field-errors.js';
import { overridesOf } from './overrides.js';
import { readStallPolicy } from './policy.js';

const read = (file, flags = {}) => readStallPolicy({ flags: { 'stall-policy': [file], ...flags } });

test('a rule takes what it leaves out from the file, and then from the recommended set', () => {
  const policy = read(
    'action: Fail\nrules: {CrashLoop: {timeout: 90s}, NodeLost: {action: Report}}',
  );
  expect(['CrashLoop', 'NodeLost', 'PodStarting'].map(policy.ruleFor)).toMatchObject([
    { timeoutMs: 90_000, action: 'Fail' },
    { timeoutMs: 600_000, action: 'Report' },
    { timeoutMs: 1_800_000, action: 'Fail' },
  ]);
});

test.each(['', '# nothing yet\n', 'rules:\n', 'version: 1\r\n'])('%j only reports', (file) => {
  expect(read(file).ruleFor('InvalidImageName')).toMatchObject({ timeoutMs: 0, action: 'Report' });
});

test.each([
  ['action: Kill', 'action: must be one of Report, Fail, Suspend, Retry, Recommended'],
  ['rules: {ImagePull: {timeout: 1m}}', 'rules.ImagePull: is not a stall; those are'],
  ['rules: {constructor: {}}', 'rules.constructor: is not a stall'],
  ['rules: {CrashLoop: {timeout: 90}}', 'rules.CrashLoop.timeout: must be a duration'],
  ['rules: {CrashLoop: {after: 1m}}', 'rules.CrashLoop.after: is not a supported field'],
  ['rateLimit: {per: 0s}', 'rateLimit.per: must be between 1s and a year'],
  ['rateLimit: {actions: 0}', 'rateLimit.actions: must be >= 1'],
  ['overrides: {maxTimeout: 99999h}', 'overrides.maxTimeout: must be between'],
  ['version: 2', 'version: must be one of 1'],
  ['- Fail', '--stall-policy: must be object'],
  ['action: Fail\n---\naction: Report', 'must hold one document'],
])('%j is refused', (file, words) => expect(describeFieldErrors(read(file))).toContain(words));

test.each([
  [{ 'force-delete-after': ['soon'] }, '--force-delete-after: must be a duration'],
  [{ 'read-pod-logs': ['no'] }, '--read-pod-logs: must be true or false'],
])('%j is refused', (flags, words) =>
  expect(describeFieldErrors(read('', flags))).toContain(words),
);

const annotated = (values) => ({
  metadata: {
    namespace: 'team',
    annotations: Object.fromEntries(
      Object.entries(values).map(([k, v]) => [`headway.dev/${k}`, v]),
    ),
  },
});
const CAPPED = 'overrides: {maxTimeout: 1h, actions: [Fail, Retry]}';

// prettier-ignore
test.each([
  [{ 'stall-timeout': '90s' }, { 'stall-timeout': '5m', 'stall-action': 'Fail' }, { timeoutMs: 90_000, action: 'Fail' }, []],
  [{ 'stall-action': ' retry\n' }, {}, { action: 'Retry' }, []],
  [{ 'stall-timeout': '90' }, { 'stall-timeout': '5m' }, { timeoutMs: 300_000 }, ['"90" must be a duration']],
  [{ 'stall-timeout': '' }, {}, {}, ['"" must be a duration']],
  [{}, { 'stall-timeout': '2h' }, { timeoutMs: 3_600_000 }, ['on Namespace team is over the cap of 1h']],
  [{ 'stall-action': 'Report' }, {}, {}, ['must be one of Fail, Retry']],
  [{ 'progress-timeout': '0' }, { 'progress-timeout': '5m' }, { progressMs: 0 }, []],
  [{}, { 'progress-timeout': '5m' }, { progressMs: 300_000 }, []],
  [{ 'progress-timeout': '2h' }, {}, { progressMs: 7_200_000 }, []],
  [{ 'progress-timeout': '99999h' }, { 'progress-timeout': '5m' }, { progressMs: 0 }, ['is over a year, and is not used']],
  [{ 'stall-acton': 'Fail' }, { progress_timeout: '5m' }, {}, ['stall-acton: "Fail" is not a known annotation', 'progress_timeout: "5m" on Namespace team is not a known']],
  [{ run: 'x', 'run-after': 'y' }, {}, {}, []],
])('the job asks %j, and its namespace %j', (job, namespace, expected, faults) => {
  expect(overridesOf(read(CAPPED), annotated(job), annotated(namespace), undefined)).toEqual({
    ...expected,
    faults: faults.map((words) => expect.objectContaining({ message: expect.stringContaining(words) })),
  });
});

test('a label in place of an annotation is named, and the record is no slip', () => {
  const job = { metadata: { namespace: 'team', annotations: { 'stall.headway.dev/record': '' } } };
  const namespace = { metadata: { labels: { 'headway.dev/stall-action': 'Fail' } } };
  expect(overridesOf(read(''), job, namespace, undefined)).toEqual({
    faults: [
      {
        key: 'headway.dev/stall-action',
        writtenAs: 'labels',
        message: expect.stringContaining('"Fail" on Namespace team is a label'),
      },
    ],
  });
});

test('a progress-timeout that cannot be honoured says why', () => {
  const asks = annotated({ 'progress-timeout': '5m' });
  const silent = annotated({});
  const faultsOf = (policy, ...rest) => {
    const { progressMs, faults } = overridesOf(policy, ...rest);
    expect(progressMs).toBe(0);
    return faults.map(({ message }) => message).join();
  };
  expect(faultsOf(read('', { 'read-pod-logs': ['false'] }), asks, silent)).toContain(
    'may not read',
  );
  expect(faultsOf(read(''), asks, silent, 'it has no log')).toContain('as it has no log');
  expect(faultsOf(read(''), silent, asks, 'it has no log')).toBe('');
});

test("an operator's own reason is a stall by its own rule, which a file may then name", () => {
  const own = {
    InputMissing: { stall: { after: '2m', remedy: 'Suspend' } },
    Resting: { stall: false },
  };
  const flags = (file) => ({ flags: { 'stall-policy': [file] } });
  const policy = readStallPolicy(flags('rules: {InputMissing: {action: Fail}}'), own);
  expect(policy.ruleFor('InputMissing')).toMatchObject({
    timeoutMs: 120_000,
    action: 'Fail',
    remedy: 'Suspend',
  });
  expect(policy.ruleFor('Resting')).toBeUndefined();
  expect(describeFieldErrors(readStallPolicy(flags('rules: {Resting: {}}'), own))).toContain(
    'rules.Resting: is not a stall',
  );
});
