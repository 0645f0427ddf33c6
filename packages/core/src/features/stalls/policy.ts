// The admin's policy, from an operator's flags.
import Type, { type Static, type TProperties } from 'typebox';
import type { OperatorSettings, OwnFlag } from '../../decision/operator.js';
import type { RateLimit } from '../../decision/plan.js';
import { describeReason, type Reasons, type StallRule } from '../../decision/reason.js';
import { parseDocuments } from '../../input/documents.js';
import { parseDuration } from '../../input/duration.js';
import type { FieldError } from '../../objects/field-errors.js';
import { withoutNulls } from '../../objects/object.js';
import { schemaErrors } from '../../objects/schema-errors.js';
import { CORE_REASONS } from './reasons.js';

export type Remedy = StallRule['remedy'];
export type StallAction = Remedy | 'Report';

export const CHOICES = ['Report', 'Fail', 'Suspend', 'Retry', 'Recommended'] as const;
export type Choice = (typeof CHOICES)[number];

export interface Rule extends Omit<StallRule, 'after'> {
  readonly timeoutMs: number;
  readonly action: Choice;
}

export interface StallPolicy {
  /** Undefined for a wait that is no stall, which is never acted on. */
  ruleFor(reason: string): Rule | undefined;
  readonly maxRetries: number;
  readonly rateLimit: RateLimit;
  /** The most that a namespace or a job may ask for. */
  readonly overrides: { readonly maxTimeoutMs: number; readonly actions: readonly Choice[] };
  readonly readsLogs: boolean;
  readonly forceDeleteAfterMs: number | undefined;
}

const FILE = 'stall-policy';
const LOGS = 'read-pod-logs';
const FORCE = 'force-delete-after';

// prettier-ignore
export const STALL_FLAGS: readonly OwnFlag[] = [
  { name: FILE, takes: 'file', help: 'what to do about stalled jobs', default: 'report them' },
  { name: LOGS, takes: 'true|false', help: 'honour headway.dev/progress-timeout', default: 'true' },
  { name: FORCE, takes: 'duration', help: "force-delete a job's terminating Pods once their Node has been silent this long", default: 'never' },
];

const block = <Properties extends TProperties>(properties: Properties) =>
  Type.Partial(Type.Object(properties), { additionalProperties: false });
const choice = Type.Enum(CHOICES);
// Checked as it is read, so that a bare number gets the same message as any other mistake.
const duration = Type.Unknown();

const PolicyFile = block({
  version: Type.Enum([1]),
  action: choice,
  rules: Type.Record(Type.String(), block({ timeout: duration, action: choice })),
  maxRetries: Type.Integer({ minimum: 0, maximum: 100 }),
  rateLimit: block({ actions: Type.Integer({ minimum: 1 }), per: duration }),
  overrides: block({ maxTimeout: duration, actions: Type.Array(choice) }),
});

export const A_YEAR_MS = 365 * 24 * 3_600_000;
export const NOT_A_DURATION = 'must be a duration such as 90s or 10m';

export function readStallPolicy(
  { flags }: OperatorSettings,
  ownReasons?: Reasons,
): StallPolicy | FieldError[] {
  const reasons: Reasons = { ...CORE_REASONS, ...ownReasons };
  const ruleNames = new Set(
    Object.entries(reasons).flatMap(([reason, { stall }]) => (stall ? [stall.name ?? reason] : [])),
  );
  const given = (flag: string) => flags[flag]?.at(-1);
  const inFile = (field: string) => (field ? `--${FILE}: ${field}` : `--${FILE}`);
  const [document, another] = parseDocuments(given(FILE) ?? '', `--${FILE}`);
  if (another) return [{ field: inFile(''), message: 'must hold one document' }];
  const value = document ? withoutNulls(document.value) : {};
  const errors = schemaErrors(PolicyFile, value).map((one) => ({
    ...one,
    field: inFile(one.field),
  }));
  if (errors.length > 0) return errors;

  const ms = (field: string, text: unknown, least = 0): number => {
    const parsed = typeof text === 'string' || text === 0 ? parseDuration(String(text)) : undefined;
    if (parsed === undefined) errors.push({ field, message: NOT_A_DURATION });
    else if (parsed < least || parsed > A_YEAR_MS)
      errors.push({ field, message: `must be between ${least / 1000}s and a year` });
    return parsed ?? 0;
  };
  const file = value as Static<typeof PolicyFile>;
  const { action = 'Report', rules = {}, maxRetries = 3, rateLimit, overrides } = file;
  for (const [name, { timeout = '0s' }] of Object.entries(rules)) {
    ms(inFile(`rules.${name}.timeout`), timeout);
    if (ruleNames.has(name)) continue;
    const message = `is not a stall; those are ${[...ruleNames].sort().join(', ')}`;
    errors.push({ field: inFile(`rules.${name}`), message });
  }
  const logs = given(LOGS) ?? 'true';
  const force = given(FORCE);
  if (logs !== 'true' && logs !== 'false')
    errors.push({ field: `--${LOGS}`, message: 'must be true or false' });

  const policy: StallPolicy = {
    ruleFor(reason) {
      const stall = describeReason(reasons, reason)?.stall;
      if (!stall) return undefined;
      const own = rules[stall.name ?? reason];
      const timeoutMs = ms('', own?.timeout ?? stall.after);
      return { ...stall, timeoutMs, action: own?.action ?? action };
    },
    maxRetries,
    rateLimit: {
      actions: rateLimit?.actions ?? 10,
      perMs: ms(inFile('rateLimit.per'), rateLimit?.per ?? '10m', 1000),
    },
    overrides: {
      maxTimeoutMs: ms(inFile('overrides.maxTimeout'), overrides?.maxTimeout ?? '24h'),
      actions: overrides?.actions ?? CHOICES,
    },
    readsLogs: logs === 'true',
    forceDeleteAfterMs: force ? ms(`--${FORCE}`, force) : undefined,
  };
  return errors.length > 0 ? errors : policy;
}
