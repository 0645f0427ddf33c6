import { expect, test } from '@jest/globals';
import { Command } from 'commander';
import { withLogsOptions } from './options.js';

const parse = (line) =>
  withLogsOptions(new Command().exitOverride().configureOutput({ writeErr: () => undefined }))
    .parse(line.split(' '), { from: 'user' })
    .opts();

test.each([
  ['-fc=main --tail=-1', { follow: true, container: 'main', tail: -1 }],
  ['-p --tail 0 --no-prefix', { previous: true, tail: 0, prefix: false }],
  ['--since 1h30m', { since: 5_400_000 }],
  ['--since-time 2030-01-01T02:00:00.5+02:00', { sinceTime: '2030-01-01T00:00:00Z' }],
])('%s', (line, options) => {
  expect(parse(line)).toEqual(options);
});

test.each([
  ['--tail=-2', '-1 or more'],
  ['--tail=1.5', 'whole number'],
  ['--since=5', 'such as 30s'],
  ['--since-time=2030-01-01', 'such as 2030'],
  ['--since-time=2030-13-01T00:00:00Z', 'such as 2030'],
  ['--container=', 'must not be empty'],
  ['--max-log-requests=0', '1 or more'],
  ['-c a --all-containers', 'cannot be used with'],
  ['--since=1m --since-time=2030-01-01T00:00:00Z', 'cannot be used with'],
  ['-f -p', 'cannot be used with'],
  ['-f --limit-bytes=1', 'cannot be used with'],
])('%s is refused', (line, words) => {
  expect(() => parse(line)).toThrow(words);
});
