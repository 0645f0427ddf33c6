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
      for await (const change of client.watch(kind, { ...options, resourceVersion })) {
        resourceVersion = change.object.metadata.resourceVersion;
        if (change.type !== 'BOOKMARK') changes.push({ ...change, seenAt: Date.now() });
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
