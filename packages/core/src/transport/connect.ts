import { messageOf, UserError } from '../input/user-error.js';
import { systemClock } from '../time/clock.js';
import { ApiClient } from './api-client.js';
import { hasCode } from './api-error.js';
import { Credentials } from './credentials.js';
import { HttpTransport } from './http-transport.js';
import { loadKubeconfig, type KubeconfigChoice } from './kubeconfig.js';
import type { Transport } from './transport.js';

export interface ConnectOptions extends KubeconfigChoice {
  /** Also names the manager of the fields that this client writes. */
  readonly userAgent?: string;
}

/**
 * A client that has its credentials and has sent nothing yet, so the time that a person takes to
 * log in counts against no request. `intercept` puts something between it and the server.
 */
export async function clientFor(
  options: ConnectOptions = {},
  intercept = (transport: Transport): Transport => transport,
): Promise<ApiClient> {
  const config = await loadKubeconfig(options);
  const { context, cluster, namespace } = config;
  // The context is pinned: its user may switch to another cluster while we run.
  const reload = async () => (context ? loadKubeconfig({ ...options, context }) : config);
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

/** A client whose server has answered and accepted its credentials; otherwise a `UserError`. */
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
