import type { IncomingMessage } from 'node:http';
import type { Caches } from '../cache/caches.js';
import type { OperatorParts } from '../decision/operator.js';
import { budgeted, readJsonText } from '../http/budgeted.js';
import { RequestBudget, type Reservation } from '../http/request-budget.js';
import { NOT_FOUND, type Handler } from '../http/server.js';
import { messageOf } from '../input/user-error.js';
import { parseJson, stringifyJson } from '../objects/json.js';
import { isJsonObject } from '../objects/merge-patch.js';
import { Fetcher } from '../runtime/fetcher.js';
import type { Metrics } from '../telemetry/metrics.js';
import { withDeadline } from '../time/deadline.js';
import type { Environment } from '../transport/environment.js';
import { admissionView } from './admission-view.js';
import { ClusterSchemas } from './cluster-schemas.js';
import { CONVERSION_PATH, convert, type ConversionRequest } from './convert.js';
import { validateFields } from './field-validation.js';
import { review, type ReviewRequest } from './review.js';
import { isAdmissionPath, routesOf } from './routes.js';

/**
 * Fits an object and its old version, at the API server's 3 MiB each. That also fits a conversion,
 * since the API server converts a list's items one by one.
 */
const MAX_BODY_BYTES = 8 * 1024 * 1024;
const MAX_BYTES_IN_FLIGHT = 64 * 1024 * 1024;
/** About the most heap that a byte of JSON takes once parsed. */
const PARSED_BYTES_PER_BYTE = 8;
/** Less than the API server's 10 s, so that the user gets our message about what was slow. */
const TIMEOUT_MS = 9000;

async function readReview(
  request: IncomingMessage,
  reservation: Reservation,
): Promise<ReviewRequest> {
  const text = await readJsonText(request, MAX_BODY_BYTES, reservation);
  // Reserve the parsed size, since the review stays in memory while its rule waits for the API
  // server.
  reservation.hold(text.length * PARSED_BYTES_PER_BYTE);
  reservation.signal.throwIfAborted();
  const body = parseJson(text);
  const asked = isJsonObject(body) && body['request'];
  if (!isJsonObject(asked) || !isJsonObject(asked['object']))
    throw new Error('expected an AdmissionReview of an object');
  return asked as unknown as ReviewRequest;
}

async function readConversion(
  request: IncomingMessage,
  reservation: Reservation,
): Promise<ConversionRequest> {
  const body = parseJson(await readJsonText(request, MAX_BODY_BYTES, reservation));
  const asked = isJsonObject(body) && body['request'];
  const objects = isJsonObject(asked) && asked['objects'];
  if (!Array.isArray(objects) || !objects.every(isJsonObject))
    throw new Error('expected a ConversionReview of objects');
  return asked as ConversionRequest;
}

function answer(apiVersion: string, kind: string, response: object) {
  const body = stringifyJson({ apiVersion, kind, response });
  return { code: 200, body, contentType: 'application/json' };
}

/**
 * Serves admission and conversion. A rule that throws gives a 500, not a refusal, so that the
 * failure policy applies.
 */
export function webhookHandler(
  { admission, conversions }: Required<OperatorParts>,
  caches: Caches,
  metrics: Metrics,
  shared: Environment,
): Handler {
  const routes = new Map(routesOf(admission).map(({ path, rule }) => [path, rule]));
  // Use a separate client, so that a rule's reads do not queue behind the writes that await its
  // answer.
  const environment = { ...shared, client: shared.client.with({ rateLimit: undefined }) };
  const { clock, logger } = environment;
  const schemas = new ClusterSchemas(environment);

  return budgeted(
    new RequestBudget(MAX_BYTES_IN_FLIGHT, clock),
    async (path, request, reservation) => {
      if (path === CONVERSION_PATH && conversions.length > 0) {
        const asked = await readConversion(request, reservation).catch(messageOf);
        if (typeof asked === 'string') return { code: 400, body: asked };
        return answer('apiextensions.k8s.io/v1', 'ConversionReview', convert(conversions, asked));
      }
      const rule = routes.get(path);
      if (!rule && !isAdmissionPath(path)) return NOT_FOUND;
      const startedAt = clock.monotonic();
      const asked = await readReview(request, reservation).catch(messageOf);
      if (typeof asked === 'string') return { code: 400, body: asked };

      if (!rule) {
        // During an upgrade, a replica may be asked about the other version's rule. Allow it, as
        // this version would.
        const warning = `this version of the operator has no rule at ${path}`;
        logger.warn(warning);
        const response = { uid: asked.uid, allowed: true, warnings: [warning] };
        return answer('admission.k8s.io/v1', 'AdmissionReview', response);
      }

      const fetcher = new Fetcher(environment, caches);
      const view = admissionView(environment, caches, fetcher);
      const verdict = await withDeadline(clock, TIMEOUT_MS, reservation.signal, async (signal) => {
        // Check for unknown fields first, since a misspelt field is often why another is missing.
        const { refusal, warnings } =
          'validate' in rule ? await validateFields(rule.kind, asked, schemas) : {};
        return {
          ...(refusal ?? (await fetcher.run(() => review(rule, asked, view), signal))),
          warnings,
        };
      }).catch((error: unknown) => {
        logger.error(`${rule.name} failed: ${messageOf(error)}`, {
          stack: (Object(error) as Error).stack,
        });
        throw error;
      });
      metrics.admissionSeconds.observe(
        { webhook: rule.name, allowed: String(verdict.allowed) },
        (clock.monotonic() - startedAt) / 1000,
      );
      return answer('admission.k8s.io/v1', 'AdmissionReview', { uid: asked.uid, ...verdict });
    },
  );
}
