import { randomBytes } from 'node:crypto';
import { Event, timestamp, type KubeObject } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';

const MOST_PER_OBJECT = 25;
const LONGEST_MESSAGE = 1000;

/** Gives a function that records Warning Events on one object, each message once. */
export function warningsOn(client: ApiClient, object: KubeObject) {
  const { apiVersion, kind } = object;
  const { name, namespace, uid } = object.metadata;
  const said = new Set<string>();

  return (reason: string, message: string): void => {
    if (said.has(message) || said.size >= MOST_PER_OBJECT) return;
    said.add(message);
    const now = timestamp(Date.now());
    client
      .create(Event, {
        metadata: { namespace, name: `${uid}.${randomBytes(4).toString('hex')}` },
        involvedObject: { apiVersion, kind, name, namespace, uid },
        type: 'Warning',
        reason,
        message: message.slice(0, LONGEST_MESSAGE),
        source: { component: 'headway-local-node' },
        firstTimestamp: now,
        lastTimestamp: now,
        count: 1,
      })
      .catch(() => said.delete(message));
  };
}
