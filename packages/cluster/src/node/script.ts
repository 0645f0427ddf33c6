import type { Container, Labels, Pod } from '@headway-k8s/core';
import { parseDuration } from '@headway-k8s/core/internal';

export const SCRIPT_PREFIX = 'simulate.headway.dev/';
const CHECKS = ['startupProbe', 'readinessProbe', 'livenessProbe', 'postStart'] as const;
export type Check = (typeof CHECKS)[number];

/** What a Pod's annotations ask of its containers, or of the one that they name. */
export interface ContainerScript {
  readonly runFor?: number;
  readonly exitCode: number;
  readonly log?: string;
  readonly failing?: readonly Check[];
  readonly pullFor?: number;
  readonly pullError?: string;
  readonly imageUser?: string;
  readonly startError?: string;
  readonly oomAfter?: number;
  readonly isProcess1?: boolean;
}

/** What a Pod's annotations ask for. Times are in milliseconds; forever is `Infinity`. */
export interface Script extends ContainerScript {
  readonly container?: string;
  readonly readyAfter: number;
  readonly stopAfter: number;
  readonly stuck?: string;
  readonly rejected?: string;
  readonly sandboxError?: string;
  readonly evictAfter?: number;
}

const UNSCRIPTED: Script = { exitCode: 0, readyAfter: 0, stopAfter: 0 };
export const DURATION_FORMS = 'a duration such as 500ms, 2s or 1m, or "forever"';

export function scriptedDuration(text: string): number | undefined {
  return text === 'forever' ? Infinity : parseDuration(text);
}

const exitCode = (text: string) =>
  /^\d{1,3}$/.test(text) && Number(text) <= 255 ? Number(text) : undefined;
const reason = (text: string) => (/^[A-Za-z][\w./-]*$/.test(text) ? text : undefined);
const nonEmpty = (text: string) => text || undefined;
const flag = (text: string) => (['true', 'false'].includes(text) ? text === 'true' : undefined);
function checks(text: string) {
  const names = text.split(/\s*,\s*/);
  return names.every((name) => CHECKS.some((check) => check === name)) ? names : undefined;
}

const ANNOTATIONS = new Map<string, [keyof Script, (text: string) => unknown, string]>([
  ['container', ['container', nonEmpty, "a container's name"]],
  ['run-for', ['runFor', scriptedDuration, DURATION_FORMS]],
  ['exit-code', ['exitCode', exitCode, 'a whole number from 0 to 255']],
  ['log', ['log', nonEmpty, 'some text']],
  ['ready-after', ['readyAfter', scriptedDuration, DURATION_FORMS]],
  ['stop-after', ['stopAfter', scriptedDuration, DURATION_FORMS]],
  ['stuck', ['stuck', reason, 'a waiting reason such as ImagePullBackOff']],
  ['failing', ['failing', checks, `one or more of ${CHECKS.join(', ')}`]],
  ['rejected', ['rejected', reason, 'a reason such as UnexpectedAdmissionError']],
  ['sandbox-error', ['sandboxError', nonEmpty, 'a message']],
  ['pull-for', ['pullFor', scriptedDuration, DURATION_FORMS]],
  ['pull-error', ['pullError', nonEmpty, 'a message']],
  ['image-user', ['imageUser', nonEmpty, "a user's number or name"]],
  ['start-error', ['startError', nonEmpty, 'a message']],
  ['oom-after', ['oomAfter', scriptedDuration, DURATION_FORMS]],
  ['evict-after', ['evictAfter', scriptedDuration, DURATION_FORMS]],
  ['process-1', ['isProcess1', flag, '"true" or "false"']],
]);

export function readScript(annotations: Labels = {}): Script | { readonly problem: string } {
  let script = UNSCRIPTED;
  for (const [key, text] of Object.entries(annotations)) {
    if (!key.startsWith(SCRIPT_PREFIX)) continue;
    const known = ANNOTATIONS.get(key.slice(SCRIPT_PREFIX.length));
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

const isFor = (script: Script, { name }: Container) => (script.container ?? name) === name;

function absentCheck(script: Script, { spec }: Pod): string | undefined {
  const containers = [...(spec.initContainers ?? []), ...spec.containers];
  const has = (container: Container, check: Check) =>
    check === 'postStart' ? container.lifecycle?.postStart : container[check];
  const absent = script.failing?.find(
    (check) => !containers.some((container) => isFor(script, container) && has(container, check)),
  );
  return (
    absent && `${SCRIPT_PREFIX}failing names ${absent}, but no container that it is for has one`
  );
}

/** A Pod's script, which may change while the Pod lives. */
export class LiveScript {
  /** The last valid script. Running containers keep following it after an invalid edit. */
  current = UNSCRIPTED;
  problem?: string;

  update(pod: Pod): void {
    const script = readScript(pod.metadata.annotations);
    this.problem = 'problem' in script ? script.problem : absentCheck(script, pod);
    if (!('problem' in script) && !this.problem) this.current = script;
  }

  of(container: Container): ContainerScript {
    return isFor(this.current, container) ? this.current : UNSCRIPTED;
  }
}
