import { expect, test } from '@jest/globals';
import { readScript } from './script.js';

const read = (name, text) => readScript({ other: 'x', [`simulate.headway.dev/${name}`]: text });

test.each([
  ['run-for', '500ms', { runFor: 500, exitCode: 0 }],
  ['run-for', 'forever', { runFor: Infinity }],
  ['ready-after', '1m30s', { readyAfter: 90_000 }],
  ['stop-after', '0', { stopAfter: 0 }],
  ['exit-code', '255', { exitCode: 255 }],
  ['stuck', 'ImagePullBackOff', { stuck: 'ImagePullBackOff' }],
  ['failing', 'postStart, livenessProbe', { failing: ['postStart', 'livenessProbe'] }],
  ['rejected', 'OutOfnvidia.com/gpu', { rejected: 'OutOfnvidia.com/gpu' }],
  ['process-1', 'false', { isProcess1: false }],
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
  ['failing', 'liveness'],
  ['pull-error', ' '],
  ['process-1', 'yes'],
  ['runfor', '1s'],
  ['constructor', '1s'],
])('%s: "%s" is refused by name', (name, text) => {
  expect(read(name, text).problem).toContain(`simulate.headway.dev/${name} is`);
});
