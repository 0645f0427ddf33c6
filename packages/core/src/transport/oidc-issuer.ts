// Finds an OpenID Connect issuer's token endpoint, and asks it for new tokens.
import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { bounded } from '../input/streams.js';
import { messageOf } from '../input/user-error.js';
import { agentFor, checkAuthority } from './agent.js';
import { pemOf } from './identity.js';
import type { OidcConfig, OidcTokens } from './kubeconfig-file.js';

interface Route {
  readonly ca?: Buffer;
  readonly signal: AbortSignal;
}

interface Reply {
  readonly url: URL;
  readonly status: number;
  readonly location?: string;
  readonly fields: Readonly<Partial<Record<string, string>>>;
}

const MAX_BYTES = 2 ** 20;
const MAX_REDIRECTS = 10;
/** The error codes of RFC 6749. Nothing else in a reply is shown, since it may repeat a token. */
const ERROR_CODE =
  /^(invalid_(request|client|grant|scope)|unauthorized_client|unsupported_grant_type)$/;

function urlOf(name: string, given = '', base?: URL): URL {
  const url = URL.parse(given, base?.href);
  if (!url || !/^https?:$/.test(url.protocol))
    throw new Error(`${name} is not an http or https URL`);
  return url;
}

const placeOf = (url: URL): string => url.origin + url.pathname;

function textFieldsIn(body: string): Reply['fields'] {
  try {
    const entries = Object.entries(JSON.parse(body) as Record<string, string>);
    return Object.fromEntries(entries.filter(([, value]) => value && typeof value === 'string'));
  } catch {
    return {};
  }
}

async function send(
  { ca, signal }: Route,
  url: URL,
  form?: Record<string, string>,
  auth?: string,
): Promise<Reply> {
  const agent = await agentFor({ server: url.origin }, { ca });
  const { request } = url.protocol === 'https:' ? https : http;
  const headers = {
    Accept: 'application/json',
    'User-Agent': 'headway',
    ...(form && { 'Content-Type': 'application/x-www-form-urlencoded' }),
  };
  try {
    const response = await new Promise<http.IncomingMessage>((resolve, reject) => {
      request(url, { method: form ? 'POST' : 'GET', agent, auth, headers, signal }, resolve)
        .on('error', reject)
        .end(form && new URLSearchParams(form).toString());
    });
    const fields = textFieldsIn(await text(bounded<Buffer>(response, MAX_BYTES, 'the reply')));
    return { url, status: response.statusCode ?? 0, location: response.headers.location, fields };
  } catch (error) {
    throw new Error(`cannot reach ${placeOf(url)}: ${messageOf(error)}`, { cause: error });
  } finally {
    agent.destroy();
  }
}

const isAccepted = ({ status, fields }: Reply): boolean => status < 300 && !fields['error'];

function fieldsOf(reply: Reply): Reply['fields'] {
  if (isAccepted(reply)) return reply.fields;
  const { error = '' } = reply.fields;
  const code = ERROR_CODE.test(error) ? ` (${error})` : '';
  const advice = error === 'invalid_grant' ? '; log in again' : '';
  throw new Error(`${placeOf(reply.url)} answers ${reply.status}${code}${advice}`);
}

async function tokenEndpoint(route: Route, issuer = ''): Promise<URL> {
  const discovery = `${issuer.replace(/\/$/, '')}/.well-known/openid-configuration`;
  let reply = await send(route, urlOf('idp-issuer-url', discovery));
  for (let hops = 0; reply.status >= 300 && reply.location && hops < MAX_REDIRECTS; hops++)
    reply = await send(route, urlOf("the issuer's redirect", reply.location, reply.url));
  return urlOf("the issuer's token_endpoint", fieldsOf(reply)['token_endpoint']);
}

const formEncoded = (value: string): string =>
  new URLSearchParams({ '': value }).toString().slice(1);

/** Makes the refresh-token grant, and returns only the tokens that the issuer sent. */
export async function refresh(config: OidcConfig, signal: AbortSignal): Promise<OidcTokens> {
  const { 'client-id': id, 'client-secret': secret = '', 'refresh-token': spent } = config;
  if (!spent) throw new Error('its auth-provider has no refresh-token; log in again');
  if (!id) throw new Error('its auth-provider has no client-id');
  const ca = await pemOf(
    config['idp-certificate-authority-data'],
    config['idp-certificate-authority'],
  );
  if (ca) checkAuthority(ca, 'idp-certificate-authority');
  const route = { ca, signal };
  const endpoint = await tokenEndpoint(route, config['idp-issuer-url']);

  // Issuers differ on where they expect the client's credentials. As client-go does, try a header
  // and then the form.
  const grant = { grant_type: 'refresh_token', refresh_token: spent };
  let reply = await send(route, endpoint, grant, [id, secret].map(formEncoded).join(':'));
  if (!isAccepted(reply)) {
    const client = { client_id: id, ...(secret && { client_secret: secret }) };
    reply = await send(route, endpoint, { ...grant, ...client });
  }
  const { id_token: idToken, refresh_token: refreshToken } = fieldsOf(reply);
  return {
    ...(idToken && { 'id-token': idToken }),
    ...(refreshToken && { 'refresh-token': refreshToken }),
  };
}
