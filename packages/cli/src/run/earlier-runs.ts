import { createHash } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { isDeleting, type KubeObject } from '@headway-k8s/core';
import { stringifyJson } from '@headway-k8s/core/internal';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { resultOfAny } from '@headway-k8s/inspect';
import { refusal, type Placed } from '../manifests/applier.js';
import { titleOf } from '../manifests/read.js';
import type { Say } from '../terminal/screen.js';

/** Marks a job as made by `headway run`, with a digest of its manifest. */
const RUN_DIGEST = 'headway.dev/run';
const POLL_MS = 200;
const REMINDER_MS = 15_000;

const digestOn = ({ metadata }: Placed['object']) => metadata.annotations?.[RUN_DIGEST];

export function marked(entry: Placed): Placed {
  const { metadata } = entry.object;
  const digest = createHash('sha256').update(stringifyJson(entry.object)).digest('hex');
  const annotations = { ...metadata.annotations, [RUN_DIGEST]: digest.slice(0, 16) };
  return { ...entry, object: { ...entry.object, metadata: { ...metadata, annotations } } };
}

export type Predecessor = { readonly job: KubeObject; readonly action: 'follow' | 'replace' };

/** What to do about a job that already has this name. Only our own finished one is replaced. */
export async function predecessorOf(
  client: ApiClient,
  entry: Placed,
): Promise<Predecessor | undefined> {
  const { name, namespace } = entry.object.metadata;
  const job = name
    ? await client.get(entry.kind, { name, namespace }).catch((error: unknown) => {
        throw refusal(entry, error);
      })
    : undefined;
  if (!job) return undefined;
  if (isDeleting(job) || (digestOn(job) && resultOfAny(job))) return { job, action: 'replace' };
  if (digestOn(job) === digestOn(entry.object)) return { job, action: 'follow' };
  const which = digestOn(job)
    ? 'is still running from a different manifest'
    : 'was not made by headway run';
  throw refusal(entry, `one of that name ${which}; delete it, or use another name`);
}

export async function removeEarlier(client: ApiClient, entry: Placed, job: KubeObject, say: Say) {
  const { uid } = job.metadata;
  say(`${titleOf(job)}: replacing the one from an earlier run`);
  const options = { preconditions: { uid }, propagation: 'Foreground' } as const;
  let left = await client.delete(entry.kind, job.metadata, options).catch((error: unknown) => {
    throw refusal(entry, error);
  });
  for (let remindAt = Date.now() + REMINDER_MS; left?.metadata.uid === uid;) {
    if (Date.now() > remindAt) {
      const finalizers = left.metadata.finalizers?.join(', ') ?? 'none';
      say(
        `${titleOf(job)}: the earlier one is still being deleted (finalizers: ${finalizers})`,
        'waiting',
      );
      remindAt += REMINDER_MS;
    }
    await sleep(POLL_MS);
    left = await client.get(entry.kind, job.metadata);
  }
}
