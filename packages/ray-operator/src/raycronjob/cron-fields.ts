// The five fields of a schedule, read as robfig/cron reads them for KubeRay and Kubernetes.

interface CronBounds {
  readonly min: number;
  readonly max: number;
  /** Of the values, from `min` on. */
  readonly names?: readonly string[];
  /** Whether `max + 1` is another way to write `min`. */
  readonly wraps?: boolean;
}

const FIELDS: readonly CronBounds[] = [
  { min: 0, max: 59 },
  { min: 0, max: 23 },
  { min: 1, max: 31 },
  { min: 1, max: 12, names: 'jan feb mar apr may jun jul aug sep oct nov dec'.split(' ') },
  { min: 0, max: 6, names: 'sun mon tue wed thu fri sat'.split(' '), wraps: true },
];

const RANGE = /^(?:([*?])(?:-[^/]*)?|(\+?\w+)(?:-(\+?\w+))?)(?:\/(\+?\d+))?$/;

function valueOf(word: string, { min, max, names = [], wraps }: CronBounds): number {
  const named = names.indexOf(word.toLowerCase());
  const value = named >= 0 ? min + named : /^\+?\d+$/.test(word) ? Number(word) : NaN;
  if (value >= min && value <= max + (wraps ? 1 : 0)) return value;
  throw new Error(`${word} is not a value from ${min} to ${max}`);
}

/** `*` for a range that restricts nothing, which differs from one that lists every value. */
function valuesOf(range: string, bounds: CronBounds): (number | '*')[] {
  const { min, max } = bounds;
  const [isRange, star, low = '', high, stride] = RANGE.exec(range) ?? [];
  const step = Number(stride ?? 1);
  if (!isRange || step === 0) throw new Error(`${range} is not a range, such as 1-5 or */10`);
  if (star && step === 1) return ['*'];
  const start = star ? min : valueOf(low, bounds);
  const end = high ? valueOf(high, bounds) : stride ? Math.max(start, max) : start;
  if (start > end) throw new Error(`${range} ends before it begins`);
  const values = [];
  for (let value = start; value <= end; value += step) values.push(value > max ? min : value);
  return values;
}

/** Each field as `*` or a list of distinct numbers, on which all crons agree. Throws if it cannot. */
export function plainExpression(text: string): string {
  const fields = text.split(/\s+/).map((field) => field.split(',').filter(Boolean));
  if (fields.length !== FIELDS.length || fields.some((ranges) => ranges.length === 0))
    throw new Error('it needs five fields of numbers, names and * ? / , -');
  return FIELDS.map((bounds, at) => {
    const values = new Set(fields[at]?.flatMap((range) => valuesOf(range, bounds)));
    return values.has('*') ? '*' : [...values].join(',');
  }).join(' ');
}
