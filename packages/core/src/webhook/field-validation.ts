// Applies a request's `fieldValidation` to the parts of an object that its CRD does not check.
import { messageOf } from '../input/user-error.js';
import type { EmbeddedType, Kind } from '../objects/kind.js';
import type { ClusterSchemas } from './cluster-schemas.js';
import type { ReviewRequest, Verdict } from './review.js';
import { newUnknownFields, valuesOf } from './unknown-fields.js';

const MAX_FIELDS_NAMED = 20;

interface FieldVerdict {
  readonly refusal?: Verdict;
  readonly warnings?: readonly string[];
}

async function unknownFieldsIn(
  { object, oldObject }: ReviewRequest,
  type: EmbeddedType,
  schemas: ClusterSchemas,
): Promise<string[]> {
  if (valuesOf(object, type).length === 0) return [];
  const old = oldObject ?? undefined;
  const known = await schemas.known(type).catch(() => undefined);
  if (known && newUnknownFields(object, old, type, known).length === 0) return [];
  return newUnknownFields(object, old, type, await schemas.current(type));
}

/**
 * Refuses unknown fields in the API server's own words, which clients look for. With no schema it
 * only warns.
 */
export async function validateFields(
  { embedded = [] }: Kind,
  request: ReviewRequest,
  schemas: ClusterSchemas,
): Promise<FieldVerdict> {
  const mode = request.options?.fieldValidation;
  if (mode === 'Ignore') return {};
  const warnings = new Set<string>();
  const found = await Promise.all(
    embedded.map((type) =>
      unknownFieldsIn(request, type, schemas).catch((error: unknown) => {
        // Warn only under `Strict`, since an operator turns every warning into an Event.
        if (mode === 'Strict')
          warnings.add(
            `misspelt fields were not looked for, as the cluster's schema for ${type.apiVersion} cannot be read: ${messageOf(error)}`,
          );
        return [];
      }),
    ),
  );
  const faults = found
    .flat()
    .slice(0, MAX_FIELDS_NAMED)
    .map((path) => `unknown field ${JSON.stringify(path)}`);
  if (mode === 'Strict' && faults.length > 0) {
    const message = `strict decoding error: ${faults.join(', ')}`;
    return { refusal: { allowed: false, status: { code: 400, reason: 'BadRequest', message } } };
  }
  return { warnings: [...faults, ...warnings] };
}
