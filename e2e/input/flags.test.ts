// Seeded values go to every flag of every operator. It needs no cluster.
import { afterAll, beforeAll, expect, jest, test } from '@jest/globals';
import { definitionOf, instanceOf, readSettings, SHARED_FLAGS } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { jobSetOperator } from '@headway-k8s/jobset-operator';
import { queueOperator } from '@headway-k8s/queue-operator';
import { rayOperator } from '@headway-k8s/ray-operator';
import { trainingOperator } from '@headway-k8s/training-operator';
import fc from 'fast-check';

const RUNS = { seed: 1, numRuns: Number(process.env['HEADWAY_FUZZ_RUNS'] ?? 300) };
const PIECES = [
  ...['0', '1', '-', '.', '9'.repeat(400), 's', 'h', 'true', 'false', 'Infinity', 'a', ' ', '\n'],
  ...[',', '=', ':', '/', '[', ']', '{', '}', '"', '%', 'http://', 'constructor', '__proto__'],
];
const piece = fc.constantFrom(...PIECES);
const text = fc.oneof(
  fc.string({ unit: piece, maxLength: 5 }),
  fc.tuple(piece, fc.constantFrom('', 's', '=true', ': 1')).map((parts) => parts.join('')),
);
const DEFINITIONS = [jobSetOperator, queueOperator, rayOperator, trainingOperator].map(
  definitionOf,
);

let stderr;
beforeAll(() => void (stderr = jest.spyOn(process.stderr, 'write').mockReturnValue(true)));
afterAll(() => stderr.mockRestore());

async function start(definition, argv) {
  return instanceOf(definition, await readSettings(definition, argv), 'headway-system');
}

test.each(DEFINITIONS)('a flag of the $name operator is read, or refused', async (definition) => {
  // Files have tests of their own, and a made-up path is not to be opened.
  const own = definition.flags.filter(({ takes }) => takes !== 'file');
  const shared = SHARED_FLAGS.filter(({ name }) => name !== 'config');
  const flag = fc.oneof(...[own, shared].map((flags) => fc.constantFrom(...flags)));
  const property = fc.asyncProperty(flag, text, async ({ name }, value) => {
    const result = await start(definition, [`--${name}=${value}`]).catch((error) => error);
    if (result.settings) {
      const times = Object.entries(result.settings).filter(([key]) => key.endsWith('Ms'));
      expect(times.filter(([, ms]) => !Number.isFinite(ms))).toEqual([]);
    } else if (result.code === 'commander.invalidArgument') {
      expect(result.message).toContain(`--${name}`);
    } else {
      expect(result).toBeInstanceOf(UserError);
    }
  });
  await fc.assert(property, {
    ...RUNS,
    examples: [[{ name: 'shutdown-delay' }, `${'9'.repeat(400)}s`]],
  });
});
