import { request } from 'node:http';
import { text } from 'node:stream/consumers';

const TIMEOUT_MS = 5000;

/** One call to etcd's JSON gateway. */
function call(socketPath: string, path: string, body: object): Promise<string> {
  return new Promise((resolve, reject) => {
    const signal = AbortSignal.timeout(TIMEOUT_MS);
    request({ socketPath, path, method: 'POST', agent: false, signal }, (response) => {
      text(response).then((reply) => {
        if (response.statusCode === 200) resolve(reply);
        else reject(new Error(`etcd answered ${reply}`));
      }, reject);
    })
      .on('error', reject)
      .end(JSON.stringify(body));
  });
}

/** Discards all history, so that no watch can resume from before now. */
export async function compact(socketPath: string): Promise<void> {
  // Write a key first, so that the compacted revision is newer than any that a watcher has seen.
  const key = Buffer.from('/headway/compaction').toString('base64');
  const reply = await call(socketPath, '/v3/kv/put', { key });
  const { revision } = (JSON.parse(reply) as { header: { revision: string } }).header;
  await call(socketPath, '/v3/kv/compaction', { revision, physical: true });
}
