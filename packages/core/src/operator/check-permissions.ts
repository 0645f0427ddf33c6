import { messageOf, UserError } from '../input/user-error.js';
import type { ApiClient } from '../transport/api-client.js';
import { missingPermissions } from '../transport/reviews.js';
import type { Instance } from './instance.js';
import { permissionsOf } from './permissions.js';

const MAX_NAMED = 4;

/**
 * Reports missing rights at start-up, in one line. Otherwise each job would fail on them in turn.
 */
export async function checkPermissions(client: ApiClient, instance: Instance): Promise<void> {
  const needed = permissionsOf(instance).filter(({ optional }) => !optional);
  const missing = await missingPermissions(client, needed).catch((error: unknown) => {
    throw new UserError(`cannot check permissions: ${messageOf(error)}`);
  });
  if (missing.length === 0) return;
  const more = missing.length > MAX_NAMED ? `; and ${missing.length - MAX_NAMED} more` : '';
  throw new UserError(`missing permission to ${missing.slice(0, MAX_NAMED).join('; ')}${more}`);
}
