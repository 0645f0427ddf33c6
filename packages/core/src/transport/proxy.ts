// Which proxy leads to a server, by the rules of Go's `net/http`, which kubectl follows.
import { BlockList, isIP } from 'node:net';

const PROTOCOLS = ['http:', 'https:', 'socks5:', 'socks5h:'];
const LOOPBACK = ['127.0.0.0/8', '::1'];

/** A URL's host as a name or a bare address. */
export const hostOf = ({ hostname }: URL): string => hostname.replace(/^\[|\]$/g, '');

function isInRange(host: string, range: string): boolean {
  const family = isIP(host);
  const [maxPrefix, type] = family === 4 ? ([32, 'ipv4'] as const) : ([128, 'ipv6'] as const);
  const [address = '', prefix = String(maxPrefix)] = range.split('/');
  if (isIP(address) !== family || !/^\d+$/.test(prefix) || Number(prefix) > maxPrefix) return false;
  const list = new BlockList();
  list.addSubnet(address, Number(prefix), type);
  return list.check(host, type);
}

/** An entry of `NO_PROXY` is `*`, a range, or an address or a domain that may have a port. */
function matches(entry: string, server: URL): boolean {
  if (entry === '*') return true;
  const [, bracketed, bare, port] = /^(?:\[(.+)\]|([^:]+)):(\d+)$/.exec(entry) ?? [];
  const pattern = bracketed ?? bare ?? entry;
  if (port && port !== (server.port || (server.protocol === 'https:' ? '443' : '80'))) return false;
  const host = hostOf(server);
  if (isIP(host)) return isInRange(host, pattern);
  // `.example.com` and `*.example.com` leave out `example.com` itself.
  return host === pattern || host.endsWith(pattern.replace(/^(\*?\.)?/, '.'));
}

function parseProxy(text: string, source: string): URL {
  const url = URL.parse(text.includes('://') ? text : `http://${text}`);
  // The text is not quoted, as it may hold a password.
  if (!url || !PROTOCOLS.includes(url.protocol))
    throw new Error(`${source} must be an http, https or socks5 URL`);
  return url;
}

export function proxyFor(
  server: URL,
  proxyUrl: string | undefined,
  env: NodeJS.ProcessEnv,
): URL | undefined {
  if (proxyUrl) return parseProxy(proxyUrl, 'proxy-url');
  const read = (name: string): string => env[name] || env[name.toLowerCase()] || '';
  const variable = server.protocol === 'https:' ? 'HTTPS_PROXY' : 'HTTP_PROXY';
  if (!read(variable) || server.hostname === 'localhost') return undefined;
  const entries = read('NO_PROXY')
    .toLowerCase()
    .split(',')
    .map((entry) => entry.trim());
  const isDirect = [...LOOPBACK, ...entries].some((entry) => entry && matches(entry, server));
  return isDirect ? undefined : parseProxy(read(variable), variable);
}
