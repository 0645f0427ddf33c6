// Numbers and times as people read them.
const NUMBER = new Intl.NumberFormat('en', { maximumFractionDigits: 1 });
const SMALL_NUMBER = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });
const DATE_TIME = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'medium' });

export const number = (value: number) => (value < 1 ? SMALL_NUMBER : NUMBER).format(value);

/** With two decimals, unless it is large. */
export const hoursText = (hours: number) =>
  hours < 100 ? hours.toFixed(2) : number(Math.round(hours));

export const percent = (part: number, whole: number) =>
  `${whole > 0 ? Math.round((100 * part) / whole) : 0}%`;

export const plural = (count: number, noun: string) =>
  `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

export const dateTime = (time: string | number) => DATE_TIME.format(new Date(time));

const TIME_UNITS = [
  ['d', 86_400_000],
  ['h', 3_600_000],
  ['min', 60_000],
] as const;

/** In the largest unit of which it has two, such as `90 min`. */
export function roughly(ms: number): string {
  const [unit, size] = TIME_UNITS.find(([, length]) => ms >= 2 * length) ?? ['s', 1000];
  return `${Math.floor(Math.max(0, ms) / size)} ${unit}`;
}

const BYTE_UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB'];

/** Such as `1.5 of 2 TiB`. Both are in the unit of the whole. */
export function share(resource: string, part: number, whole?: number): string {
  const isBytes = /^(memory|ephemeral-storage|hugepages-.*)$/.test(resource);
  const power = isBytes
    ? BYTE_UNITS.findLastIndex((_, index) => index === 0 || (whole || part) >= 1024 ** index)
    : 0;
  const amounts = [part, whole].flatMap((one) =>
    one === undefined ? [] : number(one / 1024 ** power),
  );
  return amounts.join(' of ') + (isBytes ? ` ${BYTE_UNITS[power] ?? ''}` : '');
}

export function ordinal(place: number): string {
  const endings: Partial<Record<string, string>> = { one: 'st', two: 'nd', few: 'rd' };
  return (
    number(place) + (endings[new Intl.PluralRules('en', { type: 'ordinal' }).select(place)] ?? 'th')
  );
}

/** A reason such as `ImagePullFailed` as "Image pull failed". Kubernetes' own nouns keep their capitals. */
export function inWords(reason: string): string {
  const kept = /^(Pods?|Nodes?|Ray|Serve|[A-Z\d]{2,}s?)$/;
  return reason
    .split(/(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})/)
    .map((word, index) => (index === 0 || kept.test(word) ? word : word.toLowerCase()))
    .join(' ')
    .replace(
      /\b(local queue|cluster queue|job set|Pod group|config map|service account)\b/gi,
      (kind) => kind.replace(/(?:^| )(\w)/g, (_, letter: string) => letter.toUpperCase()),
    );
}

export const sentence = (text: string) =>
  text.charAt(0).toUpperCase() + text.slice(1) + (/[.!?]$/.test(text) ? '' : '.');

/** A preemption's message has UIDs for programs that parse it, which mean nothing to a person. */
export const withoutUids = (message: string) => message.replace(/ \(UID: [^)]*\)/g, '');
