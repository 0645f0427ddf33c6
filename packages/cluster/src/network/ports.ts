import { randomInt } from 'node:crypto';
import { createSocket } from 'node:dgram';
import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Server, type Socket } from 'node:net';
import { codeOf } from '../host.js';

export const LOOPBACK = '127.0.0.1';

// The range is below the ephemeral ports, because an outgoing connection could take one of those
// before our server has started or while it restarts. It is above 10080, which `fetch` refuses.
const FIRST_PORT = 10_081;
const LAST_PORT = 30_000;
const handedOut = new Set<number>();

export async function listenOnFreePort(): Promise<Server> {
  for (;;) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if (handedOut.has(port)) continue;
    // Holding the UDP port of the same number keeps other clusters on this machine from choosing
    // this one while its server has yet to start, or restarts.
    const claim = createSocket('udp4').unref();
    try {
      await once(claim.bind(port, LOOPBACK), 'listening');
      const server = createServer().listen(port, LOOPBACK);
      await once(server, 'listening');
      handedOut.add(port);
      return server;
    } catch (error) {
      claim.close();
      if (codeOf(error) !== 'EADDRINUSE') throw error;
    }
  }
}

export async function freePort(): Promise<number> {
  const server = await listenOnFreePort();
  const port = portOf(server);
  await once(server.close(), 'close');
  return port;
}

/** Keeps a port from being handed out, even while nothing listens on it. */
export function reservePort(port: number): void {
  handedOut.add(port);
}

export function portOf(server: Server): number {
  return (server.address() as AddressInfo).port;
}

/** Pipes an accepted connection to and from a new connection to `host:port`. */
export function relay(incoming: Socket, host: string, port: number): void {
  const outgoing = connect({ host, port, noDelay: true, allowHalfOpen: true });
  incoming.allowHalfOpen = true;
  incoming.setNoDelay();
  incoming.on('error', () => outgoing.destroy()).pipe(outgoing);
  outgoing.on('error', () => incoming.destroy()).pipe(incoming);
}
