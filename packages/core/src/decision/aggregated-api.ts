import type { Kind } from '../objects/kind.js';
import type { ObjectName } from '../objects/object.js';
import type { View } from './view.js';

export interface AggregatedRequest extends ObjectName {
  readonly query: URLSearchParams;
}

interface Subresource {
  /** The kind whose plural and scope it is served under. */
  readonly of: Kind;
  readonly name: string;
  /** The `kind` of its answers. */
  readonly kind: string;
  /**
   * Reads watched kinds, on whichever replica is asked. It gives the answer's fields, a string for a
   * bad request, or undefined if there is no such object.
   */
  get(request: AggregatedRequest, view: View): object | string | undefined;
}

/** A read-only API that the API server passes on to the operator, once it has authorised the caller. */
export interface AggregatedApi {
  readonly group: string;
  readonly version: string;
  readonly subresources: readonly Subresource[];
}
