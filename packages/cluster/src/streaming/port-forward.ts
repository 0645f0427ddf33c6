import type { Duplex } from 'node:stream';
import { finished } from 'node:stream/promises';
import { messageOf } from '@headway-k8s/core/internal';
import { serveSpdy, type SpdyStream } from './spdy-session.js';

export const PORT_FORWARD_PROTOCOL = 'portforward.k8s.io';

type Connect = (port: number) => Promise<Duplex>;

/**
 * Serves one `kubectl port-forward`. Each connection is a pair of streams: its data and its error.
 */
export function servePortForward(socket: Duplex, connect: Connect): Promise<void> {
  const unpaired = new Map<string, SpdyStream>();
  return serveSpdy(socket, (stream) => {
    const request = stream.headers.get('requestid') ?? '';
    const other = unpaired.get(request);
    if (!other) {
      unpaired.set(request, stream);
      return;
    }
    unpaired.delete(request);
    const isData = stream.headers.get('streamtype') === 'data';
    void (isData ? forward(stream, other, connect) : forward(other, stream, connect));
  });
}

async function forward(data: SpdyStream, errors: SpdyStream, connect: Connect): Promise<void> {
  const port = data.headers.get('port') ?? '';
  try {
    await relay(data, await connect(Number(port)));
  } catch (error) {
    errors.write(`error forwarding port ${port}: ${messageOf(error)}`);
  }
  for (const stream of [data, errors]) {
    stream.resume();
    if (!stream.writableEnded) stream.end();
  }
}

/** Treats a broken connection as closed, because on any error kubectl would drop all the others. */
async function relay(data: SpdyStream, pod: Duplex): Promise<void> {
  if (data.destroyed) pod.destroy();
  // The client may reset the stream as soon as it has sent the last of its data.
  data.on('close', () => pod.end(() => pod.destroy()));
  data.pipe(pod).pipe(data);
  await finished(pod).catch(() => undefined);
  data.unpipe(pod);
}
