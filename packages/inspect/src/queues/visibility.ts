// The queue's visibility API, which a user of one namespace may ask about their LocalQueues.
import { ClusterQueue, VISIBILITY_GROUP, type LocalQueue } from '@headway-k8s/api';
import type { ObjectName } from '@headway-k8s/core';
import { QUOTA_SUBRESOURCE } from '@headway-k8s/jobs';
import type { Connection } from '../cluster/connection.js';

/** Undefined if the API is absent or refuses. */
export async function askAboutLocalQueue(
  { client, discovery }: Connection,
  { namespace = '', name }: ObjectName,
  subresource: string,
): Promise<unknown> {
  const [served] = discovery.kindsIn(VISIBILITY_GROUP);
  if (!served) return undefined;
  const queue = `namespaces/${encodeURIComponent(namespace)}/localqueues/${encodeURIComponent(name)}`;
  const path = `/apis/${VISIBILITY_GROUP}/${served.version}/${queue}/${subresource}`;
  return client.request(path).catch(() => undefined);
}

/** The object, for someone who was given it by name, or else its quota and use alone. */
export async function clusterQueueOf(
  connection: Connection,
  { metadata, spec }: LocalQueue,
): Promise<ClusterQueue | undefined> {
  const name = spec?.clusterQueue ?? '';
  const whole = await connection.client.get(ClusterQueue, { name }).catch(() => undefined);
  return (
    whole ??
    (askAboutLocalQueue(connection, metadata, QUOTA_SUBRESOURCE) as Promise<
      ClusterQueue | undefined
    >)
  );
}
