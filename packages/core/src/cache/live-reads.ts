import type { ListQuery } from '../decision/view.js';
import { kindId, type Kind } from '../objects/kind.js';
import { isLabelValue } from '../objects/names.js';
import { controllerOf, keyOf, type KubeObject, type ObjectName } from '../objects/object.js';
import type { Selection } from '../objects/selectors.js';
import type { ApiClient } from '../transport/api-client.js';

/** A read that the API server can answer as well as a cache can. */
export type Read = { readonly kind: Kind } & (
  | { readonly name: ObjectName }
  | { readonly query: ListQuery }
);

export function readId(read: Read): string {
  return `${kindId(read.kind)} ${'name' in read ? keyOf(read.name) : JSON.stringify(read.query)}`;
}

/** `within` is the selection of the cache that would otherwise have answered. */
export async function listLive<T extends KubeObject>(
  client: ApiClient,
  kind: Kind<T>,
  query: ListQuery,
  within: Selection,
  call: { readonly signal?: AbortSignal; readonly cached?: boolean },
): Promise<T[]> {
  // No object can have an invalid label value, and a selector could not express one.
  if (!Object.values(query.labels ?? {}).every(isLabelValue)) return [];
  const { items } = await client.list(kind, {
    namespace: query.namespace ?? within.namespace,
    labels: { ...within.labels, matchLabels: { ...within.labels?.matchLabels, ...query.labels } },
    fields: { ...within.fields, ...query.fields },
    ...call,
  });
  const { controller } = query;
  return controller ? items.filter((item) => controllerOf(item)?.uid === controller) : items;
}
