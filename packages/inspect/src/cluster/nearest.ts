import leven from 'leven';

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
