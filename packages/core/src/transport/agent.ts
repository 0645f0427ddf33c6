import { X509Certificate } from 'node:crypto';
import http from 'node:http';
import https from 'node:https';
import { isIP } from 'node:net';
import tls from 'node:tls';
import type { Kubeconfig } from './kubeconfig.js';
import { hostOf, proxyFor } from './proxy.js';

export type Certificates = Pick<tls.SecureContextOptions, 'cert' | 'key'> & {
  readonly ca?: Buffer;
};

/** Shorter than the API server's 90 s, so that it never closes a connection just as we reuse it. */
const IDLE_CONNECTION_MS = 60_000;

export function dropIdleConnections(agent: http.Agent): void {
  for (const socket of Object.values(agent.freeSockets).flat()) socket?.destroy();
}

/**
 * Trusts the system's authorities as kubectl does, where Node can read them. Node 20 has only its
 * own list.
 */
function defaultAuthorities(): string[] | undefined {
  const { getCACertificates } = tls as { getCACertificates?: (type: string) => string[] };
  return getCACertificates && [...getCACertificates('default'), ...getCACertificates('system')];
}

/**
 * Rejects a malformed authority, which Node would silently skip and then blame the server's
 * certificate.
 */
export function checkAuthority(ca: Buffer, field: string): void {
  try {
    new X509Certificate(ca);
  } catch {
    throw new Error(`${field} holds no certificate`);
  }
}

/** Loads the proxy libraries on first use, since few clusters are behind a proxy. */
async function proxyAgent(
  proxy: URL,
  server: URL,
  trust: tls.ConnectionOptions,
): Promise<http.Agent> {
  if (proxy.protocol.startsWith('socks')) {
    const { SocksProxyAgent } = await import('socks-proxy-agent');
    // With `socks5h`, the proxy resolves the server's name, as it does for kubectl.
    return new SocksProxyAgent(proxy.href.replace(/^socks5:/, 'socks5h:'), { keepAlive: true });
  }
  const options = { ...trust, keepAlive: true };
  if (server.protocol === 'http:') {
    const { HttpProxyAgent } = await import('http-proxy-agent');
    return new HttpProxyAgent(proxy, options);
  }
  const { HttpsProxyAgent } = await import('https-proxy-agent');
  const agent = new HttpsProxyAgent(proxy, { ...options, timeout: IDLE_CONNECTION_MS });
  // Report the proxy's refusal as such. The library would pass it off as the API server's reply.
  agent.on(
    'proxyConnect',
    ({ statusCode }: { statusCode: number }, request: http.ClientRequest) => {
      if (statusCode !== 200)
        request.destroy(new Error(`the proxy at ${proxy.host} answers ${statusCode}`));
    },
  );
  return agent;
}

/** A pool of connections to a cluster, through its proxy if it has one. */
export async function agentFor(
  cluster: Kubeconfig['cluster'],
  { ca, cert, key }: Certificates,
): Promise<http.Agent> {
  if (ca) checkAuthority(ca, "the cluster's certificate-authority");
  const server = new URL(cluster.server);
  // Trust an intermediate certificate too, as Go does. By default OpenSSL trusts only a root.
  const authorities = { ca: ca ?? defaultAuthorities(), allowPartialTrustChain: true };
  const verification = cluster['insecure-skip-tls-verify'] ? { rejectUnauthorized: false } : {};
  const proxy = proxyFor(server, cluster['proxy-url'], process.env);
  const agent = proxy
    ? await proxyAgent(proxy, server, { ...authorities, ...verification })
    : new (server.protocol === 'https:' ? https : http).Agent({ keepAlive: true });

  const name = cluster['tls-server-name'] || hostOf(server);
  Object.assign((agent as unknown as { options: object }).options, {
    timeout: IDLE_CONNECTION_MS,
    // Build the context once. Given PEM text, Node would parse it for each connection and serialise
    // it for each request.
    secureContext: tls.createSecureContext({ ...authorities, cert, key }),
    ...verification,
    servername: isIP(name) ? '' : name,
    // Name the host ourselves, since through a proxy Node would check an IP address's certificate
    // against `localhost`.
    checkServerIdentity: (_host, certificate) => tls.checkServerIdentity(name, certificate),
  } satisfies https.AgentOptions);
  return agent;
}
