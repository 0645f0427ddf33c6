import { formatQuantity, ONE } from './quantity.js';

const BINARY_SUFFIXES = ['', 'Ki', 'Mi', 'Gi', 'Ti', 'Pi', 'Ei'];
const MAX_DIGITS = 4;

/**
 * A quantity for people, such as `5.498Ti` or `300.5`. Bytes that take more than four digits to give
 * exactly are rounded, so never store or compare the result.
 */
export function readableQuantity(resource: string, quantity: bigint): string {
  const exact = formatQuantity(resource, quantity);
  const amount = Number(quantity) / Number(ONE);
  if (!/^(memory$|ephemeral-storage$|hugepages-)/.test(resource))
    return amount >= 1 && amount < 1e6 ? String(amount) : exact;
  if (exact.replace(/\D/g, '').length <= MAX_DIGITS || amount < 1024) return exact;
  const step = Math.min(Math.floor(Math.log2(amount) / 10), BINARY_SUFFIXES.length - 1);
  return `${Number((amount / 1024 ** step).toPrecision(MAX_DIGITS))}${BINARY_SUFFIXES[step] ?? ''}`;
}
