// Asks the API server whether one object exists. Nothing is watched, as only a preemptor's few
// references matter.
import {
  ConfigMap,
  pathOf,
  PersistentVolumeClaim,
  PriorityClass,
  Secret,
  ServiceAccount,
  type Controller,
  type Kind,
  type OutsideCall,
  type Source,
} from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';

export interface Lookup {
  readonly kind: string;
  readonly namespace: string;
  readonly name: string;
}

export interface Presence {
  readonly exists: boolean;
  /** Set for a claim that is being deleted, which no new Pod can use. */
  readonly isTerminating?: boolean;
  /** Those of a ConfigMap. */
  readonly keys?: readonly string[];
}

const READ: readonly Kind[] = [ConfigMap, PersistentVolumeClaim, ServiceAccount, PriorityClass];

/** A ConfigMap holds 1 MiB, which JSON's escapes can make several times longer. */
const LONGEST_REPLY = 8 * 1024 * 1024;

export const referenceRights = ({ checksSecrets }: QueueSettings): Controller['sourceRights'] => [
  ...READ.map((kind) => ({ kind, verb: 'get' }) as const),
  ...(checksSecrets ? [{ kind: Secret, verb: 'create' } as const] : []),
];

/**
 * RBAC has no right to read only a Secret's name. A dry run of creating it needs no right to read,
 * and is refused as a conflict if the Secret exists.
 */
async function tryToCreate({ namespace, name }: Lookup, call: OutsideCall): Promise<Presence> {
  const { status } = await call.request({
    url: pathOf(Secret, { namespace }, { dryRun: 'All' }),
    method: 'POST',
    headers: { 'Content-Type': 'application/json' },
    body: JSON.stringify({ apiVersion: 'v1', kind: Secret.kind, metadata: { name } }),
    longestReply: LONGEST_REPLY,
  });
  if (status !== 201 && status !== 409) throw new Error(`the API server answered ${status}`);
  return { exists: status === 409 };
}

async function read(kind: Kind, lookup: Lookup, call: OutsideCall): Promise<Presence> {
  const url = pathOf(kind, lookup);
  const { status, text } = await call.request({ url, longestReply: LONGEST_REPLY });
  if (status === 404) return { exists: false };
  if (status !== 200) throw new Error(`the API server answered ${status}`);
  const { metadata, data, binaryData } = JSON.parse(text) as ConfigMap;
  return {
    exists: true,
    isTerminating: kind === PersistentVolumeClaim && metadata.deletionTimestamp !== undefined,
    keys: Object.keys({ ...data, ...binaryData }),
  };
}

export const presenceSource: Source<Presence> = {
  name: 'Pod references',
  intervalMs: 5000,
  timeoutMs: 3000,
  ask(question, call) {
    const lookup = JSON.parse(question) as Lookup;
    const kind = READ.find((one) => one.kind === lookup.kind);
    return kind ? read(kind, lookup, call) : tryToCreate(lookup, call);
  },
};
