// Upstream's Pods, for which Headway's operator stands by. Upstream may run without a Lease.
import type { OperatorName } from '@headway-k8s/api';
import { keyOf, Pod, type KubeObject } from '@headway-k8s/core';
import {
  claimsToServe,
  definitionOf,
  hasUpstreamRights,
  kindUpstreamScope,
  reviewOf,
  type UpstreamScope,
} from '@headway-k8s/core/internal';
import type { Connection } from '../cluster/connection.js';
import { isExactly, refOf, timeOf } from '../cluster/ref.js';
import { OPERATORS } from './operators.js';
import type { Diagnosis } from './diagnosis.js';

export interface UpstreamPods {
  readonly operator: OperatorName;
  readonly upstream: string;
  readonly pods: readonly [Pod, ...Pod[]];
  /** False if the caller may not ask what their ServiceAccounts may do. */
  readonly areProven: boolean;
}

export const isReady = ({ status }: Pod): boolean =>
  status?.conditions?.some((one) => one.type === 'Ready' && one.status === 'True') ?? false;

/**
 * Whether each Pod has upstream's rights, as the operator asks it. Undefined where the caller
 * cannot ask.
 */
export async function rightsOf(
  { client }: Connection,
  pods: readonly Pod[],
  upstreamScope: UpstreamScope,
) {
  const verdicts = new Map<string, boolean | undefined>();
  const rights = new Map<Pod, boolean | undefined>();
  for (const pod of pods) {
    const review = reviewOf(pod, upstreamScope);
    const key = JSON.stringify(review);
    if (!verdicts.has(key))
      verdicts.set(key, await hasUpstreamRights(client, review).catch(() => undefined));
    rights.set(pod, verdicts.get(key));
  }
  return rights;
}

async function podsIn(
  { snapshot, connection }: Diagnosis,
  operator: OperatorName,
  scope: UpstreamScope,
  served: string | undefined,
): Promise<UpstreamPods | undefined> {
  const { upstream, namespaces } = scope;
  const lists = await Promise.all(
    [...new Set(namespaces)].map((namespace) =>
      snapshot.list(Pod, { namespace: namespace || undefined, labels: upstream.podLabels }),
    ),
  );
  const claimants = lists
    .flatMap(({ found = [] }) => found)
    .filter((pod) => claimsToServe(pod, upstream, served));
  const rights = await rightsOf(connection, claimants, scope);
  const [first, ...others] = claimants.filter((pod) => rights.get(pod) !== false);
  const areProven = [...rights.values()].includes(true);
  return first && { operator, upstream: upstream.name, pods: [first, ...others], areProven };
}

/** Those that serve `served`, in these namespaces or upstream's usual one, as far as they can be read. */
export async function upstreamPodsOf(
  diagnosis: Diagnosis,
  operator: OperatorName,
  given: readonly string[],
  served: string | undefined,
): Promise<UpstreamPods | undefined> {
  const { upstream } = definitionOf(OPERATORS[operator]);
  if (!upstream) return undefined;
  const namespaces = [...given, upstream.usualNamespace];
  // With no leader, nothing says that the operator serves fewer namespaces than all.
  return podsIn(diagnosis, operator, { upstream, namespaces, served: undefined }, served);
}

/** Those of an upstream operator that serves the kind of this object, and no others of ours. */
export async function kindUpstreamPodsOf(
  diagnosis: Diagnosis,
  operator: OperatorName,
  object: KubeObject,
  place: string,
): Promise<UpstreamPods | undefined> {
  const { kindUpstreams = [] } = definitionOf(OPERATORS[operator]);
  const upstream = kindUpstreams.find(({ kinds }) => kinds.some((kind) => isExactly(object, kind)));
  if (!upstream) return undefined;
  const scope = kindUpstreamScope(upstream, { ownNamespace: place, leaseNamespace: place });
  return podsIn(diagnosis, operator, scope, undefined);
}

export function describeUpstreamPods({
  operator,
  upstream,
  pods,
  areProven,
}: UpstreamPods): string {
  const names = pods.map(({ metadata }) => keyOf(metadata)).join(', ');
  const unless = areProven ? '' : ", unless they lack upstream's rights, which you may not check";
  return `${upstream} has Pods (${names}), so Headway's ${operator} operator does not act${unless}.`;
}

/** Undefined while upstream seems to do the work. */
export function standbyFindingOf(
  { connection }: Diagnosis,
  upstreamPods: UpstreamPods,
  undone: string | undefined,
) {
  const { upstream, pods } = upstreamPods;
  const isUp = pods.some(isReady);
  if (isUp && !undone) return undefined;
  const [{ metadata }] = pods;
  const list = connection.command('kubectl', 'get', 'pods', '-n', metadata.namespace ?? '');
  return {
    object: refOf(pods[0]),
    message: describeUpstreamPods(upstreamPods) + (isUp ? '' : ' None of them is ready.'),
    since: timeOf(metadata.creationTimestamp),
    wakes: `${upstream} acting, or its last Pod going`,
    next: {
      advice: `Repair ${upstream}, or scale its Deployment to 0 to let Headway take over`,
      command: list,
    },
  };
}
