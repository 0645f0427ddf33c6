import type { Conversion } from '../decision/admission.js';
import { apiVersionOf } from '../objects/kind.js';
import type { JsonObject } from '../objects/merge-patch.js';

export const CONVERSION_PATH = '/convert';

export interface ConversionRequest {
  readonly uid: string;
  readonly desiredAPIVersion: string;
  readonly objects: JsonObject[];
}

function convertOne(
  conversions: readonly Conversion[],
  object: JsonObject,
  to: string,
): string | undefined {
  const { apiVersion: from, kind: name } = object;
  if (from === to) return undefined;
  for (const conversion of conversions.filter(({ kind }) => kind.kind === name)) {
    const { kind, earlierVersion: version } = conversion;
    const stored = apiVersionOf(kind);
    const earlier = apiVersionOf({ ...kind, version });
    if (from === earlier && to === stored) conversion.upgrade(object);
    else if (from === stored && to === earlier) conversion.downgrade(object);
    else continue;
    Object.assign(object, { apiVersion: to });
    return undefined;
  }
  return `cannot convert a ${JSON.stringify(name)} of ${JSON.stringify(from)} to ${to}`;
}

/** The `response` of a ConversionReview. */
export function convert(
  conversions: readonly Conversion[],
  { uid, desiredAPIVersion, objects }: ConversionRequest,
): object {
  const message = objects
    .map((object) => convertOne(conversions, object, desiredAPIVersion))
    .find(Boolean);
  return message
    ? { uid, result: { status: 'Failure', message } }
    : { uid, result: { status: 'Success' }, convertedObjects: objects };
}
