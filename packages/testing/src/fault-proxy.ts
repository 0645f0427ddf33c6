import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as send } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { createAuthority, issueCertificate } from '@headway-k8s/core/internal';
import { ProxiedWatch } from './proxied-watch.js';

const LOOPBACK = '127.0.0.1';
const RESOURCE = /^\/(?:api|apis\/[^/]+)\/[^/]+\/(?:namespaces\/[^/]+\/)?([^/]+)(\/.+)?$/;

export interface Reply {
  readonly status: number;
  readonly headers: IncomingHttpHeaders;
  readonly body: Buffer | string;
}

/** A request that the proxy holds until an interceptor forwards or answers it. */
export interface Exchange {
  readonly client: string;
  readonly verb: 'get' | 'list' | 'post' | 'patch' | 'delete';
  /** The resource's plural name. Empty for a path such as `/version`. */
  readonly resource: string;
  readonly path: string;
  /**
   * Sends the request to the API server, and returns any reply without passing it to the client.
   */
  forward(): Promise<Reply | undefined>;
  /** Sends a reply to the client. Undefined cuts the connection. */
  answer(reply: Reply | undefined): void;
}

/** Returns true to take the exchange, which the interceptor must then answer. */
export type Interceptor = (exchange: Exchange) => boolean;

export interface FaultProxy {
  /** The PEM of the CA that signed the proxy's certificate. */
  readonly authority: string;
  /** The server URL for a client's kubeconfig. Requests to it are attributed to that client. */
  urlFor(client: string): string;
  /** Adds an interceptor for every request except watches. Returns a function that removes it. */
  intercept(interceptor: Interceptor): () => void;
  watches(): ProxiedWatch[];
  /** Keeps the client's connections open but drops their traffic. Returns how many there were. */
  blackHole(client: string): number;
  close(): void;
}

/** An error response in the API server's Status format. */
export function refusal(status: number, reason: string, headers: Reply['headers'] = {}): Reply {
  const message = `the fault proxy says ${reason}`;
  const body = JSON.stringify({ kind: 'Status', status: 'Failure', code: status, reason, message });
  return { status, headers: { 'content-type': 'application/json', ...headers }, body };
}

/** Starts a fault-injecting proxy for an API server on loopback. Clients keep their own tokens. */
export async function startFaultProxy(server: {
  readonly port: number;
  readonly authority: string;
}): Promise<FaultProxy> {
  const agent = new Agent({ keepAlive: true, timeout: 60_000, ca: server.authority });
  const interceptors = new Set<Interceptor>();
  const watches = new Map<ProxiedWatch, Socket>();
  const clients = new Map<Socket, string>();
  const silenced = new WeakSet<Socket>();

  async function relay(incoming: IncomingMessage, outgoing: ServerResponse): Promise<void> {
    const { socket, method = 'GET', url = '' } = incoming;
    const [, client = '', path = '/'] = /^\/([^/]+)(\/.*)$/.exec(url) ?? [];
    const [pathname = '', query] = path.split('?');
    const [, resource = '', name] = RESOURCE.exec(pathname) ?? [];
    if (!clients.has(socket)) socket.once('close', () => clients.delete(socket));
    clients.set(socket, client);
    const body = await buffer(incoming);
    if (silenced.has(socket)) return;

    const open = () =>
      new Promise<IncomingMessage>((resolve, reject) => {
        const { headers } = incoming;
        const target = { host: LOOPBACK, port: server.port, agent, method, path, headers };
        send(target, resolve).on('error', reject).end(body);
      });

    if (new URLSearchParams(query).get('watch') === 'true') {
      const watch = new ProxiedWatch(client, resource, await open(), outgoing);
      if (silenced.has(socket)) watch.silence();
      else watches.set(watch, socket);
      await watch.ended;
      watches.delete(watch);
      return;
    }

    const isList = method === 'GET' && resource !== '' && !name;
    const exchange: Exchange = {
      client,
      resource,
      path,
      verb: isList ? 'list' : (method.toLowerCase() as Exchange['verb']),
      forward: () =>
        open()
          .then(async (reply) => {
            const { statusCode: status = 0, headers } = reply;
            return { status, headers, body: await buffer(reply) };
          })
          .catch(() => undefined),
      answer(reply) {
        if (silenced.has(socket)) return;
        if (reply) outgoing.writeHead(reply.status, reply.headers).end(reply.body);
        else socket.destroy();
      },
    };
    if (![...interceptors].some((takes) => takes(exchange)))
      exchange.answer(await exchange.forward());
  }

  const authority = await createAuthority({ commonName: 'fault-proxy-ca', days: 30 });
  const names = { commonName: 'fault-proxy', days: 30, hosts: [LOOPBACK] };
  const proxy = createServer(await issueCertificate(authority, names), (incoming, outgoing) => {
    relay(incoming, outgoing).catch(() => incoming.socket.destroy());
  });
  // Closing an idle connection would tell a client that it had been black-holed.
  proxy.keepAliveTimeout = 0;
  await once(proxy.listen(0, LOOPBACK), 'listening');
  const { port } = proxy.address() as AddressInfo;

  return {
    authority: authority.cert,
    urlFor: (client) => `https://${LOOPBACK}:${port}/${client}`,
    intercept(interceptor) {
      interceptors.add(interceptor);
      return () => interceptors.delete(interceptor);
    },
    watches: () => [...watches.keys()],
    blackHole(client) {
      const open = [...clients].filter(([one, owner]) => owner === client && !silenced.has(one));
      for (const [socket] of open) silenced.add(socket);
      for (const [watch, socket] of watches) {
        if (!silenced.has(socket)) continue;
        watch.silence();
        watches.delete(watch);
      }
      return open.length;
    },
    close() {
      proxy.close();
      proxy.closeAllConnections();
      agent.destroy();
    },
  };
}
