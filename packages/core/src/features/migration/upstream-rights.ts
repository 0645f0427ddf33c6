// Recognises upstream's Pods by their ServiceAccount's rights, since anyone can forge labels and
// owners.
import type { KindUpstream, Upstream } from '../../decision/operator.js';
import { Lease, type Pod } from '../../objects/built-in-kinds.js';
import type { ObjectName } from '../../objects/object.js';
import type { ApiClient } from '../../transport/api-client.js';
import { missingPermissions, type Permission } from '../../transport/reviews.js';
import { namespacesServedBy } from './upstream-pods.js';

export interface UpstreamScope {
  readonly upstream: Omit<Upstream, 'usualNamespace'>;
  /** The namespaces in which to look for upstream's Pods. As in Kubernetes, '' is all. */
  readonly namespaces: readonly string[];
  /** The one namespace that we serve, or undefined for all. */
  readonly served: string | undefined;
}

/**
 * Rights are asked for in `ownNamespace`, where only a cluster-wide one holds, so that no tenant's
 * account has them. An instance that serves one namespace may read only the Pods of `leaseNamespace`.
 */
export function kindUpstreamScope(
  { name, podLabels, kinds: [kind] }: KindUpstream,
  {
    served,
    ownNamespace,
    leaseNamespace,
  }: { served?: string; ownNamespace: string; leaseNamespace: string },
): UpstreamScope {
  return {
    upstream: { name, podLabels, kind },
    namespaces: [served ? leaseNamespace : ''],
    served: served ?? ownNamespace,
  };
}

/** A ServiceAccount, and the rights of which any one marks it as upstream's. */
export interface Review {
  readonly account: Required<ObjectName>;
  readonly anyOf: readonly Permission[];
}

/**
 * The review for a Pod's account. It asks about `update`, a verb that Headway's own accounts lack.
 */
export function reviewOf(pod: Pod, { upstream, served }: UpstreamScope): Review {
  const { namespace: home = '' } = pod.metadata;
  const verbs = ['update'];
  // Asking about one namespace also finds a cluster-wide right.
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
      // Also ask about Leases, since upstream's Configuration file may confine it to namespaces
      // that we cannot see.
      ...(served ? [] : [{ kind: Lease, namespace: home, verbs }]),
    ],
  };
}

/** Throws if a review gets no answer. */
export async function hasUpstreamRights(
  client: ApiClient,
  { account, anyOf }: Review,
): Promise<boolean> {
  for (const permission of anyOf)
    if ((await missingPermissions(client, [permission], account)).length === 0) return true;
  return false;
}
