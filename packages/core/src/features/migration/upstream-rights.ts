// Whoever makes a Pod writes its labels and its owners. What its ServiceAccount may do, they cannot.
import type { Upstream } from '../../decision/operator.js';
import { Lease, type Pod } from '../../objects/built-in-kinds.js';
import type { ObjectName } from '../../objects/object.js';
import type { ApiClient } from '../../transport/api-client.js';
import { missingPermissions, type Permission } from '../../transport/reviews.js';
import { namespacesServedBy } from './upstream-pods.js';

export interface UpstreamScope {
  readonly upstream: Upstream;
  /** Where its Pods are looked for. */
  readonly namespaces: readonly string[];
  /** The one namespace whose objects we would both act on. */
  readonly served: string | undefined;
}

/** An account, and rights of which any one shows that it is upstream's. */
export interface Review {
  readonly account: Required<ObjectName>;
  readonly anyOf: readonly Permission[];
}

/** Pods that are alike have equal reviews. The verb is `update`, which Headway's own accounts lack. */
export function reviewOf(pod: Pod, { upstream, served }: UpstreamScope): Review {
  const { namespace: home = '' } = pod.metadata;
  const verbs = ['update'];
  // A right in one namespace is also granted by a right in all.
  const places = served
    ? [served]
    : [...new Set([home, namespacesServedBy(pod, upstream)?.[0] ?? home])];
  return {
    account: { namespace: home, name: pod.spec.serviceAccountName || 'default' },
    anyOf: [
      ...places.map((namespace) => ({
        kind: upstream.kind,
        subresource: 'status',
        namespace,
        verbs,
      })),
      // Its Configuration file may confine it to namespaces that do not show here.
      ...(served ? [] : [{ kind: Lease, namespace: home, verbs }]),
    ],
  };
}

/** Throws if the API server does not say. */
export async function hasUpstreamRights(
  client: ApiClient,
  { account, anyOf }: Review,
): Promise<boolean> {
  for (const permission of anyOf)
    if ((await missingPermissions(client, [permission], account)).length === 0) return true;
  return false;
}
