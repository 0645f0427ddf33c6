import { describe, expect, test } from '@jest/globals';
import fc from 'fast-check';
import { formatQuantity, ONE, parseQuantity, roundUp } from './quantity.js';

const SEEDED = { seed: 1, numRuns: 200 };

describe('parseQuantity', () => {
  test.each([
    ['1', ONE],
    [3, 3n * ONE],
    [0.1, ONE / 10n],
    [1e-7, 100n],
    ['500m', ONE / 2n],
    ['.5', ONE / 2n],
    ['2.', 2n * ONE],
    ['+1k', 1000n * ONE],
    ['-1.5', -1_500_000_000n],
    ['1.5Gi', 1_610_612_736n * ONE],
    ['1E', 10n ** 18n * ONE],
    ['1E3', 1000n * ONE],
    ['1Ei', 2n ** 60n * ONE],
    ['12e-3', 12_000_000n],
    ['7u', 7000n],
    ['0.1n', 1n],
    ['9007199254740993', 9_007_199_254_740_993n * ONE],
  ])('reads %p exactly', (text, billionths) => {
    expect(parseQuantity(text)).toBe(billionths);
  });

  test.each([
    [''],
    ['.'],
    ['m'],
    ['1K'],
    ['1gi'],
    ['1 Gi'],
    ['1e'],
    ['1e3m'],
    ['1.2.3'],
    ['0x10'],
    ['1e999999999'],
    ['9'.repeat(1000)],
    [NaN],
    [null],
    [true],
    [['1']],
    [{}],
  ])('refuses %p', (value) => {
    expect(parseQuantity(value)).toBeUndefined();
  });

  test('never throws', () => {
    const nearly = fc.string({ unit: fc.constantFrom(...'0123456789.+-eEKMGimnk ') });
    fc.assert(
      fc.property(fc.oneof(nearly, fc.jsonValue()), (value) => {
        expect(['bigint', 'undefined']).toContain(typeof parseQuantity(value));
      }),
      SEEDED,
    );
  });
});

describe('formatQuantity', () => {
  test.each([
    ['cpu', '0', '0'],
    ['cpu', '2000m', '2'],
    ['cpu', '6.25', '6250m'],
    ['cpu', '1024', '1024'],
    ['memory', '1024Mi', '1Gi'],
    ['memory', '1.5Gi', '1536Mi'],
    ['memory', '1M', '1M'],
    ['hugepages-2Mi', '4194304', '4Mi'],
    ['pods', '3000', '3k'],
  ])('writes %s %s as %s', (resource, text, expected) => {
    expect(formatQuantity(resource, parseQuantity(text))).toBe(expected);
  });

  test('keeps the amount of any text that is read as a quantity', () => {
    const unit = fc.constantFrom('0', '1', '9', '.', '-', '+', 'e', 'E', 'K', 'i', 'm', 'n', ' ');
    const numRuns = Number(process.env['HEADWAY_FUZZ_RUNS'] ?? 300);
    fc.assert(
      fc.property(fc.nat(), fc.string({ unit, maxLength: 4 }), (start, rest) => {
        const amount = parseQuantity(`${start}${rest}`) ?? 0n;
        // No more digits than these are read.
        fc.pre(amount < 10n ** 64n);
        expect(parseQuantity(formatQuantity('memory', amount))).toBe(amount);
      }),
      { ...SEEDED, numRuns },
    );
  });

  test('loses nothing', () => {
    const scale = fc.constantFrom(1n, 10n ** 6n, ONE, 1024n * ONE, 2n ** 30n * ONE);
    fc.assert(
      fc.property(
        fc.constantFrom('cpu', 'memory'),
        fc.bigInt(0n, 2n ** 64n),
        scale,
        (resource, n, by) => {
          expect(parseQuantity(formatQuantity(resource, n * by))).toBe(n * by);
        },
      ),
      SEEDED,
    );
  });
});

test.each([
  ['cpu', '100u', '1m'],
  ['cpu', '100m', '100m'],
  ['memory', '1100m', '2'],
  ['memory', '0', '0'],
])('%s %s is charged as %s', (resource, text, expected) => {
  expect(roundUp(resource, parseQuantity(text))).toBe(parseQuantity(expected));
});
