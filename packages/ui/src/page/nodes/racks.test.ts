import { expect, test } from '@jest/globals';
import { blocksOf, roomOf } from './racks.js';

const room = (allocatable, used) => ({ allocatable, used, free: allocatable - used });
const node = (name, place = {}, gpus = 0) => ({
  name,
  domains: Object.entries(place).map(([level, value]) => ({
    level: `example.com/topology-${level}`,
    value,
  })),
  gpus: room(gpus, gpus / 2),
  cpus: room(10, 1),
});

test('racks of one name in two blocks stay apart, and numbers sort as numbers', () => {
  const blocks = blocksOf([
    node('n10', { block: 'b10', rack: 'r1' }),
    node('n9', { block: 'b10', rack: 'r1' }),
    node('n1', { block: 'b2', rack: 'r1' }),
    node('alone'),
  ]);
  const rows = blocks.flatMap(({ name, racks }) =>
    racks.map((rack) => [name, rack.name, ...rack.nodes.map((one) => one.name)]),
  );
  expect(rows).toEqual([
    ['', '', 'alone'],
    ['Block b2', 'Rack r1', 'n1'],
    ['Block b10', 'Rack r1', 'n9', 'n10'],
  ]);
});

test('room is counted in GPUs, or in CPUs where there are none', () => {
  expect(roomOf([node('a', {}, 8), node('b')])).toEqual({ unit: 'GPU', ...room(8, 4) });
  expect(roomOf([node('a'), node('b')])).toEqual({ unit: 'CPU', ...room(20, 2) });
});
