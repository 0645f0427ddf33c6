// What a cache holds for a large object that it has no room for: enough to find it and to watch it.
import type { KubeObject, Labels } from '../objects/object.js';
import { intern } from './intern.js';

const MAX_MAP_LENGTH = 4096;
const MAX_NAME_LENGTH = 253;

const placeholders = new WeakSet<KubeObject>();

export const isPlaceholder = (object: KubeObject): boolean => placeholders.has(object);

const isOurs = (key: string): number => Number(key.includes('headway.dev/'));

/** The labels or annotations that fit in a placeholder, Headway's own first. */
function someOf(map: Labels = {}): Labels {
  let room = MAX_MAP_LENGTH;
  const fitting = Object.entries(map)
    .sort(([a], [b]) => isOurs(b) - isOurs(a))
    .filter(([key, value]) => {
      const length = key.length + value.length;
      if (length > room) return false;
      room -= length;
      return true;
    });
  return Object.fromEntries(fitting);
}

export function placeholderFor<T extends KubeObject>({ apiVersion, kind, metadata }: T): T {
  const { name, namespace, uid, resourceVersion, generation } = metadata;
  const { creationTimestamp, deletionTimestamp } = metadata;
  const ownerReferences = metadata.ownerReferences?.filter(
    (owner) => owner.controller && JSON.stringify(owner).length < 4 * MAX_NAME_LENGTH,
  );
  const bounded = {
    name,
    namespace,
    uid,
    resourceVersion,
    generation,
    creationTimestamp,
    deletionTimestamp,
    ownerReferences,
    labels: someOf(metadata.labels),
    annotations: someOf(metadata.annotations),
  };
  const placeholder = intern({ apiVersion, kind, metadata: bounded } as T, undefined);
  placeholders.add(placeholder);
  return placeholder;
}
