import leven from 'leven';
import { propertyOf, type Schema } from './schema.js';

const plain = (word: string) => word.normalize('NFKC').toLowerCase().replace(/[-_]/g, '');

/** The known word that was most likely meant, if any is near. */
export function nearest(word: string, known: readonly string[]): string | undefined {
  const most = word.length < 5 ? 1 : 2;
  const [best] = known
    .filter((one) => Math.abs(plain(one).length - plain(word).length) <= most)
    .map((one) => ({ one, distance: leven(plain(word), plain(one)) }))
    .filter(({ one, distance }) => distance <= most || isAnagram(plain(one), plain(word)))
    .sort((a, b) => a.distance - b.distance);
  return best?.one;
}

/** Swapped letters count twice in the distance, which is too much for a short word. */
function isAnagram(a: string, b: string): boolean {
  const sorted = (word: string) => word.split('').sort().join('');
  return a.length < 5 && sorted(a) === sorted(b);
}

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
