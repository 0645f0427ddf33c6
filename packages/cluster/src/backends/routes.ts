import { once } from 'node:events';
import { createServer, type Server } from 'node:net';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { LOOPBACK, portOf, relay } from '../network/ports.js';
import type { Route } from './provider.js';

/** The route for a cluster in which `host` resolves to this machine's loopback. */
export function routeByName(host: string): Route {
  return { expose: (port) => Promise.resolve(`${host}:${port}`) };
}

/** Relays from `address` to loopback, for the exposed ports only. */
export function routeByAddress(address: string): Route {
  if (address === LOOPBACK) return routeByName(address);
  const servers: Server[] = [];
  return {
    async expose(port) {
      const server = createServer((socket) => relay(socket, LOOPBACK, port));
      await once(server.listen(0, address), 'listening').catch((error: unknown) => {
        throw new UserError(`Cannot listen on ${address} for the API server: ${messageOf(error)}`);
      });
      servers.push(server);
      return `${address}:${portOf(server)}`;
    },
    close: () => servers.forEach((server) => server.close()),
  };
}
