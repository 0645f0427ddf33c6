import { randomInt } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type AddressInfo, type Server } from 'node:net';
import { codeOf } from '../host.js';

export const LOOPBACK = '127.0.0.1';

// Below the ports that systems give to outgoing connections, one of which could otherwise take
// ours before its server has started, or while it restarts. Above 10080, which `fetch` refuses.
const FIRST_PORT = 10_081;
const LAST_PORT = 30_000;
const handedOut = new Set<number>();

export async function listenOnFreePort(): Promise<Server> {
  for (;;) {
    const port = randomInt(FIRST_PORT, LAST_PORT);
    if (handedOut.has(port)) continue;
    const server = createServer().listen(port, LOOPBACK);
    try {
      await once(server, 'listening');
      handedOut.add(port);
      return server;
    } catch (error) {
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
