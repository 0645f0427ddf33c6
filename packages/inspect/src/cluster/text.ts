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
