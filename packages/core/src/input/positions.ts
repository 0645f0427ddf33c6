// Finds where a `FieldError`'s field is written in a YAML document.
import { isAlias, isMap, isNode, isScalar, isSeq, type Document } from 'yaml';

interface Child {
  readonly name: string;
  readonly offset: number | undefined;
  readonly node: unknown;
}

const MERGE = '<<';

function childrenOf(document: Document, given: unknown): Child[] {
  const node = isAlias(given) ? given.resolve(document) : given;
  const offsetOf = (one: unknown) => (isNode(one) ? one.range?.[0] : undefined);
  if (isSeq(node)) {
    return node.items.map((item, index) => ({
      name: `${index}`,
      offset: offsetOf(item),
      node: item,
    }));
  }
  if (!isMap(node)) return [];
  const pairs = node.items.map(({ key, value }) => ({
    name: isScalar(key) ? (key.source ?? '') : '',
    offset: offsetOf(key),
    node: value,
  }));
  const merged = pairs
    .filter(({ name }) => name === MERGE)
    .flatMap((pair) => (isSeq(pair.node) ? pair.node.items : [pair.node]))
    .flatMap((source) => childrenOf(document, source));
  return [...pairs, ...merged];
}

/** What is left of a path after this step. A key may itself hold dots and brackets. */
function after(path: string, name: string): string | undefined {
  const step = [`.${name}`, `[${name}]`].find((form) => path.startsWith(form));
  const rest = step === undefined ? undefined : path.slice(step.length);
  return rest !== undefined && /^($|[.[])/.test(rest) ? rest : undefined;
}

/** The offset of the field's key, or of the nearest one above it that is written. */
export function offsetOfField(document: Document, field: string): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (let path = `.${field}`; path;) {
    const [next] = childrenOf(document, node)
      .flatMap((child) => {
        const rest = after(path, child.name);
        return rest === undefined ? [] : [{ ...child, rest }];
      })
      .sort((a, b) => a.rest.length - b.rest.length);
    if (!next) break;
    node = next.node;
    offset = next.offset ?? offset;
    path = next.rest;
  }
  return offset;
}
