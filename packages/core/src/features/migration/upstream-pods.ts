// Works out which namespaces a Pod of upstream's operator serves. When in doubt, it serves all.
import type { Upstream } from '../../decision/operator.js';
import type { Container, Pod } from '../../objects/built-in-kinds.js';
import { isDnsLabel } from '../../objects/names.js';
import { hasEnded } from '../pods/pod-status.js';

type Confinable = Pick<Upstream, 'confinedBy'>;

/**
 * Parses flags as Go does: one dash or two, the last value wins, and the first other word ends
 * them.
 */
function goFlags({ command = [], args = [] }: Container): Map<string, string> {
  const words = [...command.slice(1), ...args];
  const flags = new Map<string, string>();
  for (let word = words.shift(); word !== undefined; word = words.shift()) {
    const [, name, value] = /^--?([^-=][^=]*)(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined) break;
    // A boolean flag takes no next word, so a `true` after it is not its value.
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

/** The namespaces that the Pod is confined to, or undefined if it serves all. */
export function namespacesServedBy(pod: Pod, { confinedBy }: Confinable): string[] | undefined {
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

/**
 * Whether the Pod's flags let it act in our one namespace, or in any if we serve all. A Pod that is
 * starting or terminating counts.
 */
export function claimsToServe(pod: Pod, upstream: Confinable, served: string | undefined): boolean {
  return (
    !hasEnded(pod) && (!served || (namespacesServedBy(pod, upstream)?.includes(served) ?? true))
  );
}
