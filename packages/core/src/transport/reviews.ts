// Token and access reviews, which ask the API server who a caller is and what an account may do.
import type {
  V1SelfSubjectAccessReview,
  V1SubjectAccessReview,
  V1TokenReview,
} from '@kubernetes/client-node';
import { builtIn, type Stored } from '../objects/built-in-kinds.js';
import { resourceOf, type Kind } from '../objects/kind.js';
import type { ObjectName } from '../objects/object.js';
import type { ApiClient } from './api-client.js';

export const TOKEN_REVIEW = builtIn<Stored<V1TokenReview>>(
  'authentication.k8s.io',
  'TokenReview',
  'tokenreviews',
  'Cluster',
);
export const ACCESS_REVIEW = builtIn<Stored<V1SubjectAccessReview>>(
  'authorization.k8s.io',
  'SubjectAccessReview',
  'subjectaccessreviews',
  'Cluster',
);
export const SELF_ACCESS_REVIEW = builtIn<Stored<V1SelfSubjectAccessReview>>(
  'authorization.k8s.io',
  'SelfSubjectAccessReview',
  'selfsubjectaccessreviews',
  'Cluster',
);

export interface Permission extends Partial<ObjectName> {
  readonly kind: Kind;
  readonly subresource?: string;
  readonly verbs: readonly string[];
  /** Set if the operator works without this right, though less well or on fewer clusters. */
  readonly optional?: boolean;
}

function identityOf({ namespace, name }: Required<ObjectName>) {
  return {
    user: `system:serviceaccount:${namespace}:${name}`,
    groups: [
      'system:authenticated',
      'system:serviceaccounts',
      `system:serviceaccounts:${namespace}`,
    ],
  };
}

/**
 * The permissions that `account`, or else the client itself, lacks. Each reads like "get, list pods
 * in a".
 */
export async function missingPermissions(
  client: ApiClient,
  permissions: readonly Permission[],
  account?: Required<ObjectName>,
): Promise<string[]> {
  const isAllowed = async (resourceAttributes: object): Promise<boolean> => {
    const review = {
      metadata: {},
      spec: { resourceAttributes, ...(account && identityOf(account)) },
    };
    const { status } = await (account
      ? client.create(ACCESS_REVIEW, review)
      : client.create(SELF_ACCESS_REVIEW, review));
    return status?.allowed ?? false;
  };
  const lacking = async ({ kind, subresource, namespace, name, verbs }: Permission) => {
    const resource = { group: kind.group, resource: kind.plural, subresource, namespace, name };
    const answers = await Promise.all(verbs.map((verb) => isAllowed({ ...resource, verb })));
    const denied = verbs.filter((_, index) => !answers[index]);
    const what = [resourceOf(kind), subresource].filter(Boolean).join('/');
    const where = `${name ? ` "${name}"` : ''}${namespace ? ` in ${namespace}` : ''}`;
    return denied.length > 0 ? [`${denied.join(', ')} ${what}${where}`] : [];
  };
  return [...new Set((await Promise.all(permissions.map(lacking))).flat())];
}
