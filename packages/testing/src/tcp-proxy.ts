import { once } from 'node:events';
import { connect, createServer, type AddressInfo, type Socket } from 'node:net';

export interface TcpProxy {
  readonly port: number;
  /** How many connections it has accepted. */
  readonly accepted: number;
  /** The open connections stay open and carry nothing more, as when a NAT forgets them. */
  blackHole(): void;
  close(): void;
}

/** Relays a free loopback port to another. */
export async function startTcpProxy(targetPort: number): Promise<TcpProxy> {
  const sockets = new Set<Socket>();
  const silenced = new WeakSet<Socket>();
  let accepted = 0;
  const relay = (from: Socket, to: Socket): void => {
    sockets.add(from);
    from.on('error', () => undefined).pipe(to);
    from.on('close', () => {
      sockets.delete(from);
      if (!silenced.has(from)) to.destroy();
    });
  };
  const server = createServer((client) => {
    accepted++;
    const upstream = connect(targetPort, '127.0.0.1');
    relay(client, upstream);
    relay(upstream, client);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');

  return {
    port: (server.address() as AddressInfo).port,
    get accepted() {
      return accepted;
    },
    blackHole() {
      for (const socket of sockets) silenced.add(socket.unpipe().resume());
    },
    close() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}
