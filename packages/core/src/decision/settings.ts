// An operator's own flags and feature gates. Each is declared once, and `--help`, the Configuration
// file, the chart's values and the docs all follow from that.
import { parseDuration } from '../input/duration.js';
import type { FieldError } from '../objects/field-errors.js';
import type { JsonObject } from '../objects/merge-patch.js';
import { isDnsSubdomain } from '../objects/names.js';

/**
 * The flags and the part of a Configuration file that are the operator's own, as they were given.
 */
export interface OperatorSettings {
  /** The file's top-level fields and `metrics.<name>`s, less those that the runtime reads. */
  readonly fields: JsonObject;
  readonly featureGates: Readonly<Record<string, boolean>>;
  /** The values given for each of its own flags, in order. */
  readonly flags: Readonly<Record<string, readonly string[]>>;
  /** Where the operator itself runs. */
  readonly ownNamespace: string;
}

export interface OwnFlag {
  /** Without the dashes. */
  readonly name: string;
  /** A word for its value. The value of a `file` is that file's text. */
  readonly takes: string;
  /** In Markdown, for the docs. `--help` and the chart get it as plain text. */
  readonly help: string;
  /** What the operator takes when it is not given. */
  readonly default?: string;
  /** For a `file`: one to read if it exists and the flag is not given. */
  readonly defaultFile?: string;
  readonly choices?: readonly string[];
  /** Set if all its values count, and not only the last. */
  readonly repeats?: boolean;
  /** Upstream's environment variable for it. */
  readonly variable?: string;
  /** The top-level field of the Configuration file that stands for it. */
  readonly field?: string;
}

interface FlagType<Value> extends Pick<OwnFlag, 'takes' | 'choices' | 'repeats'> {
  /** Undefined for a text that it does not take. */
  parse(text: string): Value | undefined;
  /** Completes "must be". */
  readonly expects: string;
}

/** The types of value, to spread into a flag's declaration. */
export const Takes = {
  boolean: {
    takes: 'true|false',
    expects: 'true or false',
    parse: (text) => (/^(true|false)$/i.test(text) ? text.toLowerCase() === 'true' : undefined),
  } satisfies FlagType<boolean>,

  count: {
    takes: 'number',
    expects: 'a whole number above 0',
    parse: (text) =>
      Number.isInteger(Number(text)) && Number(text) > 0 ? Number(text) : undefined,
  } satisfies FlagType<number>,

  domain: {
    takes: 'domain',
    expects: 'a domain',
    parse: (text) => (isDnsSubdomain(text.replace(/\.$/, '')) ? text : undefined),
  } satisfies FlagType<string>,

  /** In milliseconds. With `bareSeconds`, a number alone is seconds, as in upstream's variables. */
  duration: ({ aboveZero = false, bareSeconds = false } = {}): FlagType<number> => ({
    takes: 'duration',
    expects: `a duration ${aboveZero ? 'above 0 ' : ''}such as 90s or 10m`,
    parse(text) {
      const ms = parseDuration(bareSeconds ? text.replace(/^\d+$/, '$&s') : text);
      return aboveZero && ms === 0 ? undefined : ms;
    },
  }),

  text: (
    takes: string,
    expects = '',
    isValid: (text: string) => boolean = () => true,
  ): FlagType<string> => ({
    takes,
    expects,
    parse: (text) => (!text || isValid(text) ? text : undefined),
  }),

  oneOf: (takes: string, choices: readonly string[]): FlagType<string> => ({
    takes,
    choices,
    expects: `one of ${choices.join(', ')}`,
    parse: (text) => choices.find((choice) => choice === text),
  }),

  /** In any case, separated by commas or by repeating the flag. */
  someOf: (takes: string, choices: readonly string[]): FlagType<string[]> => ({
    takes,
    choices,
    repeats: true,
    expects: `among ${choices.join(', ')}`,
    parse(text) {
      const chosen = text.toLowerCase().split(',');
      return chosen.every((one) => choices.includes(one)) ? chosen : undefined;
    },
  }),
};

/** An operator's flags, by the names that its code uses. */
export type Flags = Readonly<Record<string, OwnFlag & FlagType<unknown>>>;

