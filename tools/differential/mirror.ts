import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Kind } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';

const QUIET_MS = 6000;
const PATIENCE_MS = 120_000;

/** KubeRay writes these times in every pass over a service that is upgraded incrementally. */
const RESTLESS = new Set([
  'lastUpdateTime',
  'lastTrafficMigratedTime',
  'resourceVersion',
  'managedFields',
]);
const contentOf = (object?: object) =>
  JSON.stringify(object, (key, value) => (RESTLESS.has(key) ? undefined : value));

/** Every object made from now on. One that is deleted stays as it was before, with its `fate`. */
export async function startMirror(client: ApiClient, kinds: readonly Kind[]) {
  const objects = new Map<string, object>();
  const aborter = new AbortController();
  setMaxListeners(0, aborter.signal);
  let last = { at: Date.now(), what: 'nothing' };
  let failure: Error | undefined;

  function take({ kind }: Kind, type: string, object) {
    const { uid, name, deletionTimestamp } = object.metadata;
    const fate = type === 'DELETED' ? 'deleted' : deletionTimestamp ? 'deleting' : undefined;
    const before = contentOf(objects.get(uid));
    objects.set(uid, { ...((fate && objects.get(uid)) || object), kind, fate });
    if (contentOf(objects.get(uid)) !== before) last = { at: Date.now(), what: `${kind} ${name}` };
  }

  async function follow(kind: Kind, resourceVersion: string) {
    const options = { timeoutSeconds: 600, silenceMs: 600_000, signal: aborter.signal };
    while (!aborter.signal.aborted) {
      for await (const { type, object } of client.watch(kind, { ...options, resourceVersion })) {
        resourceVersion = object.metadata.resourceVersion;
        if (type !== 'BOOKMARK') take(kind, type, object);
      }
    }
  }

  for (const kind of kinds) {
    const { resourceVersion } = await client.list(kind, {});
    follow(kind, resourceVersion).catch((error) => (failure = error));
  }

  return {
    /** In the order of their creation, once none has changed for a while. */
    async atRest() {
      const deadline = Date.now() + PATIENCE_MS;
      do {
        if (Date.now() > deadline) throw new Error(`${last.what} never comes to rest`);
        await sleep(QUIET_MS / 4);
      } while (Date.now() < last.at + QUIET_MS);
      if (failure) throw failure;
      return [...objects.values()];
    },
    stop: () => aborter.abort(),
  };
}
