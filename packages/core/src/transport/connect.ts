import { messageOf, UserError } from '../input/user-error.js';
import { systemClock } from '../time/clock.js';
import { ApiClient } from './api-client.js';
import { hasCode } from './api-error.js';
import { Credentials } from './credentials.js';
import { HttpTransport } from './http-transport.js';
import { loadKubeconfig, type KubeconfigChoice } from './kubeconfig.js';
import type { Transport } from './transport.js';

interface ConnectOptions extends KubeconfigChoice {
  /** The API server also uses it as the field manager of this client's writes. */
  readonly userAgent?: string;
  /** Takes only the cluster from the kubeconfig, so that each request must bring its own token. */
  readonly anonymous?: boolean;
}

/**
 * Makes a client and obtains its credentials, so that a slow login counts against no request's
 * timeout. It sends nothing. `intercept` wraps its transport.
 */
export async function clientFor(
  options: ConnectOptions = {},
  intercept = (transport: Transport): Transport => transport,
): Promise<ApiClient> {
  const load = async (choice: KubeconfigChoice) => ({
    ...(await loadKubeconfig(choice)),
    ...(options.anonymous && { user: {}, userEntry: undefined }),
  });
  const config = await load(options);
  const { context, cluster, namespace } = config;
  // Reload the same context, since the user may switch to another cluster while we run.
  const reload = async () => (context ? load({ ...options, context }) : config);
  const credentials = new Credentials(config, reload, systemClock);
  await credentials.get().catch((error: unknown) => {
    throw new UserError(messageOf(error));
  });
  const transport = new HttpTransport(cluster.server, credentials, {
    'User-Agent': options.userAgent ?? 'headway',
    ...(cluster['disable-compression'] ? { 'Accept-Encoding': 'identity' } : {}),
  });
  return new ApiClient(intercept(transport), namespace);
}

const FIRST_ANSWER_MS = 10_000;

/**
 * Makes a client, and checks that the server accepts its credentials. Throws a `UserError` if not.
 *
 * @example
 * const client = await connect({ context: 'staging' });
 */
export async function connect(options: ConnectOptions = {}): Promise<ApiClient> {
  const client = await clientFor(options);
  try {
    await client.with({ timeoutMs: FIRST_ANSWER_MS }).request('/api');
    return client;
  } catch (error) {
    client.close();
    const hint = hasCode(error, 401, 403)
      ? "the API server rejects the kubeconfig's credentials: "
      : '';
    throw new UserError(hint + messageOf(error));
  }
}
