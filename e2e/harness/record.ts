import { apiVersionOf } from '@headway-k8s/core';

/**
 * The API server rebuilds a kind's watch cache when its CRD changes, as when an operator starts, and
 * then has no history from before. Gives the version to go on from, if no object changed until then.
 */
async function versionAfterGap(client, kind, namespace, from, error) {
  const [, to] = /too old resource version: \d+ \((\d+)\)/.exec(error.message) ?? [];
  if (!to) throw error;
  const scope = namespace ? `/namespaces/${namespace}` : '';
  const path = `/${kind.group ? 'apis' : 'api'}/${apiVersionOf(kind)}${scope}/${kind.plural}`;
  const versionsAt = async (version) => {
    const { items } = await client.request(
      `${path}?resourceVersion=${version}&resourceVersionMatch=Exact`,
    );
    return items.map(({ metadata }) => metadata.resourceVersion).join();
  };
  if ((await versionsAt(from)) !== (await versionsAt(to))) throw error;
  return to;
}

/** Every change to objects of one kind from now on, so that a test can rule out a brief state. */
export async function record(client, kind, namespace) {
  let { resourceVersion } = await client.list(kind, { namespace });
  const aborter = new AbortController();
  const changes = [];
  const options = { namespace, timeoutSeconds: 600, silenceMs: 600_000, signal: aborter.signal };
  let failure;
  const watching = (async () => {
    // The server may end a watch at any time.
    while (!aborter.signal.aborted) {
      try {
        for await (const change of client.watch(kind, { ...options, resourceVersion })) {
          resourceVersion = change.object.metadata.resourceVersion;
          if (change.type !== 'BOOKMARK') changes.push({ ...change, seenAt: Date.now() });
        }
      } catch (error) {
        resourceVersion = await versionAfterGap(client, kind, namespace, resourceVersion, error);
      }
    }
  })().catch((error) => (failure = aborter.signal.aborted ? undefined : error));
  const whole = () => {
    if (failure) throw new Error(`the record has a gap: ${failure.message}`);
    return changes;
  };
  return {
    get changes() {
      return whole();
    },
    added: () =>
      whole()
        .filter(({ type }) => type === 'ADDED')
        .map(({ object }) => object.metadata.name),
    async stop() {
      aborter.abort();
      await watching;
      return whole();
    },
  };
}
