/** Every change to objects of one kind from now on, so that a test can rule out a brief state. */
export async function record(client, kind, namespace) {
  const { resourceVersion } = await client.list(kind, { namespace });
  const aborter = new AbortController();
  const changes = [];
  const options = { namespace, resourceVersion, timeoutSeconds: 600, silenceMs: 600_000 };
  const watching = (async () => {
    for await (const change of client.watch(kind, { ...options, signal: aborter.signal })) {
      if (change.type !== 'BOOKMARK') changes.push({ ...change, seenAt: Date.now() });
    }
  })().catch((error) => error);
  return {
    changes,
    added: () =>
      changes.filter(({ type }) => type === 'ADDED').map(({ object }) => object.metadata.name),
    async stop() {
      aborter.abort();
      await watching;
    },
  };
}
