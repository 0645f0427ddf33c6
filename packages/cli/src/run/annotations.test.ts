import { expect, test } from '@jest/globals';
import { startOrderOf, podModeOf } from './annotations.js';

const file = (...objects) => objects.map((object, line) => ({ object, place: `f:${line + 1}` }));
const object = (apiVersion, kind) => (name, annotations) => ({
  apiVersion,
  kind,
  metadata: { name, annotations },
});
const job = object('batch/v1', 'Job');
const map = object('v1', 'ConfigMap');
const namespace = object('v1', 'Namespace');
const after = (text) => ({ 'headway.dev/run-after': text });
const pods = (text) => ({ 'headway.dev/run-pods': text });

test.each(['Job/a', 'job/a', ' Job/a\n'])('%j names the earlier job', (text) => {
  const entries = file(job('a'), job('b'), map('c', after(text)));
  expect([...startOrderOf(entries)]).toEqual([['f:3', entries[0]]]);
});

test.each([
  [/f:2: Job b: .*"a", but must be the Kind\/name/, [job('a'), job('b', after('a'))]],
  [/f:1: .*of an earlier job/, [job('a', after('Job/a'))]],
  [/f:1: .*of an earlier job/, [job('a', after('Job/b')), job('b')]],
  [/f:2: .*of an earlier job/, [map('a'), job('b', after('ConfigMap/a'))]],
  [/f:2: .*"5", but/, [job('a'), job('b', after(5))]],
  [/f:3: .*the job at f:1 or f:2/, [job('a'), job('a'), job('b', after('Job/a'))]],
  [/f:2: .*cannot hold back this kind/, [job('a'), namespace('b', after('Job/a'))]],
])('run-after is refused with %s', (words, objects) => {
  expect(() => startOrderOf(file(...objects))).toThrow(words);
});

test('the files may choose one mode for Pods', () => {
  const modeOf = (...modes) => podModeOf(file(job('z'), ...modes.map((m) => job('a', pods(m)))));
  expect([modeOf(), modeOf('simulated', 'simulated')]).toEqual([undefined, 'simulated']);
  expect(() => modeOf('fake')).toThrow('headway.dev/run-pods must be process or simulated');
  expect(() => modeOf('simulated', 'process')).toThrow('is process, but simulated at f:2');
});
