import { stripVTControlCharacters } from 'node:util';

/** Text from elsewhere as one line that cannot move the cursor, retitle a window or reorder text. */
export function printable(text: string): string {
  return stripVTControlCharacters(text.replace(/\s*[\r\n]\s*/g, ' ')).replace(
    /[^\P{Cc}\t]|[\u202a-\u202e\u2066-\u2069]/gu,
    '\ufffd',
  );
}

/** What a terminal would be left showing of a line that redraws itself, as progress bars do. */
export function lastDrawn(line: string): string {
  return line.split('\r').findLast(Boolean) ?? '';
}

export function shellWord(text: string): string {
  return /^[\w./-]+$/.test(text) ? text : `'${text.replaceAll("'", `'\\''`)}'`;
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

export function clockTime(ms: number): string {
  const seconds = Math.floor(ms / 1000);
  return `${Math.floor(seconds / 60)}:${String(seconds % 60).padStart(2, '0')}`;
}
