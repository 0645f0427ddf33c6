import { nearest } from '@headway-k8s/inspect';
import { propertyOf, type Schema } from './schema.js';

export interface Guess {
  readonly hint: string;
  /** The sibling that it may stand for. */
  readonly meant?: string;
}

/** What an unknown field may have been meant as: a misspelling, or a line that is indented wrongly. */
export function guessField(name: string, schema: Schema, parent?: Schema): Guess | undefined {
  const siblings = Object.entries(schema.properties ?? {});
  const meant = nearest(
    name,
    siblings.map(([sibling]) => sibling),
  );
  if (meant) return { hint: `did you mean ${meant}?`, meant };
  if (propertyOf(parent, name)) return { hint: 'it belongs one level up' };
  const homes = siblings.filter(([, child]) => propertyOf(child.items ?? child, name));
  const named = homes.map(([home]) => home).slice(0, 3);
  return homes.length > 0 ? { hint: `it belongs under ${named.join(' or ')}` } : undefined;
}
