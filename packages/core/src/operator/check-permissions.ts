import { messageOf, UserError } from '../input/user-error.js';
import { resourceOf } from '../objects/kind.js';
import type { ObjectName } from '../objects/object.js';
import type { ApiClient } from '../transport/api-client.js';
import { ACCESS_REVIEW, SELF_ACCESS_REVIEW } from '../transport/reviews.js';
import type { Instance } from './instance.js';
import { permissionsOf, type Permission } from './permissions.js';

const MAX_NAMED = 4;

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

/** Those that the client lacks, or else this ServiceAccount, each such as "get, list pods in a". */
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

/** Fails at start-up, in one line, what would otherwise fail job by job. */
export async function checkPermissions(client: ApiClient, instance: Instance): Promise<void> {
  const needed = permissionsOf(instance).filter(({ optional }) => !optional);
  const missing = await missingPermissions(client, needed).catch((error: unknown) => {
    throw new UserError(`cannot check permissions: ${messageOf(error)}`);
  });
  if (missing.length === 0) return;
  const more = missing.length > MAX_NAMED ? `; and ${missing.length - MAX_NAMED} more` : '';
  throw new UserError(`missing permission to ${missing.slice(0, MAX_NAMED).join('; ')}${more}`);
}
