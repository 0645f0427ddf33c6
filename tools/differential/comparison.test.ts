// The differential test's judgement, which needs no cluster and nothing of upstream's.
import { expect, test } from '@jest/globals';
import { ABSENT, allows, PRESENT } from './allowance.js';
import { ALLOWED } from './allowed.js';
import { differencesOf } from './differences.js';
import { rowsUnder } from './page.js';

const SECTIONS = { mpi: 'MPIJob v2beta1', trainer: 'TrainJob' };

test.each(Object.entries(ALLOWED))('each allowance for %s has its row', (name, allowances) => {
  const cases = ['Every operator', SECTIONS[name] ?? name]
    .flatMap(rowsUnder)
    .map(([first]) => first);
  expect(allowances.filter(({ row }) => !cases.includes(row))).toEqual([]);
});

const RANK = { name: 'RANK', value: '0' };
const SIZE = { name: 'SIZE', value: '2' };

const pod = (
  suffix: string,
  { env = [RANK, SIZE], at = '2030-01-01T00:00:00Z', ...more } = {},
) => ({
  apiVersion: 'v1',
  kind: 'Pod',
  metadata: { name: `a-${suffix}`, generateName: 'a-', uid: suffix, annotations: { at } },
  spec: { nodeName: suffix, containers: [{ name: 'main', env }] },
  ...more,
});
const seen = (...objects) => ({ moments: { end: objects }, notes: {} });

test.each([
  ['names and times', [pod('zzzzz', { at: '2031-02-03T04:05:06Z' })], []],
  [
    'a value',
    [pod('zzzzz', { env: [{ ...RANK, value: '1' }, SIZE] })],
    ['spec.containers[main].env[RANK].value'],
  ],
  ['a missing item', [pod('zzzzz', { env: [SIZE] })], ['spec.containers[main].env[RANK]']],
  ['an order', [pod('zzzzz', { env: [SIZE, RANK] })], ['spec.containers[main].env (order)']],
  ['a deletion', [pod('zzzzz', { fate: 'deleted' })], ['fate']],
  ['a missing object', [], ['']],
  ['a second object', [pod('zzzzz'), pod('xxxxx')], ['']],
])('two runs that differ in %s', (_, ours, paths) => {
  expect(differencesOf(seen(pod('bbbbb')), seen(...ours)).map(({ path }) => path)).toEqual(paths);
});

test.each([
  [{}, true],
  [{ object: 'Service a' }, false],
  [{ path: 'spec.ports[web].port.more' }, false],
  [{ theirs: 80 }, false],
  [{ ours: undefined }, false],
])('an allowance, and a difference with %j', (change, expected) => {
  const allowance = { row: '', at: '{Pod,Job} spec.ports[*].port', theirs: ABSENT, ours: PRESENT };
  const found = { moment: '', object: 'Pod a', path: 'spec.ports[web].port', ours: 81, ...change };
  expect(allows(allowance, found)).toBe(expected);
});
