import type { Read } from '../cache/live-reads.js';
import { apiVersionOf, type Kind } from '../objects/kind.js';
import { keyOf, type KubeObject } from '../objects/object.js';
import { nameFor } from '../runtime/fetcher.js';
import { isAskedFor, Sightings, type Sighting } from './snapshot.js';

export interface Supposition {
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
export function supposing(suppositions: readonly Supposition[], world: Sightings): Sightings {
  const ask = async (read: Read): Promise<Sighting> => {
    const { kind } = read;
    const own = new Map(
      suppositions
        .filter(({ object }) => object.kind === kind.kind)
        .filter(({ object }) => object.apiVersion === apiVersionOf(kind))
        .filter(({ object }) => isAskedFor(read, object))
        .map((one) => [keyIn(kind, one.object), one]),
    );
    const flaw = [...own.values()].find((one) => one.flaw)?.flaw;
    if (flaw) return { unseen: flaw };

    const sighting = await world.fetch(read);
    const isAnswered = 'name' in read && own.size > 0;
    if (!sighting.found && !isAnswered) return sighting;
    const all = new Map(sighting.found?.map((object) => [keyIn(kind, object), object]));
    for (const [key, { object }] of own) all.set(key, applied(kind, object, all.get(key)));
    return { found: [...all.values()] };
  };
  return new Sightings(ask, world.notInstalled);
}
