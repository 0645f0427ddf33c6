// Reads the annotations with which a job, or else its namespace, overrides the admin's stall rules.
import { formatDuration, parseDuration } from '../../input/duration.js';
import type { KubeObject } from '../../objects/object.js';
import { A_YEAR_MS, CHOICES, NOT_A_DURATION, type Choice, type StallPolicy } from './policy.js';

const TIMEOUT = 'headway.dev/stall-timeout';
const ACTION = 'headway.dev/stall-action';
const PROGRESS = 'headway.dev/progress-timeout';
const PATTERN = 'headway.dev/progress-pattern';
const KEYS = [TIMEOUT, ACTION, PROGRESS, PATTERN];
const MEANT_AS_OURS = /^(headway\.dev\/(stal|prog)|stall\.headway\.dev\/(?!record$))/i;
const MAX_QUOTE_LENGTH = 40;
const MAX_PATTERN_LENGTH = 256;

/** A label or annotation that is ignored or capped. */
interface OverrideFault {
  readonly key: string;
  readonly writtenAs: 'annotations' | 'labels';
  /** A whole sentence, which starts with the key. */
  readonly message: string;
}

export interface Overrides {
  readonly timeoutMs?: number;
  readonly action?: Choice;
  /** 0 if the job's logs are not to be watched, even by default. */
  readonly progressMs?: number;
  /** A regular expression. Only a line that it matches counts as progress. */
  readonly progressPattern?: string;
  readonly faults: readonly OverrideFault[];
}

/** If there is no `value`, the namespace's annotation is tried next. */
type Parsed<Value> = { readonly value?: Value; readonly fault?: string };

const MALFORMED = { fault: `${NOT_A_DURATION}, and is not used` };

function parsePattern(text: string): Parsed<string> {
  if (text.length > MAX_PATTERN_LENGTH)
    return { fault: `is over ${MAX_PATTERN_LENGTH} characters, and is not used` };
  try {
    new RegExp(text);
    return { value: text };
  } catch {
    return { fault: 'must be a regular expression, and is not used' };
  }
}

export function overridesOf(
  { overrides: { maxTimeoutMs, actions }, readsLogs }: StallPolicy,
  job: KubeObject,
  namespace: KubeObject | undefined,
  whyNoLogs: string | undefined,
): Overrides {
  const sources = namespace ? [job, namespace] : [job];
  const faults: OverrideFault[] = [];
  function addFault(
    source: KubeObject,
    key: string,
    text: string,
    fault: string,
    writtenAs: OverrideFault['writtenAs'] = 'annotations',
  ) {
    const where = source === job ? '' : ` on Namespace ${job.metadata.namespace ?? ''}`;
    const message = `${key}: ${JSON.stringify(text.slice(0, MAX_QUOTE_LENGTH))}${where} ${fault}.`;
    faults.push({ key, writtenAs, message });
  }
  function read<Value>(key: string, parse: (text: string, isOwn: boolean) => Parsed<Value>) {
    for (const source of sources) {
      const text = source.metadata.annotations?.[key];
      if (text === undefined) continue;
      const { value, fault } = parse(text.trim(), source === job);
      if (fault) addFault(source, key, text, fault);
      if (value !== undefined) return value;
    }
    return undefined;
  }

  const timeoutMs = read<number>(TIMEOUT, (text) => {
    const value = parseDuration(text);
    if (value === undefined) return MALFORMED;
    if (value <= maxTimeoutMs) return { value };
    const fault = `is over the cap of ${formatDuration(maxTimeoutMs)}, which is used instead`;
    return { value: maxTimeoutMs, fault };
  });
  const action = read<Choice>(ACTION, (text) => {
    const value = CHOICES.find((one) => one.toLowerCase() === text.toLowerCase());
    if (value && actions.includes(value)) return { value };
    const allowed = actions.length > 0 ? `one of ${actions.join(', ')}` : 'left to the admin';
    return { fault: `must be ${allowed}, and is not used` };
  });
  /** Why no annotation about logs can be honoured. */
  function withoutLogs(isOwn: boolean): { readonly fault?: string } | undefined {
    if (!readsLogs) return { fault: 'is not used, as the operator may not read logs' };
    // A namespace's annotation is no fault on a job that it cannot apply to.
    return whyNoLogs ? { fault: isOwn ? `is not used, as ${whyNoLogs}` : undefined } : undefined;
  }
  const pattern = read<string>(PATTERN, (text, isOwn) => withoutLogs(isOwn) ?? parsePattern(text));
  const progressMs = read<number>(PROGRESS, (text, isOwn) => {
    // The progress timeout has no cap, since a shorter one would mistake a quiet job for a hung
    // one.
    const value = parseDuration(text);
    if (value === undefined) return MALFORMED;
    if (value === 0) return { value };
    if (value > A_YEAR_MS) return { value: 0, fault: 'is over a year, and is not used' };
    const unusable = withoutLogs(isOwn);
    return unusable ? { value: 0, ...unusable } : { value };
  });
  // An empty pattern on a job sets its namespace's aside.
  const progressPattern = pattern === '' ? undefined : pattern;
  for (const source of sources) {
    const { annotations = {}, labels = {} } = source.metadata;
    for (const [key, text] of Object.entries(annotations))
      if (MEANT_AS_OURS.test(key) && !KEYS.includes(key))
        addFault(source, key, text, `is not a known annotation; those are ${KEYS.join(', ')}`);
    for (const [key, text] of Object.entries(labels))
      if (MEANT_AS_OURS.test(key))
        addFault(source, key, text, 'is a label, and is used only as an annotation', 'labels');
  }
  return { timeoutMs, action, progressMs, progressPattern, faults };
}
