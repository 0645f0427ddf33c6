import type { Read } from '../cache/live-reads.js';
import { apiVersionOf, type Kind } from '../objects/kind.js';
import { keyOf, type KubeObject } from '../objects/object.js';
import { nameFor } from '../runtime/fetcher.js';
import { isAskedFor, ReadCache, type ReadResult } from './snapshot.js';

export interface AppliedManifest {
  /** With a namespace even if its kind has none. */
  readonly object: KubeObject;
  /** Why it could not be stored as it is, so that nothing can be said of it. */
  readonly flaw?: string;
}

const keyIn = (kind: Kind, { metadata }: KubeObject) => keyOf(nameFor(kind, metadata));

/** Applying a manifest leaves the status, and the labels that others have set. */
function applied(kind: Kind, object: KubeObject, stored: KubeObject | undefined): KubeObject {
  const labels = { ...stored?.metadata.labels, ...object.metadata.labels };
  const namespace = kind.namespaced ? object.metadata.namespace : undefined;
  const { status } = (stored ?? {}) as { status?: unknown };
  return { ...object, metadata: { ...object.metadata, namespace, labels }, status } as KubeObject;
}

/** A world as it would be once these objects were applied to it, in order. */
export function withApplied(manifests: readonly AppliedManifest[], world: ReadCache): ReadCache {
  const ask = async (read: Read): Promise<ReadResult> => {
    const { kind } = read;
    const own = new Map(
      manifests
        .filter(({ object }) => object.kind === kind.kind)
        .filter(({ object }) => object.apiVersion === apiVersionOf(kind))
        .filter(({ object }) => isAskedFor(read, object))
        .map((one) => [keyIn(kind, one.object), one]),
    );
    const flaw = [...own.values()].find((one) => one.flaw)?.flaw;
    if (flaw) return { unseen: flaw };

    const result = await world.fetch(read);
    const isAnswered = 'name' in read && own.size > 0;
    if (!result.found && !isAnswered) return result;
    const all = new Map(result.found?.map((object) => [keyIn(kind, object), object]));
    for (const [key, { object }] of own) all.set(key, applied(kind, object, all.get(key)));
    return { found: [...all.values()] };
  };
  return new ReadCache(ask, world.notInstalled);
}
