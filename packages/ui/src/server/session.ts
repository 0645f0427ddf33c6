import { Job, metadataOf, Namespace } from '@headway-k8s/core';
import { missingPermissions } from '@headway-k8s/core/internal';
import { readOnce, type Connection } from '@headway-k8s/inspect';
import type { Session } from '../protocol.js';

const REVIEW = { apiVersion: 'authentication.k8s.io/v1', kind: 'SelfSubjectReview' };

async function userOf({ client }: Connection): Promise<string | undefined> {
  const review = await client
    .request(`/apis/${REVIEW.apiVersion}/selfsubjectreviews`, REVIEW)
    .catch(() => ({}));
  return (review as { status?: { userInfo?: { username?: string } } }).status?.userInfo?.username;
}

/** `chosen` is the namespace of `-n`. */
export async function readSession(connection: Connection, chosen?: string): Promise<Session> {
  const [user, missing, { found, unseen }] = await Promise.all([
    userOf(connection),
    missingPermissions(connection.client, [{ kind: Job, verbs: ['list'] }]),
    readOnce(connection).list(metadataOf(Namespace)),
  ]);
  const mayListAll = missing.length === 0;
  return {
    user,
    now: connection.now(),
    namespace: chosen ?? (mayListAll ? '' : connection.namespace),
    mayListAll,
    namespaces: unseen ? undefined : found.map(({ metadata }) => metadata.name),
  };
}
