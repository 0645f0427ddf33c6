import type { Container, Labels } from '@headway-k8s/core';
import { parseDuration } from '@headway-k8s/core/internal';

const PREFIX = 'simulate.headway.dev/';
const SLEEP =
  /^(?:(?:\S*\/)?(?:ba)?sh -c\s+)?(?:\S*\/)?sleep\s+(?:(\d*\.?\d+)([smhd])?|inf(?:inity)?)$/;
const RAY_NODE = /\bray (?:start\b.*--block|kuberay-autoscaler)\b/s;
const SLEEP_UNITS: Partial<Record<string, number>> = { s: 1e3, m: 6e4, h: 36e5, d: 864e5 };

/** What a simulated Pod's annotations ask for. Times are in milliseconds; forever is `Infinity`. */
export interface Script {
  /** The one container that `runFor` and `exitCode` are for, if not all. */
  readonly container?: string;
  readonly runFor?: number;
  readonly exitCode: number;
  readonly readyAfter: number;
  readonly stopAfter: number;
  readonly stuck?: string;
}

export const UNSCRIPTED: Script = { exitCode: 0, readyAfter: 0, stopAfter: 0 };
export const DURATION_FORMS = 'a duration such as 500ms, 2s or 1m, or "forever"';

export function scriptedDuration(text: string): number | undefined {
  return text === 'forever' ? Infinity : parseDuration(text);
}

const exitCode = (text: string) =>
  /^\d{1,3}$/.test(text) && Number(text) <= 255 ? Number(text) : undefined;
const reason = (text: string) => (/^[A-Za-z]\w*$/.test(text) ? text : undefined);

const ANNOTATIONS = new Map<string, [keyof Script, (text: string) => unknown, string]>([
  ['container', ['container', (text) => text || undefined, "a container's name"]],
  ['run-for', ['runFor', scriptedDuration, DURATION_FORMS]],
  ['exit-code', ['exitCode', exitCode, 'a whole number from 0 to 255']],
  ['ready-after', ['readyAfter', scriptedDuration, DURATION_FORMS]],
  ['stop-after', ['stopAfter', scriptedDuration, DURATION_FORMS]],
  ['stuck', ['stuck', reason, 'a waiting reason such as ImagePullBackOff']],
]);

export function readScript(annotations: Labels = {}): Script | { readonly problem: string } {
  let script = UNSCRIPTED;
  for (const [key, text] of Object.entries(annotations)) {
    if (!key.startsWith(PREFIX)) continue;
    const known = ANNOTATIONS.get(key.slice(PREFIX.length));
    if (!known) return { problem: `${key} is not one of ${[...ANNOTATIONS.keys()].join(', ')}` };
    const [field, parse, expected] = known;
    const value = parse(text.trim());
    if (value === undefined) {
      return { problem: `${key} is ${JSON.stringify(text)}, but must be ${expected}` };
    }
    script = { ...script, [field]: value };
  }
  return script;
}

/** How long a container runs whose command is a Ray node's, or `sleep N` directly or through a shell. */
export function runTimeOf({ command = [], args = [] }: Container): number | undefined {
  const line = [...command, ...args].join(' ').trim();
  if (RAY_NODE.test(line)) return Infinity;
  const match = SLEEP.exec(line);
  if (!match) return undefined;
  const [, count = Infinity, unit = 's'] = match;
  return Number(count) * (SLEEP_UNITS[unit] ?? 0);
}
