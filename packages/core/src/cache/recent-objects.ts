import type { KubeObject } from '../objects/object.js';
import type { Retention } from './store.js';

export const MAX_RECENT_IN_NAMESPACE = 4096;
export const MAX_RECENT = 16_384;

/**
 * Keeps the most recently changed objects of a hint. When full, it evicts from the largest
 * namespace.
 */
export class RecentObjects<T extends KubeObject> implements Retention<T> {
  private readonly byNamespace = new Map<string, Set<T>>();
  private count = 0;
  private lastAddedTo = new Set<T>();

  add(object: T): T {
    const { namespace = '' } = object.metadata;
    this.lastAddedTo = (this.byNamespace.get(namespace) ?? new Set<T>()).add(object);
    this.byNamespace.set(namespace, this.lastAddedTo);
    this.count++;
    return object;
  }

  remove(stored: T): void {
    const { namespace = '' } = stored.metadata;
    const objects = this.byNamespace.get(namespace);
    if (objects?.delete(stored)) this.count--;
    if (objects?.size === 0) this.byNamespace.delete(namespace);
  }

  surplus(): T | undefined {
    let fullest = this.lastAddedTo;
    if (fullest.size <= MAX_RECENT_IN_NAMESPACE) {
      if (this.count <= MAX_RECENT) return undefined;
      for (const objects of this.byNamespace.values())
        if (objects.size > fullest.size) fullest = objects;
    }
    const [oldest] = fullest;
    return oldest;
  }

  forList(): RecentObjects<T> {
    return new RecentObjects();
  }
}
