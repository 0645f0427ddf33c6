// The `oidc` auth-provider: which id-token to send, and when to renew it.
import { messageOf } from '../input/user-error.js';
import type { Clock } from '../time/clock.js';
import { withDeadline } from '../time/deadline.js';
import type { OidcConfig, OidcTokens, UserEntry } from './kubeconfig-file.js';
import { refresh } from './oidc-issuer.js';
import { storedConfig, storeTokens } from './oidc-store.js';

interface IdToken {
  readonly token: string;
  /** Milliseconds since the epoch. */
  readonly renewAt: number;
}

interface Login {
  /** What the kubeconfig held when last seen. */
  stored: OidcConfig;
  /** Newer tokens that could not be written to the kubeconfig. */
  unstored?: OidcTokens;
  turn: Promise<unknown>;
}

/** client-go's allowance for clock skew. */
const EXPIRY_DELTA_MS = 10_000;
const TIMEOUT_MS = 30_000;

/** Shared by all clients in the process, since a refresh token may be good for one use only. */
const logins = new Map<string, Login>();

function parseIdToken(token: string): IdToken {
  try {
    const [, claims = '', ...rest] = token.split('.');
    const { exp = 0 } = JSON.parse(Buffer.from(claims, 'base64url').toString()) as {
      exp?: unknown;
    };
    const renewAt = Number(exp) * 1000 - EXPIRY_DELTA_MS;
    if (rest.length === 1 && !Number.isNaN(renewAt)) return { token, renewAt };
  } catch {
    // Drop the parser's error, which would quote the token.
  }
  throw new Error('it is not a valid JWT');
}

async function keep(login: Login, entry: UserEntry, tokens: OidcTokens): Promise<void> {
  const newest = { ...login.unstored, ...tokens };
  try {
    await storeTokens(entry, login.stored['refresh-token'], newest);
    login.stored = { ...login.stored, ...newest };
    login.unstored = undefined;
  } catch (error) {
    if (!login.unstored)
      process.emitWarning(
        `cannot store the renewed oidc tokens in ${entry.path}: ${messageOf(error)}. ` +
          'You may have to log in again once this program ends.',
      );
    login.unstored = newest;
  }
}

async function currentToken(login: Login, entry: UserEntry, clock: Clock): Promise<IdToken> {
  // Reread the file, since kubectl may have used the refresh token, or the user may have logged in
  // again.
  const stored = (await storedConfig(entry)) ?? login.stored;
  if (stored['refresh-token'] !== login.stored['refresh-token']) login.unstored = undefined;
  login.stored = stored;

  const config = { ...stored, ...login.unstored };
  const held = config['id-token'] && parseIdToken(config['id-token']);
  if (held && clock.now() < held.renewAt) return held;

  // Closing a client does not abort this, as the reply may hold the only good refresh token.
  const tokens = await withDeadline(clock, TIMEOUT_MS, undefined, (signal) =>
    refresh(config, signal),
  );
  if (Object.keys(tokens).length > 0) await keep(login, entry, tokens);
  if (!tokens['id-token'])
    throw new Error('the issuer sent no id_token; log in again with the scope "openid"');
  return parseIdToken(tokens['id-token']);
}

export function idTokenOf(config: OidcConfig, entry: UserEntry, clock: Clock): Promise<IdToken> {
  const key = JSON.stringify([entry.path, entry.name]);
  const login = logins.get(key) ?? { stored: config, turn: Promise.resolve() };
  logins.set(key, login);
  const token = login.turn.then(() => currentToken(login, entry, clock));
  login.turn = token.catch(() => undefined);
  return token.catch((error: unknown) => {
    throw new Error(`cannot renew the id-token of user "${entry.name}": ${messageOf(error)}`);
  });
}
