import { once } from 'node:events';
import { createReadStream, existsSync, readFileSync, statSync } from 'node:fs';
import { createServer, type Server } from 'node:http';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import { HOST_ADDRESS, REGISTRY_PORT } from './addresses.js';
import { LAYOUTS } from './images.js';

const PATH = /^\/v2\/(?:[\w.-]+\/)*([\w-]+)\/(manifests|blobs)\/(?:sha256:(\w+)|[\w.-]+)(?:\?|$)/;
const SMALL_BYTES = 64 * 1024;

async function* byteEachSecond(file: string): AsyncGenerator<Buffer> {
  for (const byte of readFileSync(file)) yield await sleep(1000, Buffer.of(byte));
}

/** Serves each layout under any tag. The layer of `slow` takes days to come. */
export async function serveImages(): Promise<Server> {
  const server = createServer((request, response) => {
    const [, repository = '', part, digest] = PATH.exec(request.url ?? '') ?? [];
    const layout = join(LAYOUTS, repository);
    if (!existsSync(join(layout, 'index.json'))) return void response.writeHead(404).end();

    const [manifest] = JSON.parse(readFileSync(join(layout, 'index.json'), 'utf8')).manifests;
    const hash = digest ?? manifest.digest.replace('sha256:', '');
    const file = join(layout, 'blobs/sha256', hash);
    if (!existsSync(file)) return void response.writeHead(404).end();
    const { size } = statSync(file);
    response.writeHead(200, {
      'Content-Type': part === 'manifests' ? manifest.mediaType : 'application/octet-stream',
      'Content-Length': size,
      'Docker-Content-Digest': `sha256:${hash}`,
    });
    if (request.method === 'HEAD') return void response.end();
    const isSlow = repository === 'slow' && size > SMALL_BYTES;
    // A Node that is powered off drops its pulls.
    pipeline(isSlow ? byteEachSecond(file) : createReadStream(file), response).catch(() => {});
  });
  await once(server.listen(REGISTRY_PORT, HOST_ADDRESS), 'listening');
  return server;
}
