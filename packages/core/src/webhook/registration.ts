import { createHash } from 'node:crypto';
import type { Role } from '../leader/election.js';
import type { Kind } from '../objects/kind.js';
import type { JsonObject } from '../objects/merge-patch.js';
import type { Configuration, Entry } from './entries.js';

const REGISTERED = 'headway.dev/registered-webhooks';

export interface Registration {
  readonly entriesOf: (configuration: Kind<Configuration>) => readonly Entry[];
  /** Undefined until the first try for the Lease has ended. */
  readonly role: () => Role | undefined;
}

/**
 * Only the leader changes entries, as two versions would overwrite each other. A standby fills an
 * empty configuration, so that no job gets past the webhooks while a dead holder's Lease runs out.
 */
export function entriesToWrite(
  own: readonly Entry[] | undefined,
  { webhooks = [] }: Configuration,
  role: Role | undefined,
): readonly Entry[] | undefined {
  const fills = role === 'standby' && webhooks.length === 0 && own?.length;
  return role === 'leader' || fills ? own : undefined;
}

const namesOf = (entries: readonly Entry[]): string => entries.map(({ name }) => name).join();

/**
 * The patch that gives a configuration this `caBundle`, and the `wanted` entries if there are any.
 * Entries are compared by a stored hash, because some clouds edit them and would undo each of our
 * writes.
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
