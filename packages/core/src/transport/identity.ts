// The credentials and impersonation headers of a kubeconfig's user.
import { readFile } from 'node:fs/promises';
import type { ExecStatus } from './exec-plugin.js';
import type { OidcConfig, User } from './kubeconfig-file.js';

export type Headers = Readonly<Record<string, string | string[]>>;

interface Identity {
  readonly authorization?: string;
  /** When `authorization` is due for renewal, in milliseconds since the epoch. */
  readonly renewAt?: number;
  readonly cert?: Buffer | string;
  readonly key?: Buffer | string;
}

/** A field such as `client-key-data`, or else the file that `client-key` names. */
export async function pemOf(data?: string, path?: string): Promise<Buffer | undefined> {
  if (data) return Buffer.from(data, 'base64');
  return path ? readFile(path) : undefined;
}

interface Token {
  readonly token?: string;
  readonly renewAt?: number;
}

type AskOidc = (config: OidcConfig) => Promise<Token>;

async function tokenOf(
  { token, tokenFile, 'auth-provider': provider }: User,
  askOidc: AskOidc,
): Promise<Token> {
  if (tokenFile) return { token: await readFile(tokenFile, 'utf8') };
  if (token || !provider) return { token };
  if (provider.name === 'oidc') return askOidc(provider.config ?? {});
  throw new Error(
    `the auth-provider "${provider.name ?? ''}" is not supported; use an exec plugin`,
  );
}

// Trims the token, since a token file usually ends in a newline.
const bearer = (token?: string): string | undefined => token && `Bearer ${token.trim()}`;

/** As with kubectl, `askPlugin` is called only for a user that has no other credential. */
export async function identityOf(
  user: User,
  askPlugin: () => Promise<ExecStatus> | undefined,
  askOidc: AskOidc,
): Promise<Identity> {
  const { username, password = '' } = user;
  const basic = username && `Basic ${Buffer.from(`${username}:${password}`).toString('base64')}`;
  const { token: own, renewAt } = await tokenOf(user, askOidc);
  const authorization = bearer(own) || basic;
  const cert = await pemOf(user['client-certificate-data'], user['client-certificate']);
  const key = await pemOf(user['client-key-data'], user['client-key']);
  if (authorization || cert) return { authorization, renewAt, cert, key };
  const { token, clientCertificateData, clientKeyData } = (await askPlugin()) ?? {};
  return { authorization: bearer(token), cert: clientCertificateData, key: clientKeyData };
}

/**
 * Encodes a header as UTF-8, which the API server expects. Node writes each character as one byte.
 */
const asBytes = (text: string): string => Buffer.from(text).toString('latin1');

function escapeHeaderName(name: string): string {
  const escape = (byte: string) => `%${Buffer.from(byte, 'latin1').toString('hex').toUpperCase()}`;
  return asBytes(name).replace(/[^\w!#$&'*+.^`|~-]/g, escape);
}

export function impersonationHeaders(user: User): Headers {
  const given: [string, (string | undefined)[]][] = [
    ['Impersonate-User', [user.as]],
    ['Impersonate-Uid', [user['as-uid']]],
    ['Impersonate-Group', user['as-groups'] ?? []],
  ];
  for (const [name, values] of Object.entries(user['as-user-extra'] ?? {}))
    given.push([`Impersonate-Extra-${escapeHeaderName(name)}`, values]);
  const headers = given
    .map(
      ([name, values]) =>
        [name, values.flatMap((value) => (value ? [asBytes(value)] : []))] as const,
    )
    .filter(([, values]) => values.length > 0);
  if (headers.length > 0 && !user.as)
    throw new Error('as-groups, as-uid and as-user-extra need a user to impersonate, in "as"');
  return Object.fromEntries(headers);
}
