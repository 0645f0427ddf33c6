// A quantity is a bigint of billionths, the finest step that Kubernetes keeps.
export const ONE = 1_000_000_000n;
const MILLI = ONE / 1000n;

const DECIMAL_SUFFIXES = ['n', 'u', 'm', '', 'k', 'M', 'G', 'T', 'P', 'E'];
const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
// The number of digits is bounded, so that no text can make parsing slow.
const QUANTITY =
  /^([+-]?)(?=\.?\d)(\d{0,64})(?:\.(\d{0,64}))?(?:([KMGTPE]i)|[eE]([+-]?\d{1,2})|([numkMGTPE]?))$/;

function divideUp(dividend: bigint, divisor: bigint): bigint {
  return (dividend + divisor - 1n) / divisor;
}

/**
 * Returns undefined for anything that is not a quantity. A fraction finer than a billionth rounds
 * away from zero.
 */
export function parseQuantity(value: unknown): bigint | undefined {
  if (typeof value !== 'string' && typeof value !== 'number') return undefined;
  const match = QUANTITY.exec(String(value).trim());
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', binary = '', exponent, decimal = ''] = match;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(BINARY_SUFFIXES.indexOf(binary));
  const power = DECIMAL_SUFFIXES.indexOf(decimal) * 3 + Number(exponent ?? 0) - fraction.length;
  const scale = 10n ** BigInt(Math.abs(power));
  const size = power >= 0 ? digits * scale : divideUp(digits, scale);
  return sign === '-' ? -size : size;
}

/** Quota is counted in thousandths of a CPU, and in whole units of everything else. */
export function roundUp(resource: string, quantity: bigint): bigint {
  const unit = resource === 'cpu' ? MILLI : ONE;
  return divideUp(quantity, unit) * unit;
}

function withSuffix(quantity: bigint, base: bigint, suffixes: readonly string[]): string {
  let rest = quantity;
  let step = 0;
  for (; step < suffixes.length - 1 && rest % base === 0n; step++) rest /= base;
  return `${rest.toString()}${suffixes[step] ?? ''}`;
}

/**
 * Formats a quantity exactly. Bytes take a binary suffix where one fits, unless `like` is a
 * quantity that has none.
 */
export function formatQuantity(resource: string, quantity: bigint, like?: string | number): string {
  if (quantity === 0n) return '0';
  const isBytes = /^(memory$|ephemeral-storage$|hugepages-)/.test(resource);
  const isBinary = like === undefined ? isBytes : String(like).endsWith('i');
  return isBinary && quantity % (1024n * ONE) === 0n
    ? withSuffix(quantity / ONE, 1024n, BINARY_SUFFIXES)
    : withSuffix(quantity, 1000n, DECIMAL_SUFFIXES);
}
