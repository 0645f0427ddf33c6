import { stripVTControlCharacters } from 'node:util';

/** Text from elsewhere as one line that cannot move the cursor, retitle a window or reorder text. */
export function printable(text: string): string {
  return stripVTControlCharacters(text.replace(/\s*[\r\n]\s*/g, ' ')).replace(
    /[^\P{Cc}\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    '\ufffd',
  );
}

export function clockTime(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}

const UNITS = [
  ['d', 86_400],
  ['h', 3600],
  ['m', 60],
  ['s', 1],
] as const;

/** A length of time in its two largest units, such as `3h12m`. */
export function duration(ms: number): string {
  const seconds = Math.max(0, Math.floor(ms / 1000));
  const parts = UNITS.map(([unit, size], index) => ({
    unit,
    count: Math.floor((seconds % (UNITS[index - 1]?.[1] ?? Infinity)) / size),
  }));
  const first = parts.findIndex(({ count }) => count > 0);
  if (first < 0) return '0s';
  return parts
    .slice(first, first + 2)
    .map(({ unit, count }) => (count > 0 ? `${count}${unit}` : ''))
    .join('');
}
