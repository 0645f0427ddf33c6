const UNIT_MS: Readonly<Record<string, number>> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000 };
const PART = /(\d+(?:\.\d+)?)(ms|s|m|h)/gy;

/** Milliseconds in a duration as Kubernetes writes it (`90s`, `1h30m`), or undefined. */
export function parseDuration(text: string): number | undefined {
  if (text === '0') return 0;
  let total = 0;
  let read = 0;
  for (const [part, amount, unit = ''] of text.matchAll(PART)) {
    total += Number(amount) * (UNIT_MS[unit] ?? 0);
    read += part.length;
  }
  return read > 0 && read === text.length && Number.isFinite(total) ? total : undefined;
}

/** Formats milliseconds in the largest unit that is exact, for `parseDuration` to read back. */
export function formatDuration(ms: number): string {
  const [unit = 's', size = 1000] =
    Object.entries(UNIT_MS).findLast(([, size]) => ms >= size && ms % size === 0) ?? [];
  return `${ms / size}${unit}`;
}
