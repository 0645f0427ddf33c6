// Who may use the server, and with whose rights it then asks the cluster.
import { randomBytes } from 'node:crypto';
import { clientFor } from '@headway-k8s/core/internal';
import { UserError, type ApiClient } from '@headway-k8s/core/runtime';
import { connectionOn, type ClusterOptions, type Connection } from '@headway-k8s/inspect';
import type { HonoRequest } from 'hono';
import { timingSafeEqual } from 'hono/utils/buffer';
import { KEY_HEADER } from '../protocol.js';
import { ProblemError } from './problems.js';

export interface Access {
  /** What the link to the page ends in. */
  readonly fragment: string;
  /** Throws unless the request may use the server. */
  connect(request: HonoRequest): Promise<Connection>;
  close(): void;
}

/**
 * For one person, with their own kubeconfig. The key is in no cookie, since a browser sends those
 * to every port of a host, and so to other users' programs.
 */
export async function personalAccess(options: ClusterOptions): Promise<Access> {
  const client = await clientFor({ kubeconfig: options.kubeconfig, context: options.context });
  const key = randomBytes(24).toString('base64url');
  return {
    fragment: `#key=${key}`,
    async connect(request) {
      if (await timingSafeEqual(key, request.header(KEY_HEADER) ?? ''))
        return connectionOn(client, options);
      throw new ProblemError(
        'signedOut',
        'Open the whole link that headway printed when it started.',
      );
    },
    close: () => client.close(),
  };
}

const withToken = (client: ApiClient, token: string) =>
  client.through((transport) => ({
    server: transport.server,
    send: (request) =>
      transport.send({
        ...request,
        headers: { ...request.headers, Authorization: `Bearer ${token}` },
      }),
    close: () => undefined,
  }));

/** For a team, behind a login proxy. The kubeconfig's own credentials are never used. */
export async function sharedAccess(options: ClusterOptions, tokenHeader: string): Promise<Access> {
  const { kubeconfig, context, namespace } = options;
  const client = await clientFor({ kubeconfig, context, anonymous: true }, (transport) => {
    if (transport.server.startsWith('https:')) return transport;
    throw new UserError(`users' tokens are sent only over https, and not to ${transport.server}`);
  });
  return {
    fragment: '',
    connect(request) {
      // The proxy adds the token to any request that has its cookie, even one that another site made.
      if (request.header(KEY_HEADER) === undefined)
        throw new ProblemError('refused', `The request has no ${KEY_HEADER} header.`);
      const [, token] = /^(?:Bearer +)?([!-~]+)$/i.exec(request.header(tokenHeader) ?? '') ?? [];
      if (!token)
        throw new ProblemError(
          'signedOut',
          `The login proxy sent no token in ${tokenHeader}. Reload the page to sign in.`,
        );
      return connectionOn(withToken(client, token), { namespace });
    },
    close: () => client.close(),
  };
}
