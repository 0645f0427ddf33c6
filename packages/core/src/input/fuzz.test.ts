import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { readStallPolicy } from '../features/stalls/policy.js';
import { parseAddress } from '../operator/settings.js';
import { parseDocuments, scanDocuments } from './documents.js';
import { formatDuration, parseDuration } from './duration.js';
import { readBytes } from './streams.js';
import { oneLine, UserError } from './user-error.js';

const RUNS = { seed: 1, numRuns: Number(process.env['HEADWAY_FUZZ_RUNS'] ?? 300) };
const textOf = (...pieces) =>
  fc.string({ unit: fc.constantFrom(...pieces), maxLength: 30, size: 'max' });

const YAML_PIECES = [
  ...['a', 'b: ', '- ', '\n', '\n  ', '\r', '\t', ' ', '\u00A0', '\0', '\uFEFF', '---\n', '...\n'],
  ...['[', ']', '{', '}', ', ', '? ', ': ', '"', "'", '\\', '#', '|\n', '>-\n', '```', '1e3', '~'],
  ...['&x ', '*x ', '&y ', '*y ', '<<: ', '__proto__: ', '%YAML 1.2\n', '%TAG ! x\n'],
  ...['!!set ', '!!omap ', '!!pairs ', '!!binary ', '!!int ', '!x '],
];

test('any text gives documents that JSON can hold, or faults on its lines', () => {
  const property = fc.property(
    textOf(...YAML_PIECES),
    textOf('a', 'b', '.', '[0]', '['),
    (text, field) => {
      for (const { fault, value, positionOf } of scanDocuments(text)) {
        const { line } = fault ?? positionOf(field);
        expect(line).toBeGreaterThan(0);
        expect(line).toBeLessThanOrEqual(text.split(/[\r\n]/).length);
        expect(fault?.message ?? JSON.stringify(value)).toMatch(/./);
      }
    },
  );
  fc.assert(property, RUNS);
});

test('any JSON is read as itself', () => {
  const json = fc.jsonValue().map((value) => JSON.stringify({ value }, undefined, 1));
  const property = fc.property(json, (text) => {
    expect(JSON.stringify(parseDocuments(text, 'f')[0].value, undefined, 1)).toBe(text);
  });
  fc.assert(property, RUNS);
});

test('any stall policy is read, or refused', () => {
  const keys = [
    'rules',
    'NodeLost',
    'constructor',
    'timeout',
    'action',
    'overrides',
    'rateLimit',
    'per',
  ];
  const { policy } = fc.letrec((tie) => ({
    policy: fc.dictionary(fc.constantFrom(...keys), tie('value'), { maxKeys: 2 }),
    value: fc.oneof({ maxDepth: 3 }, fc.constantFrom(null, 0, '1m', 'Fail', '', []), tie('policy')),
  }));
  const property = fc.property(
    fc.oneof(
      policy.map((one) => JSON.stringify(one)),
      textOf(...YAML_PIECES),
    ),
    (text) => {
      try {
        const read = readStallPolicy({ flags: { 'stall-policy': [text] } });
        if (Array.isArray(read)) expect(read[0].field).toMatch(/^--stall-policy/);
        else expect(read.ruleFor('NodeLost').timeoutMs).toBeGreaterThanOrEqual(0);
      } catch (error) {
        if (!(error instanceof UserError)) throw error;
      }
    },
  );
  fc.assert(property, RUNS);
});

test('a duration that is read is one that can be written and read again', () => {
  const part = textOf('0', '1', '9', '.', '-', ' ').map((text) => text.slice(0, 3));
  const text = fc.array(fc.tuple(part, fc.constantFrom('ms', 's', 'm', 'h', 'd', '')), {
    maxLength: 2,
  });
  const property = fc.property(text, (parts) => {
    const ms = parseDuration(parts.flat().join('')) ?? 0;
    expect(parseDuration(formatDuration(ms))).toBeCloseTo(ms);
  });
  fc.assert(property, RUNS);
});

test('an address that is read has a port', () => {
  const property = fc.property(
    textOf('[', ']', ':', 'a', '0', '65', '-'),
    fc.nat(99_999),
    (host, number) => {
      const address = parseAddress(`${host.slice(0, 4)}:${number}`);
      expect(address?.port).toBe(address && number <= 65_535 ? number : undefined);
    },
  );
  fc.assert(property, RUNS);
});

test('a million spaces are made one line without a search from each', () => {
  expect(oneLine(`a${' '.repeat(1e6)}b\n c`)).toMatch(/^a +b c$/);
});

describe('YAML past a limit is refused', () => {
  const lines = (count, line) => Array.from({ length: count }, (_, at) => line(at)).join('\n');
  const chain = (count, holding) =>
    `a0: &a0 {}\n${lines(count, (at) => `a${at + 1}: &a${at + 1} ${holding(`*a${at}`)}`)}`;
  const nested = (levels) => `${'['.repeat(levels)}a${']'.repeat(levels)}`;
  const aliases = (count) => `- &a 1\n${lines(count, () => '- *a')}`;

  test.each([
    ['101 brackets', nested(101), 'f:1: it is nested more than 100 levels deep'],
    ['millions of brackets', nested(4e6), 'f:1: it is nested more than 100 levels deep'],
    ['indentation', lines(2000, (at) => `${' '.repeat(at)}a:`), /^f:10\d: it is nested more/],
    ['aliases that nest', chain(200, (one) => `[${one}]`), 'f:101: it is nested more'],
    ['aliases that double', chain(40, (one) => `[${one}, ${one}]`), 'with its aliases written out'],
    [
      'merges that double',
      chain(40, (one) => `{<<: [${one}, ${one}]}`),
      'with its aliases written out',
    ],
    ['many aliases', aliases(10_001), 'f:10002: it has more than 10000 aliases'],
  ])('%s', (_name, text, words) => {
    expect(() => parseDocuments(text, 'f')).toThrow(words);
  });

  test('and up to it, read', () => {
    expect(parseDocuments(nested(100), 'f')[0].value.flat(100)).toEqual(['a']);
    expect(parseDocuments(aliases(500), 'f')[0].value).toHaveLength(501);
  });

  test('a pipe without end', async () => {
    async function* endless() {
      for (const chunk = Buffer.alloc(2 ** 20); ;) yield chunk;
    }
    await expect(readBytes(endless())).rejects.toThrow('it is larger than 16777216 bytes');
  });
});
