import type { IncomingMessage } from 'node:http';
import { json } from 'node:stream/consumers';
import type { Caches } from '../cache/caches.js';
import type { AdmissionRule } from '../decision/admission.js';
import { NOT_FOUND, type Handler } from '../http/server.js';
import { messageOf } from '../input/user-error.js';
import { isJsonObject } from '../objects/merge-patch.js';
import type { Environment } from '../runtime/environment.js';
import { Fetcher } from '../runtime/fetcher.js';
import type { Metrics } from '../telemetry/metrics.js';
import { withDeadline } from '../time/deadline.js';
import { admissionView } from './admission-view.js';
import { review, type ReviewRequest } from './review.js';
import { routesOf } from './routes.js';

/** An object and its predecessor, at the API server's 3 MiB each, with room to spare. */
const MOST_BYTES = 8 * 1024 * 1024;
/** Inside the API server's 10 s, so that the user hears our words for what was slow. */
const TIMEOUT_MS = 9000;

async function* bounded(request: IncomingMessage): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of request.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MOST_BYTES) throw new Error(`the request is larger than ${MOST_BYTES} bytes`);
    yield chunk;
  }
}

async function readReview(request: IncomingMessage): Promise<ReviewRequest> {
  const body = await json(bounded(request));
  const asked = isJsonObject(body) && body['request'];
  if (!isJsonObject(asked) || !isJsonObject(asked['object']))
    throw new Error('expected an AdmissionReview of an object');
  return asked as unknown as ReviewRequest;
}

/** A rule that throws is a 500, not a refusal, so that the webhook's failure policy applies. */
export function webhookHandler(
  rules: readonly AdmissionRule[],
  caches: Caches,
  metrics: Metrics,
  shared: Environment,
): Handler {
  const routes = new Map(routesOf(rules).map(({ path, rule }) => [path, rule]));
  // Its reads must not queue behind the very writes that are waiting for its answer.
  const environment = { ...shared, client: shared.client.with({ rateLimit: undefined }) };
  const { clock, logger } = environment;

  return async (path, request) => {
    const rule = routes.get(path);
    if (!rule) return NOT_FOUND;
    const startedAt = clock.monotonic();
    const asked = await readReview(request).catch(messageOf);
    if (typeof asked === 'string') return { code: 400, body: asked };

    const fetcher = new Fetcher(environment, caches);
    const view = admissionView(environment, caches, fetcher);
    const verdict = await withDeadline(clock, TIMEOUT_MS, undefined, (signal) =>
      fetcher.run(() => review(rule, asked, view), signal),
    ).catch((error: unknown) => {
      logger.error(`${rule.name} failed: ${messageOf(error)}`, {
        stack: (Object(error) as Error).stack,
      });
      throw error;
    });
    metrics.admissionSeconds.observe(
      { webhook: rule.name, allowed: String(verdict.allowed) },
      (clock.monotonic() - startedAt) / 1000,
    );
    const reply = {
      apiVersion: 'admission.k8s.io/v1',
      kind: 'AdmissionReview',
      response: { uid: asked.uid, ...verdict },
    };
    return { code: 200, body: JSON.stringify(reply), contentType: 'application/json' };
  };
}
