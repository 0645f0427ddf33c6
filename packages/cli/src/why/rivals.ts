// Upstream's Pods, for which Headway's operator stands by. Upstream may run without a Lease.
import { keyOf, Pod } from '@headway-k8s/core';
import { definitionOf, isRival } from '@headway-k8s/core/internal';
import { OPERATORS, type OperatorName } from '../local/operators.js';
import type { Inquiry } from './inquiry.js';
import { refOf, timeOf } from './report.js';

export interface Rivals {
  readonly operator: OperatorName;
  readonly upstream: string;
  readonly pods: readonly [Pod, ...Pod[]];
}

export const isReady = ({ status }: Pod): boolean =>
  status?.conditions?.some((one) => one.type === 'Ready' && one.status === 'True') ?? false;

/** Those that serve `served`, in these namespaces or upstream's usual one, as far as they can be read. */
export async function rivalsOf(
  { snapshot }: Inquiry,
  operator: OperatorName,
  namespaces: readonly string[],
  served: string | undefined,
): Promise<Rivals | undefined> {
  const { upstream } = definitionOf(OPERATORS[operator]);
  if (!upstream) return undefined;
  const sightings = await Promise.all(
    [...new Set([...namespaces, upstream.usualNamespace])].map((namespace) =>
      snapshot.list(Pod, { namespace, labels: upstream.podLabels }),
    ),
  );
  const [first, ...others] = sightings
    .flatMap(({ found = [] }) => found)
    .filter((pod) => isRival(pod, upstream, served));
  return first && { operator, upstream: upstream.name, pods: [first, ...others] };
}

export function describeRivals({ operator, upstream, pods }: Rivals): string {
  const names = pods.map(({ metadata }) => keyOf(metadata)).join(', ');
  return `${upstream} has Pods (${names}), so Headway's ${operator} operator does not act.`;
}

/** Undefined while upstream seems to do the work. */
export function standstillOf({ connection }: Inquiry, rivals: Rivals, undone: string | undefined) {
  const { upstream, pods } = rivals;
  const isUp = pods.some(isReady);
  if (isUp && !undone) return undefined;
  const [{ metadata }] = pods;
  const list = connection.command('kubectl', 'get', 'pods', '-n', metadata.namespace ?? '');
  return {
    object: refOf(pods[0]),
    message: describeRivals(rivals) + (isUp ? '' : ' None of them is ready.'),
    since: timeOf(metadata.creationTimestamp),
    wakes: `${upstream} acting, or its last Pod going`,
    next: `Repair ${upstream}, or scale its Deployment to 0 to let Headway take over: ${list}`,
  };
}
