import { NOT_FOUND, type Handler, type Reply } from '../http/server.js';
import type { Metrics } from '../telemetry/metrics.js';
import type { ApiClient } from '../transport/api-client.js';
import { ACCESS_REVIEW, TOKEN_REVIEW } from '../transport/reviews.js';

const PATH = '/metrics';

async function refusalOf(
  client: ApiClient,
  authorization: string | undefined,
): Promise<Reply | undefined> {
  const [, token] = /^Bearer (\S+)$/i.exec(authorization ?? '') ?? [];
  const identity =
    token && (await client.create(TOKEN_REVIEW, { metadata: {}, spec: { token } })).status;
  if (!identity || !identity.authenticated)
    return { code: 401, body: 'a valid bearer token is required\n' };

  const { username: user, uid, groups, extra } = identity.user ?? {};
  const spec = { user, uid, groups, extra, nonResourceAttributes: { path: PATH, verb: 'get' } };
  const { status } = await client.create(ACCESS_REVIEW, { metadata: {}, spec });
  return status?.allowed
    ? undefined
    : { code: 403, body: `${user ?? 'this user'} may not get ${PATH}\n` };
}

/**
 * With a client, the API server is asked who each caller is, and whether they may get `/metrics`.
 */
export function metricsHandler({ registry }: Metrics, reviewer: ApiClient | undefined): Handler {
  return async (path, request) => {
    if (path !== PATH) return NOT_FOUND;
    const refusal = reviewer && (await refusalOf(reviewer, request.headers.authorization));
    return (
      refusal ?? { code: 200, body: await registry.metrics(), contentType: registry.contentType }
    );
  };
}
