import { expect, test } from '@jest/globals';
import { readScript, runTimeOf } from './script.js';

const read = (name, text) => readScript({ other: 'x', [`simulate.headway.dev/${name}`]: text });

test.each([
  ['run-for', '500ms', { runFor: 500, exitCode: 0 }],
  ['run-for', 'forever', { runFor: Infinity }],
  ['ready-after', '1m30s', { readyAfter: 90_000 }],
  ['stop-after', '0', { stopAfter: 0 }],
  ['exit-code', '255', { exitCode: 255 }],
  ['stuck', 'ImagePullBackOff', { stuck: 'ImagePullBackOff' }],
])('%s: %s', (name, text, script) => {
  expect(read(name, text)).toMatchObject(script);
});

test.each([
  ['run-for', '5'],
  ['run-for', '-1s'],
  ['run-for', ''],
  ['exit-code', '256'],
  ['exit-code', '1.5'],
  ['stuck', ''],
  ['runfor', '1s'],
  ['constructor', '1s'],
])('%s: "%s" is refused by name', (name, text) => {
  expect(read(name, text).problem).toContain(`simulate.headway.dev/${name} is`);
});

test.each([
  [['sleep', '5'], [], 5000],
  [['/bin/sleep'], ['0.5'], 500],
  [[], ['sleep', '2m'], 120_000],
  [['bash', '-c'], ['sleep 10s\n'], 10_000],
  [['sleep', 'infinity'], [], Infinity],
  [['sh', '-c', 'sleep 1; exit 1'], [], undefined],
  [['sleep', '1.2.3'], [], undefined],
  [[], [], undefined],
])('%j %j sleeps for %s', (command, args, time) => {
  expect(runTimeOf({ command, args })).toBe(time);
});
