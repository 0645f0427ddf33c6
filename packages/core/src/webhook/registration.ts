import { createHash } from 'node:crypto';
import type { JsonObject } from '../objects/merge-patch.js';
import type { Configuration, Entry } from './entries.js';

const REGISTERED = 'headway.dev/registered-webhooks';

const namesOf = (entries: readonly Entry[]): string => entries.map(({ name }) => name).join();

/**
 * The patch that gives a configuration this `caBundle`, and the `wanted` entries if there are any.
 * Those are compared by a stored hash: some clouds edit entries, and must not be fought.
 */
export function configurationPatch(
  { metadata, webhooks: stored = [] }: Configuration,
  wanted: readonly Entry[] | undefined,
  caBundle: string,
): JsonObject | undefined {
  const hash = wanted && `v1:${createHash('sha256').update(JSON.stringify(wanted)).digest('hex')}`;
  const isStale =
    wanted && (metadata.annotations?.[REGISTERED] !== hash || namesOf(stored) !== namesOf(wanted));
  if (!isStale && stored.every(({ clientConfig }) => clientConfig.caBundle === caBundle))
    return undefined;
  return {
    metadata: {
      resourceVersion: metadata.resourceVersion,
      annotations: isStale ? { [REGISTERED]: hash } : undefined,
    },
    webhooks: (isStale ? wanted : stored).map((entry) => ({
      ...entry,
      clientConfig: { ...entry.clientConfig, caBundle },
    })),
  };
}
