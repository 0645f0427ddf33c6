import { once } from 'node:events';
import { readFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { isIPv6, type AddressInfo } from 'node:net';
import { join } from 'node:path';
import { UserError } from '@headway-k8s/core/runtime';
import { getRequestListener } from '@hono/node-server';
import { serveStatic } from '@hono/node-server/serve-static';
import { Hono } from 'hono';
import { secureHeaders } from 'hono/secure-headers';
import { personalAccess, sharedAccess } from './access.js';
import { apiFor, type ApiOptions } from './api.js';

export interface UiOptions extends ApiOptions {
  /** The built page. */
  readonly pageFolder: string;
  readonly port?: number;
  readonly address?: string;
  /** Set behind a login proxy, which puts each user's token in this header. */
  readonly tokenHeader?: string;
}

const LOOPBACK = '127.0.0.1';
const SELF = ["'self'"];
const NONE = ["'none'"];

const HEADERS = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: NONE,
    scriptSrc: SELF,
    styleSrc: SELF,
    imgSrc: SELF,
    connectSrc: SELF,
    baseUri: NONE,
    formAction: NONE,
    frameAncestors: NONE,
    // The browser itself then refuses to make markup of any string.
    requireTrustedTypesFor: ["'script'"],
  },
  xFrameOptions: 'DENY',
  // That is for whoever ends TLS to decide.
  strictTransportSecurity: false,
});

/** Serves the page until the signal is aborted. Gives the link to open. */
export async function serveUi(options: UiOptions, signal: AbortSignal): Promise<string> {
  const { pageFolder, tokenHeader, port = 0, address = LOOPBACK } = options;
  if (options.address && !tokenHeader)
    throw new UserError(
      '--address needs --token-header, as your own rights are served only on loopback.',
    );
  if (tokenHeader && URL.canParse(options.prometheus ?? ''))
    throw new UserError(
      'with --token-header, --prometheus must be a Service, which each user then reads with their own rights.',
    );
  const page = await readFile(join(pageFolder, 'index.html'), 'utf8');
  const access = await (tokenHeader ? sharedAccess(options, tokenHeader) : personalAccess(options));

  const app = new Hono()
    .use(HEADERS)
    .use(async (context, next) => {
      await next();
      // An asset's name has a hash of its content.
      const isAsset = context.req.path.startsWith('/assets/') && context.res.ok;
      context.header(
        'Cache-Control',
        isAsset ? 'private, max-age=31536000, immutable' : 'no-store',
      );
    })
    .route('/api', apiFor(access, options))
    .get('/assets/*', serveStatic({ root: pageFolder }), (context) => context.notFound())
    .get('*', (context) => context.html(page));

  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  const server = createServer((request, response) => void listener(request, response));
  signal.addEventListener('abort', () => {
    server.close().closeAllConnections();
    access.close();
  });
  await once(server.listen(port, address), 'listening', { signal });
  const host = isIPv6(address) ? `[${address}]` : address;
  return `http://${host}:${(server.address() as AddressInfo).port}/${access.fragment}`;
}
