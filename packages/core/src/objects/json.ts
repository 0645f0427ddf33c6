// JSON in which an int64 keeps every digit. An integer above 2^53 is read as the nearest number, so
// arithmetic and schemas take it like any other. Its digits are kept beside it, under a symbol on the
// map or list that holds it, which a spread copies and `Object.keys` does not show.

const DIGITS = Symbol.for('headway.digits');

interface Holder {
  [key: string]: unknown;
  [DIGITS]?: Readonly<Record<string, string>>;
}

/**
 * The digits are spelt out because V8 then skips ahead, so the search costs a twentieth of a parse.
 */
const MAY_HAVE_LONG_INTEGER = /\d\d\d\d\d\d\d\d\d{8,11}[,\]}\s]/;
const LONG_INTEGER = /(?<=[:,[\s])-?\d{16,19}(?=[,\]}\s])/g;
/** How `JSON.stringify` writes a number of 22 digits or more. */
const EXPONENT = /e\+\d+[,\]}\s]/;

const isRounded = (value: unknown): value is number =>
  typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER;

const isHolder = (value: unknown): value is Holder => typeof value === 'object' && value !== null;

export const hasDigits = (holder: object): boolean => DIGITS in holder;

/** The digits that `holder[key]` was read with, if it is rounded and has not been changed since. */
function digitsAt(holder: object, key: string | number): string | undefined {
  const digits = (holder as Holder)[DIGITS]?.[key];
  return typeof digits === 'string' && Number(digits) === (holder as Holder)[key]
    ? digits
    : undefined;
}

/** Whether two holders' numbers at a key, if equal, were also read from the same digits. */
export function sameDigits(a: object, b: object, key: string | number): boolean {
  if (!isRounded((a as Holder)[key])) return true;
  const ours = digitsAt(a, key);
  const theirs = digitsAt(b, key);
  return ours === theirs || ours === undefined || theirs === undefined;
}

/** Copies the kept digits to a map that was rebuilt from another's entries, which loses them. */
export function withDigitsOf<T extends object>(source: object, copy: T): T {
  const digits = (source as Holder)[DIGITS];
  return digits ? Object.assign(copy, { [DIGITS]: digits }) : copy;
}

/** Call it only while the holder is being parsed, since later copies share its digits. */
function noteDigits(holder: object, key: string, digits: string): void {
  Object.assign(((holder as Holder)[DIGITS] ??= {}), { [key]: digits });
}

/** A reviver that turns a parser's BigInt into a number, and keeps its digits if that rounds it. */
export function keepDigits(this: object, key: unknown, value: unknown): unknown {
  if (typeof value !== 'bigint') return value;
  if (isRounded(Number(value))) noteDigits(this, String(key), String(value));
  return Number(value);
}

/** `JSON.parse`, which also keeps the digits of long integers. */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!MAY_HAVE_LONG_INTEGER.test(text)) return value;

  // Node 20 does not show a reviver the source text. So parse a second copy in which each long
  // integer is replaced by its index in a list, and walk both together. Strings in that copy are
  // never read.
  const literals: string[] = [];
  const numbered = text.replace(LONG_INTEGER, (digits) => String(literals.push(digits) - 1));
  if (literals.length === 0) return value;
  const pairs: [unknown, unknown][] = [[value, JSON.parse(numbered)]];
  for (let pair = pairs.pop(); pair; pair = pairs.pop()) {
    const [holder, places] = pair;
    if (!isHolder(holder) || !isHolder(places)) continue;
    for (const key of Object.keys(holder)) {
      const item = holder[key];
      const place = places[key];
      const digits = isRounded(item) && typeof place === 'number' && literals[place];
      if (digits) noteDigits(holder, key, digits);
      else if (isHolder(item)) pairs.push([item, place]);
    }
  }
  return value;
}

type Replacer = (key: string, value: unknown) => unknown;

/**
 * Returns the JSON with each rounded integer as a marked string, and a function that turns the
 * marks into bare digits.
 */
function marked(value: unknown, plain: string, replacer?: Replacer, indent?: number) {
  let mark = 'int64_';
  while (plain.includes(mark)) mark += mark;
  function withMarks(this: object, key: string, given: unknown): unknown {
    const item = replacer ? replacer(key, given) : given;
    if (!isRounded(item)) return item;
    // Clamp to the int64 range, since the largest int64 rounds to a number outside it.
    const nearest = Math.abs(item) === 2 ** 63 && (item > 0 ? 2n ** 63n - 1n : -(2n ** 63n));
    const digits = digitsAt(this, key) ?? nearest;
    return digits ? `${mark}${digits}` : item;
  }
  const marks = new RegExp(`"${mark}(-?\\d+)"`, 'g');
  const unmark = (text: string): string => text.replace(marks, '$1');
  return { text: JSON.stringify(value, withMarks, indent), unmark };
}

/** `JSON.stringify`, which writes each long integer with the digits that it was read with. */
export function stringifyJson(value: unknown, replacer?: Replacer, indent?: number): string {
  const plain = JSON.stringify(value, replacer, indent);
  if (!MAY_HAVE_LONG_INTEGER.test(plain) && !EXPONENT.test(plain)) return plain;
  const { text, unmark } = marked(value, plain, replacer, indent);
  return unmark(text);
}

/**
 * Like `stringifyJson`, through another serialiser. `render` gets a copy, and must put each string
 * in double quotes.
 */
export function renderJson<T>(value: T, render: (copy: T) => string): string {
  const plain = JSON.stringify(value);
  if (!MAY_HAVE_LONG_INTEGER.test(plain)) return render(JSON.parse(plain) as T);
  const { text, unmark } = marked(value, plain);
  return unmark(render(JSON.parse(text) as T));
}
