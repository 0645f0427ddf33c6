import { readFile } from 'node:fs/promises';
import { LineCounter, parseAllDocuments, visit, type Tags } from 'yaml';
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

/** The documents of a YAML or JSON text, less the empty ones. */
export function parseDocuments(text: string, fileName: string): ParsedDocument[] {
  const lineCounter = new LineCounter();
  const placeOf = (offset: number): string => `${fileName}:${lineCounter.linePos(offset).line}`;
  const options = { version: '1.1', customTags: asKubectlReads, prettyErrors: false } as const;

  return parseAllDocuments(text, { ...options, lineCounter }).flatMap((document) => {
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
