/** A quantity as the API server returns it, in billionths. */
export function nanos(quantity: string): bigint {
  const [, whole = '0', fraction = '', suffix = ''] =
    /^(\d+)(?:\.(\d*))?(.*)$/.exec(quantity) ?? [];
  const binary = suffix.endsWith('i') ? 'KMGTPE'.indexOf(suffix.charAt(0)) + 1 : 0;
  const decimal = /^[eE][-+\d]/.test(suffix)
    ? Number(suffix.slice(1))
    : 3 * ('num kMGTPE'.indexOf(binary || !suffix ? ' ' : suffix) - 3);
  const scaled = BigInt(whole + fraction) * 1024n ** BigInt(binary) * 10n ** BigInt(decimal + 9);
  return scaled / 10n ** BigInt(fraction.length);
}
