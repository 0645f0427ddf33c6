// Which namespaces a Pod of upstream's operator serves. Whatever cannot be told counts as all of them.
import type { Upstream } from '../../decision/operator.js';
import type { Container, Pod } from '../../objects/built-in-kinds.js';
import { isDnsLabel } from '../../objects/names.js';
import { hasEnded } from '../pods/pod-status.js';

/** As Go reads flags: one dash or two, the last wins, and a word that is no flag ends them. */
function goFlags({ command = [], args = [] }: Container): Map<string, string> {
  const words = [...command.slice(1), ...args];
  const flags = new Map<string, string>();
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name, value] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined) break;
    // A switch takes no next word, so `true` after one is not its value.
    const takesNext = value === undefined && !/^(-|true$|false$)/.test(words[0] ?? '-');
    flags.set(name, value ?? (takesNext ? words.shift() : undefined) ?? '');
  }
  return flags;
}

function variableOf({ metadata }: Pod, { env = [] }: Container, name: string | undefined) {
  const variable = env.findLast((one) => one.name === name);
  const isOwnNamespace = variable?.valueFrom?.fieldRef?.fieldPath === 'metadata.namespace';
  return isOwnNamespace ? metadata.namespace : variable?.value;
}

/** Undefined for every namespace. */
export function namespacesServedBy(pod: Pod, { confinedBy }: Upstream): string[] | undefined {
  const { containers } = pod.spec;
  const container =
    containers.length === 1
      ? containers[0]
      : containers.find(({ name }) => name === confinedBy?.container);
  if (!confinedBy || !container) return undefined;
  const flags = goFlags(container);
  // With a Configuration file, upstream does not read the flag.
  if (flags.get('config')) return undefined;
  const given =
    flags
      .get(confinedBy.flag)
      ?.replace(/\$\((\w+)\)/g, (all, name: string) => variableOf(pod, container, name) ?? all) ??
    variableOf(pod, container, confinedBy.variable);
  const namespaces = given?.split(',');
  return namespaces?.every(isDnsLabel) ? namespaces : undefined;
}

/** Whether, by its own account, it may act in the one namespace that we serve, or else in any. One that is starting or being deleted may. */
export function claimsToServe(pod: Pod, upstream: Upstream, served: string | undefined): boolean {
  return (
    !hasEnded(pod) && (!served || (namespacesServedBy(pod, upstream)?.includes(served) ?? true))
  );
}