export type FlagValues<Declared extends Flags> = {
  readonly [Key in keyof Declared]: Declared[Key] extends { readonly default: string }
    ? NonNullable<ReturnType<Declared[Key]['parse']>>
    : ReturnType<Declared[Key]['parse']>;
};

function valueOf(
  flag: Flags[string],
  { flags, fields }: Partial<OperatorSettings>,
  errors: FieldError[],
): unknown {
  const given = flags?.[flag.name]?.filter(Boolean) ?? [];
  const inFile = (flag.field && fields?.[flag.field]) ?? '';
  const fromFile = typeof inFile === 'string' ? inFile : JSON.stringify(inFile);
  const text = (flag.repeats ? given.join() : given.at(-1)) || fromFile;
  const value = text ? flag.parse(text) : undefined;
  if (text && value === undefined) {
    const field = given.length > 0 ? `--${flag.name}` : (flag.field ?? '');
    errors.push({ field, message: `must be ${flag.expects}, not ${JSON.stringify(text)}` });
  }
  return value ?? (flag.default === undefined ? undefined : flag.parse(flag.default));
}

/**
 * Each flag's value: from the command line, or else from the file, or else its default. A value that
 * it does not take adds to `errors`.
 *
 * @example
 * const FLAGS = { tries: { name: 'max-tries', ...Takes.count, default: '3', help: 'How often to try.' } };
 * const { tries } = readFlags(FLAGS, settings, errors);
 */
export function readFlags<Declared extends Flags>(
  declared: Declared,
  settings: OperatorSettings,
  errors: FieldError[],
): FlagValues<Declared> {
  const values = Object.entries(declared).map(([key, flag]) => [
    key,
    valueOf(flag, settings, errors),
  ]);
  return Object.fromEntries(values) as FlagValues<Declared>;
}

/** An error for each field of the Configuration file that is not one of these. */
export function unknownFields(
  { fields }: OperatorSettings,
  known: readonly (string | undefined)[],
): FieldError[] {
  return Object.keys(fields)
    .filter((field) => !known.includes(field))
    .map((field) => ({ field, message: 'is not a supported field' }));
}

export interface FeatureGates<Name extends string = string> {
  /** Those that can be turned either way, with their defaults. */
  readonly defaults: Readonly<Record<Name, boolean>>;
  /** Upstream's gates for what this operator always does, which may be named as on. */
  readonly alwaysOn?: readonly string[];
  /**
   * Those for what it never does, which may be named as off. One that ends in `…` stands for all
   * that start so.
   */
  readonly alwaysOff?: readonly string[];
  /** Those that change nothing here, and so may be named either way. */
  readonly immaterial?: readonly string[];
}

function gateFault(
  { defaults, alwaysOn = [], alwaysOff = [], immaterial = [] }: FeatureGates,
  gate: string,
  isOn: boolean,
) {
  const matches = (name: string) =>
    name.endsWith('…') ? gate.startsWith(name.slice(0, -1)) : gate === name;
  if (Object.hasOwn(defaults, gate)) return undefined;
  if (alwaysOn.some(matches)) return isOn ? undefined : 'cannot be turned off';
  if (alwaysOff.some(matches)) return isOn ? 'is not supported' : undefined;
  return immaterial.some(matches) ? undefined : 'is not a known feature gate';
}

/** Whether each gate is on. One that is unknown, or cannot be set so, adds to `errors`. */
export function readGates<Name extends string>(
  gates: FeatureGates<Name>,
  { featureGates }: Pick<OperatorSettings, 'featureGates'>,
  errors: FieldError[],
): Readonly<Record<Name, boolean>> {
  for (const [gate, isOn] of Object.entries(featureGates)) {
    const message = gateFault(gates, gate, isOn);
    if (message) errors.push({ field: `featureGates.${gate}`, message });
  }
  return { ...gates.defaults, ...featureGates };
}

/** Help without its Markdown, for a terminal or a chart. */
export function plainHelp(help: string): string {
  return help.replace(/\[([^\]]*)\]\([^)]*\)/g, '$1').replaceAll('`', '');
}
