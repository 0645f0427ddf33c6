import { LineCounter, visit, type Document, type ScalarTag, type Tags } from 'yaml';
import { keepDigits } from '../objects/json.js';
import { parseBoundedYaml } from './bounded-yaml.js';
import { offsetOfField } from './positions.js';
import { messageOf, UserError } from './user-error.js';

/** Line and column both count from 1. */
export interface Position {
  readonly line: number;
  readonly column: number;
}

type ScannedDocument =
  | { readonly fault: Position & { readonly message: string } }
  | {
      readonly fault?: undefined;
      readonly value: unknown;
      /** Where a field such as `spec.a[0].b` is written, or else its nearest parent that is. */
      readonly positionOf: (field: string) => Position;
    };

export interface ParsedDocument {
  readonly value: unknown;
  /** `file:line`, for messages. */
  readonly place: string;
}

/** Several times the size of the largest bundle of CRDs. */
export const MAX_FILE_BYTES = 16 * 2 ** 20;

/** Gives a BigInt where a number would be rounded, for `keepDigits` to find. */
const withLongIntegers = (tag: ScalarTag): ScalarTag => ({
  ...tag,
  resolve(source, onError, options) {
    const value = tag.resolve(source, onError, options);
    const isRounded = Number.isInteger(value) && !Number.isSafeInteger(value);
    return isRounded ? tag.resolve(source, onError, { ...options, intAsBigInt: true }) : value;
  },
});

/** kubectl reads YAML 1.1 (`0644` is octal, `yes` is true), but dates and `12:30` stay text. */
const asKubectlReads = (tags: Tags): Tags =>
  tags.flatMap((tag): Tags => {
    if (typeof tag === 'string' || !('test' in tag) || !tag.test) return [tag];
    if (tag.tag.endsWith(':timestamp') || tag.format === 'TIME') return [];
    if (tag.tag.endsWith(':int')) return [withLongIntegers(tag)];
    // Require a digit, or the library would read `.` and `e1` as numbers.
    const needsDigit = new RegExp(`(?=^[-+]?\\.?\\d)${tag.test.source}`);
    return [tag.tag.endsWith(':float') ? { ...tag, test: needsDigit } : tag];
  });

const ODD_SPACE = /[^\S \t\n]|\u200B/;
/**
 * Matches an unusual space where YAML needs a real one: in an indentation, after a dash or a key,
 * or at the end.
 */
const MISPLACED_SPACE = new RegExp(`^(-|[^\\s:]+:)?(${ODD_SPACE.source})|(${ODD_SPACE.source})$`);

interface Fault {
  readonly offset: number;
  readonly message: string;
}

/**
 * Finds unusual spaces, as in text pasted from a web page. YAML reads them as letters, often with
 * no error.
 */
function oddSpacesIn(document: Document): Fault[] {
  const faults: Fault[] = [];
  visit(document, {
    Scalar(role, { type, source = '', range }) {
      const [space] = ODD_SPACE.exec(source) ?? [];
      if (!space || type !== 'PLAIN' || !(role === 'key' || MISPLACED_SPACE.test(source))) return;
      const code = space.charCodeAt(0).toString(16).toUpperCase().padStart(4, '0');
      const what = `${space === '\u00A0' ? 'a no-break' : 'an unusual'} space (U+${code})`;
      const message = `${what} is not a space to YAML; retype it, or quote the text`;
      faults.push({ offset: range?.[0] ?? 0, message });
    },
  });
  return faults;
}

/** A document's first fault, since the rest mostly follow from it. */
function faultIn(document: Document.Parsed, text: string): Fault | undefined {
  const said = [...document.errors, ...document.warnings].map(({ pos: [offset], message }) => ({
    offset,
    message,
  }));
  const [start, , end] = document.range;
  const fence = said.length > 0 ? text.slice(start, end).search(/^```/m) : -1;
  if (fence >= 0) return { offset: start + fence, message: 'a Markdown fence (```) is not YAML' };
  return oddSpacesIn(document)[0] ?? said[0];
}

/**
 * Parses the documents of a YAML or JSON text, skipping empty ones. A fault in one does not affect
 * the others.
 */
export function scanDocuments(text: string): ScannedDocument[] {
  const lineCounter = new LineCounter();
  const at = (offset: number): Position => {
    const { line, col: column } = lineCounter.linePos(offset);
    return { line, column };
  };
  const options = { version: '1.1', customTags: asKubectlReads, prettyErrors: false } as const;

  // Normalise line ends, since YAML allows a lone CR and the library does not.
  const lines = text.replace(/\r\n?/g, '\n');
  return parseBoundedYaml(lines, MAX_FILE_BYTES, {
    ...options,
    logLevel: 'error',
    lineCounter,
  }).flatMap((document): ScannedDocument[] => {
    const fault = faultIn(document, lines);
    if (fault) return [{ fault: { ...at(fault.offset), message: fault.message } }];
    const positionOf = (field: string) => at(offsetOfField(document, field));
    try {
      const value: unknown = document.toJS({ maxAliasCount: -1, reviver: keepDigits });
      return value === null ? [] : [{ value, positionOf }];
    } catch (error) {
      return [{ fault: { ...at(document.contents?.range[0] ?? 0), message: messageOf(error) } }];
    }
  });
}

/** Like `scanDocuments`, but throws a `UserError` for a fault in any document. */
export function parseDocuments(text: string, fileName: string): ParsedDocument[] {
  return scanDocuments(text).map((document) => {
    if (document.fault) {
      throw new UserError(`${fileName}:${document.fault.line}: ${document.fault.message}`);
    }
    return { value: document.value, place: `${fileName}:${document.positionOf('').line}` };
  });
}
