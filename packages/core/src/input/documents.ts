import { readFile } from 'node:fs/promises';
import { LineCounter, parseAllDocuments, visit, type Document, type Tags } from 'yaml';
import { messageOf, UserError } from './user-error.js';

export interface ParsedDocument {
  readonly value: unknown;
  /** `file:line`, for messages. */
  readonly place: string;
}

/** kubectl reads YAML 1.1 (`0644` is octal, `yes` is true), but dates and `12:30` stay text. */
const asKubectlReads = (tags: Tags): Tags =>
  tags.flatMap((tag): Tags => {
    if (typeof tag === 'string' || !('test' in tag) || !tag.test) return [tag];
    if (tag.tag.endsWith(':timestamp') || tag.format === 'TIME') return [];
    // The library would take `.` and `e1` for numbers.
    const needsDigit = new RegExp(`(?=^[-+]?\\.?\\d)${tag.test.source}`);
    return [tag.tag.endsWith(':float') ? { ...tag, test: needsDigit } : tag];
  });

const ODD_SPACE = /[^\S \t\n]|\u200B/;
/** Where a space would have been syntax: in an indentation, after a dash or a key, or at an end. */
const MISPLACED_SPACE = new RegExp(`^(-|[^\\s:]+:)?(${ODD_SPACE.source})|(${ODD_SPACE.source})$`);

/** Text pasted from a web page has spaces that YAML takes for letters, with or without an error. */
function refuseOddSpaces(document: Document, placeOf: (offset: number) => string): void {
  visit(document, {
    Scalar(role, { type, source = '', range }) {
      const [space] = ODD_SPACE.exec(source) ?? [];
      if (!space || type !== 'PLAIN' || !(role === 'key' || MISPLACED_SPACE.test(source))) return;
      const code = space.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
      const what = `${space === '\u00A0' ? 'a no-break' : 'an unusual'} space (U+${code})`;
      throw new UserError(
        `${placeOf(range?.[0] ?? 0)}: ${what} is not a space to YAML; retype it, or quote the text`,
      );
    },
  });
}

/** The documents of a YAML or JSON text, less the empty ones. */
export function parseDocuments(text: string, fileName: string): ParsedDocument[] {
  const lineCounter = new LineCounter();
  const placeOf = (offset: number): string => `${fileName}:${lineCounter.linePos(offset).line}`;
  const options = { version: '1.1', customTags: asKubectlReads, prettyErrors: false } as const;

  // YAML ends a line at a CR alone too, but the library does not.
  const lines = text.replace(/\r\n?/g, '\n');
  return parseAllDocuments(lines, { ...options, lineCounter }).flatMap((document) => {
    refuseOddSpaces(document, placeOf);
    const [problem] = [...document.errors, ...document.warnings];
    if (problem) throw new UserError(`${placeOf(problem.pos[0])}: ${problem.message}`);
    const place = placeOf(document.contents?.range[0] ?? 0);
    visit(document, {
      Alias(_key, alias) {
        if (alias.resolve(document)) return;
        throw new UserError(
          `${placeOf(alias.range?.[0] ?? 0)}: no anchor is named ${alias.source}`,
        );
      },
    });
    try {
      const value: unknown = document.toJS();
      return value === null ? [] : [{ value, place }];
    } catch (error) {
      throw new UserError(`${place}: ${messageOf(error)}`);
    }
  });
}

export function readText(path: string): Promise<string> {
  return readFile(path)
    .then((bytes) => new TextDecoder('utf-8', { fatal: true }).decode(bytes))
    .catch((error: unknown) => {
      throw new UserError(`cannot read ${path}: ${messageOf(error)}`);
    });
}

export async function readDocuments(path: string): Promise<ParsedDocument[]> {
  return parseDocuments(await readText(path), path);
}
