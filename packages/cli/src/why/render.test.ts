import { expect, test } from '@jest/globals';
import { WriteStream } from 'node:tty';
import fc from 'fast-check';
import { parse } from 'yaml';
import { serialise } from '../terminal/output.js';
import { painterFor, plainly } from '../terminal/paint.js';
import { render } from './render.js';

const time = '2030-01-01T09:00:00Z';
const reportWith = (text) => {
  const object = { apiVersion: 'v1', kind: text, name: text };
  const link = { reason: text, message: text, object };
  const cause = { ...link, facts: [text], log: [text], holdsUp: [link], wakes: text, next: text };
  return {
    format: 1,
    time,
    object,
    state: 'waiting',
    causes: [cause],
    timers: [{ at: time, effect: text }],
    pods: [{ name: text, phase: text }],
    warnings: [text],
    unseen: [text],
  };
};

test('no text from a cluster can act on a terminal or add a line, and documents keep it whole', () => {
  const unit = fc.constantFrom(...'\x1b\x07\x9b\x7f\r\n\u202e[]2J;"\\: #é');
  const lines = render(reportWith('a'), plainly).split('\n').length;
  const property = fc.property(fc.string({ unit, minLength: 1 }), (text) => {
    const report = reportWith(text);
    const shown = render(report, plainly);
    const json = serialise(report, 'json');
    const yaml = serialise(report, 'yaml');
    expect(shown + json + yaml).not.toMatch(/[^\P{Cc}\n]|\u202e/u);
    expect(shown.split('\n')).toHaveLength(lines);
    expect([JSON.parse(json), parse(yaml)]).toEqual([report, report]);
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('a running job shows its longest silence first', () => {
  const pods = [
    { name: 'a', phase: 'Running', node: 'n', silentSince: '2030-01-01T08:59:58Z' },
    { name: 'b', phase: 'Running', node: 'n', silentSince: '2030-01-01T05:48:00Z' },
  ];
  const report = {
    ...reportWith('x'),
    state: 'running',
    causes: [],
    warnings: [],
    unseen: [],
    pods,
  };
  expect(render(report, plainly).split('\n').slice(1)).toEqual([
    '├─ Pods      b: Running on n, log silent for 3h12m',
    '│            a: Running on n, log silent for 2s',
    `└─ timer     at ${time} (in 0s), x`,
    '',
  ]);
});

test.each([
  [{ TERM: 'xterm-256color' }, true, true],
  [{ TERM: 'xterm-256color', NO_COLOR: '1' }, true, false],
  [{ TERM: 'xterm-256color' }, false, false],
])('with %j, on a terminal: %s, colour: %s', (env, isTTY, isColoured) => {
  const stream = { isTTY, hasColors: () => WriteStream.prototype.hasColors(env) };
  expect(painterFor(stream)('bad', 'a') !== 'a').toBe(isColoured);
});
