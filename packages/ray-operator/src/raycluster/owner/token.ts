import { isDnsSubdomain, Secret, type View } from '@headway-k8s/core';
import type { NamedCluster } from '../../cluster-spec/names.js';
import type { ClusterSettings } from '../../settings/cluster.js';
import { AUTH_TOKEN_KEY, authSecretName } from '../auxiliary/auth.js';

/**
 * A cluster's auth token, or a clause that says why it has none. Ray is asked even without it, so
 * that polling goes on and notices when it appears.
 */
export function tokenOf(
  view: View,
  cluster: NamedCluster,
  { tokenAuth }: ClusterSettings,
): { token?: string; lack?: string } {
  const name = authSecretName(cluster);
  if (!name) return {};
  if (!tokenAuth) return { lack: ', and the operator runs without --enable-token-auth' };
  // A read that the API server refuses would hold up every deadline, and the finalizer.
  const secret = isDnsSubdomain(name) ? view.get(Secret, { ...cluster.metadata, name }) : undefined;
  const stored = secret?.data?.[AUTH_TOKEN_KEY];
  if (stored) return { token: Buffer.from(stored, 'base64').toString().trim() };
  return { lack: `, and there is no Secret ${name} with the key ${AUTH_TOKEN_KEY}` };
}
