// What docs/compatibility.md says.
import { readFileSync } from 'node:fs';

const PAGE = readFileSync(new URL('../../docs/compatibility.md', import.meta.url), 'utf8');

/** The cells of each table row under a `##` heading, whatever its case. */
export function rowsUnder(heading: string) {
  const section = PAGE.split(/^## /m).find((text) =>
    text.toLowerCase().startsWith(`${heading.toLowerCase()}\n`),
  );
  if (!section) throw new Error(`docs/compatibility.md has no section "${heading}"`);
  return section
    .split('\n')
    .filter((line) => line.startsWith('|'))
    .map((line) =>
      line
        .split('|')
        .slice(1, -1)
        .map((cell) => cell.trim()),
    );
}
