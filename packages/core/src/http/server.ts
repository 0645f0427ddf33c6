import http from 'node:http';
import https from 'node:https';
import type { Socket } from 'node:net';
import type { TlsOptions } from 'node:tls';
import { messageOf, UserError } from '../input/user-error.js';

export interface Address {
  /** Undefined for every interface. */
  readonly host: string | undefined;
  readonly port: number;
}

/** A certificate and its private key, both in PEM. */
export interface KeyPair {
  readonly cert: string;
  readonly key: string;
}

export interface Reply {
  readonly code: number;
  readonly body: string | Buffer;
  readonly headers?: Readonly<Record<string, string>>;
  readonly contentType?: string;
}

export type Handler = (
  path: string,
  request: http.IncomingMessage,
  response: http.ServerResponse,
) => Reply | Promise<Reply>;

export interface Server {
  /**
   * Applies to new connections. An HTTPS server fails every handshake until it has a certificate.
   */
  useCertificate(pair: KeyPair): void;
  /** Sets the authority against which `authorized` checks the certificate of each new client. */
  trustClients(authority: string | undefined): void;
  /** Goes on serving, but ends each connection with its reply, so that callers move elsewhere. */
  drain(): void;
  /** Lets the requests under way finish. */
  close(): Promise<void>;
}

export const NOT_FOUND: Reply = { code: 404, body: 'not found\n' };

/** Longer than the API server's 90 s, so that we never close a connection just as it is reused. */
const IDLE_CONNECTION_MS = 120_000;
const CLOSE_GRACE_MS = 5000;
/**
 * More than three API servers have in flight by default. Each connection costs memory, even if
 * idle.
 */
const MAX_CONNECTIONS = 2048;

/**
 * Closes the connection that has gone longest without a request: refusing new ones would keep
 * callers out.
 */
function limitConnections(server: http.Server): void {
  // Keyed by the peer's address, since under TLS a request's socket is not the one that was
  // accepted.
  const byLastUse = new Map<string, Socket>();
  const peerOf = ({ remoteAddress, remotePort }: Socket): string =>
    [remoteAddress, remotePort].join();
  server.on('connection', (socket: Socket) => {
    const peer = peerOf(socket);
    byLastUse.set(peer, socket);
    socket.once('close', () => byLastUse.get(peer) === socket && byLastUse.delete(peer));
    for (const [oldest, unused] of byLastUse) {
      if (byLastUse.size <= MAX_CONNECTIONS) break;
      byLastUse.delete(oldest);
      unused.destroy();
    }
  });
  server.on('request', (request: http.IncomingMessage) => {
    const peer = peerOf(request.socket);
    const socket = byLastUse.get(peer);
    if (socket && byLastUse.delete(peer)) byLastUse.set(peer, socket);
  });
}

/** Serves HTTPS if `tls` is given. `purpose` names the server if its address is taken. */
export async function serve(
  purpose: string,
  address: Address,
  tls: TlsOptions | undefined,
  handle: Handler,
): Promise<Server> {
  let isDraining = false;
  const answer = async (
    request: http.IncomingMessage,
    response: http.ServerResponse,
  ): Promise<Reply> => {
    try {
      return await handle(request.url?.split('?')[0] ?? '', request, response);
    } catch (error) {
      return { code: 500, body: messageOf(error) };
    }
  };
  const listener: http.RequestListener = (request, response) =>
    void answer(request, response).then(
      ({ code, body, headers, contentType = 'text/plain; charset=utf-8' }) => {
        response
          .writeHead(code, {
            ...headers,
            'Content-Type': contentType,
            ...(isDraining || !server.listening ? { Connection: 'close' } : {}),
          })
          .end(body);
      },
    );
  const secure = tls && https.createServer(tls, listener);
  const context = { ...tls };
  const server = secure ?? http.createServer(listener);
  server.keepAliveTimeout = IDLE_CONNECTION_MS;
  limitConnections(server);

  await new Promise<void>((resolve, reject) => {
    server.once('error', (error) =>
      reject(new UserError(`cannot serve ${purpose}: ${error.message}`)),
    );
    server.listen(address, resolve);
  });
  return {
    useCertificate: (pair) => secure?.setSecureContext(Object.assign(context, pair)),
    trustClients: (ca) => secure?.setSecureContext(Object.assign(context, { ca })),
    drain: () => (isDraining = true),
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        setTimeout(() => {
          server.closeAllConnections();
          resolve();
        }, CLOSE_GRACE_MS).unref();
      }),
  };
}
