import type { KubeObject } from '../objects/object.js';
import { ByteBudget } from './byte-budget.js';
import { isPlaceholder, placeholderFor } from './placeholder.js';
import type { Retention } from './store.js';

/** Keeps large objects while their namespace has room, and placeholders for the rest. */
export class LargeObjects<T extends KubeObject> implements Retention<T> {
  placeholders = 0;
  private readonly counted = new Set<T>();

  constructor(
    private readonly budget: ByteBudget,
    /** Shared with each list in progress, because that list's placeholders will reach the store. */
    private readonly policy = { keepsAll: false, hasMadePlaceholder: false },
  ) {}

  /**
   * Stops making placeholders, which would make an index's totals wrong. Returns whether the kind
   * must be listed again.
   */
  keepAll(): boolean {
    const { keepsAll, hasMadePlaceholder } = this.policy;
    this.policy.keepsAll = true;
    return hasMadePlaceholder && !keepsAll;
  }

  add(object: T): T {
    if (!isPlaceholder(object)) {
      if (!ByteBudget.counts(object)) return object;
      this.budget.add(object);
      if (this.policy.keepsAll || !this.budget.isExceeded(object.metadata.namespace)) {
        this.counted.add(object);
        return object;
      }
      this.budget.remove(object);
      this.policy.hasMadePlaceholder = true;
    }
    this.placeholders++;
    return isPlaceholder(object) ? object : placeholderFor(object);
  }

  remove(stored: T): void {
    if (isPlaceholder(stored)) this.placeholders--;
    else if (this.counted.delete(stored)) this.budget.remove(stored);
  }

  surplus(): undefined {
    return undefined;
  }

  forList(): LargeObjects<T> {
    return new LargeObjects(this.budget, this.policy);
  }

  release(): void {
    for (const object of this.counted) this.remove(object);
  }
}
