// Bounds the depth and the aliases of YAML. The library recurses, and its own guard misses aliases
// that end in an empty list.
import { Composer, isAlias, isCollection, isNode, isPair, Lexer, parseDocument } from 'yaml';
import { Parser, YAMLParseError } from 'yaml';
import type { CST, Document, DocumentOptions, Node, ParseOptions, SchemaOptions } from 'yaml';
import { MAX_LEVELS, TOO_DEEP } from '../objects/nesting.js';

/** For each document. Resolving aliases takes the library quadratic time. */
const MAX_ALIASES = 10_000;
/** The parser's stack also holds the document, and the scalar that it is reading. */
const MAX_STACKED = MAX_LEVELS + 2;

type Options = ParseOptions & DocumentOptions & SchemaOptions;

/** The size of a node once its aliases are expanded. */
interface Extent {
  readonly characters: number;
  readonly levels: number;
}

const faultAt = (offset: number, message: string) =>
  new YAMLParseError([offset, offset + 1], 'RESOURCE_EXHAUSTION', message);

function* tokensOf(text: string, { lineCounter }: Options): Generator<CST.Token> {
  const parser = new Parser(lineCounter?.addNewLine);
  for (const lexeme of new Lexer().lex(text)) {
    yield* parser.next(lexeme);
    if (parser.stack.length > MAX_STACKED) throw faultAt(parser.offset - 1, `it ${TOO_DEEP}`);
  }
  yield* parser.end();
}

function checkAliases({ contents }: Document, maxCharacters: number): void {
  /** An anchor has no extent until its node has ended. */
  const anchors = new Map<string, { extent?: Extent }>();
  let aliases = 0;

  function extentOfAlias(name: string, offset: number): Extent {
    const anchor = anchors.get(name);
    if (++aliases > MAX_ALIASES) throw faultAt(offset, `it has more than ${MAX_ALIASES} aliases`);
    if (!anchor) throw faultAt(offset, `no anchor is named ${name}`);
    if (!anchor.extent) throw faultAt(offset, `the anchor ${name} holds itself`);
    return anchor.extent;
  }

  function extentOf(node: Node): Extent {
    const [start = 0, end = 0] = node.range ?? [];
    if (isAlias(node)) return extentOfAlias(node.source, start);
    const anchor: { extent?: Extent } = {};
    if (node.anchor) anchors.set(node.anchor, anchor);
    if (!isCollection(node)) return (anchor.extent = { characters: end - start, levels: 0 });

    const items = node.items.flatMap((item) => (isPair(item) ? [item.key, item.value] : [item]));
    const inner = items.filter(isNode).map(extentOf);
    const characters = inner.reduce((sum, one) => sum + one.characters + 1, 1);
    const levels = inner.reduce((most, one) => Math.max(most, one.levels), 0) + 1;
    if (levels > MAX_LEVELS) throw faultAt(start, `it ${TOO_DEEP}`);
    if (aliases > 0 && characters > maxCharacters) {
      const excess = `is longer than ${maxCharacters} characters`;
      throw faultAt(start, `with its aliases written out, it ${excess}`);
    }
    return (anchor.extent = { characters, levels });
  }

  if (contents) extentOf(contents);
}

function withFault(document: Document.Parsed, error: unknown): Document.Parsed {
  if (!(error instanceof YAMLParseError)) throw error;
  document.errors.push(error);
  return document;
}

/**
 * Parses a text's documents, and reports any exceeded limit among their `errors`. A document with
 * no errors is safe to convert with `maxAliasCount: -1`.
 */
export function parseBoundedYaml(
  text: string,
  maxCharacters: number,
  options: Options,
): Document.Parsed[] {
  options.lineCounter?.addNewLine(0);
  try {
    if (text.length > maxCharacters)
      throw faultAt(0, `it is longer than ${maxCharacters} characters`);
    return Array.from(new Composer(options).compose(tokensOf(text, options)), (document) => {
      try {
        checkAliases(document, maxCharacters);
        return document;
      } catch (error) {
        return withFault(document, error);
      }
    });
  } catch (error) {
    return [withFault(parseDocument(''), error)];
  }
}
