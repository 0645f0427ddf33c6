import type { Read } from '../cache/live-reads.js';
import { apiVersionOf, type Kind } from '../objects/kind.js';
import { keyOf, type KubeObject } from '../objects/object.js';
import { nameFor } from '../runtime/fetcher.js';
import { isAskedFor, ReadCache, type ReadResult } from './snapshot.js';

interface AppliedManifest {
  /** It has a namespace even if its kind is cluster-wide. */
  readonly object: KubeObject;
  /** Why the manifest is invalid, if it is. Any read that would find it then fails with this. */
  readonly flaw?: string;
}

const keyIn = (kind: Kind, { metadata }: KubeObject) => keyOf(nameFor(kind, metadata));

/** As `kubectl apply` does, this keeps the stored status and the labels that others have set. */
function applied(kind: Kind, object: KubeObject, stored: KubeObject | undefined): KubeObject {
  const labels = { ...stored?.metadata.labels, ...object.metadata.labels };
  const namespace = kind.namespaced ? object.metadata.namespace : undefined;
  const { status } = (stored ?? {}) as { status?: unknown };
  return { ...object, metadata: { ...object.metadata, namespace, labels }, status } as KubeObject;
}

/** The reads of a cluster as it would be after these manifests were applied, in order. */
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
