import type { Caches } from '../cache/caches.js';
import type { KindCache } from '../cache/kind-cache.js';
import { isPlaceholder } from '../cache/placeholder.js';
import type { AdmissionView } from '../decision/view.js';
import type { Kind } from '../objects/kind.js';
import type { KubeObject } from '../objects/object.js';
import { nameFor, queryFor, type Fetcher } from '../runtime/fetcher.js';
import { ApiError } from '../transport/api-error.js';
import type { Environment } from '../transport/environment.js';

/**
 * The view for an admission rule. A review cannot wait for a watch, so a cache miss is read live.
 */
export function admissionView(
  { client, clock }: Environment,
  caches: Caches,
  fetcher: Fetcher,
): AdmissionView {
  const ready = <T extends KubeObject>(
    kind: Kind<T>,
    namespace: string | undefined,
  ): KindCache<T> | undefined => {
    const cache = fetcher.cacheFor(kind, namespace);
    return cache?.availability.state === 'ready' ? cache : undefined;
  };
  return {
    now: () => clock.now(),
    get(kind, asked) {
      const name = nameFor(kind, asked);
      const cached = ready(kind, name.namespace)?.get(name).value;
      return cached && !isPlaceholder(cached) ? cached : fetcher.get(kind, name);
    },
    list(kind, asked) {
      const query = queryFor(kind, asked);
      const cache = ready(kind, query.namespace);
      return cache ? fetcher.whole(cache, cache.list(query).value) : fetcher.list(kind, query);
    },
    notInstalled(kind) {
      const availability = caches.of(kind)?.availability;
      return availability?.state === 'notInstalled' ? availability : undefined;
    },
    dryRun: (kind, manifest) =>
      fetcher.answer(`dry run ${kind.kind} ${JSON.stringify(manifest)}`, (signal) =>
        client.create(kind, manifest, { dryRun: true, signal }).then(
          () => undefined,
          (error: unknown) => {
            if (error instanceof ApiError) return error;
            throw error;
          },
        ),
      ),
  };
}
