import http from 'node:http';
import https from 'node:https';
import type { SecureContextOptions } from 'node:tls';
import { messageOf, UserError } from '../input/user-error.js';
import type { Address } from '../operator/settings.js';
import type { KeyPair } from '../webhook/x509.js';

export interface Reply {
  readonly code: number;
  readonly body: string;
  readonly contentType?: string;
}

export type Handler = (path: string, request: http.IncomingMessage) => Reply | Promise<Reply>;

export interface Server {
  /** For connections from now on. An HTTPS server fails every handshake until it has one. */
  useCertificate(pair: KeyPair): void;
  /** Goes on serving, but ends each connection with its reply, so that callers move elsewhere. */
  drain(): void;
  /** Lets the requests under way finish. */
  close(): Promise<void>;
}

export const NOT_FOUND: Reply = { code: 404, body: 'not found\n' };

/** Above the API server's 90 s, so that we never close a connection as it picks it up. */
const IDLE_CONNECTION_MS = 120_000;
const CLOSE_GRACE_MS = 5000;

/** Serves HTTPS if `tls` is given. `purpose` names the server if its address is taken. */
export async function serve(
  purpose: string,
  address: Address,
  tls: SecureContextOptions | undefined,
  handle: Handler,
): Promise<Server> {
  let isDraining = false;
  const answer = async (request: http.IncomingMessage): Promise<Reply> => {
    try {
      return await handle(request.url?.split('?')[0] ?? '', request);
    } catch (error) {
      return { code: 500, body: messageOf(error) };
    }
  };
  const listener: http.RequestListener = (request, response) =>
    void answer(request).then(({ code, body, contentType = 'text/plain; charset=utf-8' }) => {
      response
        .writeHead(code, {
          'Content-Type': contentType,
          ...(isDraining || !server.listening ? { Connection: 'close' } : {}),
        })
        .end(body);
    });
  const secure = tls && https.createServer(tls, listener);
  const server = secure ?? http.createServer(listener);
  server.keepAliveTimeout = IDLE_CONNECTION_MS;

  await new Promise<void>((resolve, reject) => {
    server.once('error', (error) =>
      reject(new UserError(`cannot serve ${purpose}: ${error.message}`)),
    );
    server.listen(address, resolve);
  });
  return {
    useCertificate: (pair) => secure?.setSecureContext({ ...tls, ...pair }),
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
