import type { KubeObject } from '../objects/object.js';
import { ByteBudget } from './byte-budget.js';
import { isPlaceholder, placeholderFor } from './placeholder.js';
import type { Retention } from './retention.js';

/** Keeps large objects while their namespace has room, and placeholders for the rest. */
export class LargeObjects<T extends KubeObject> implements Retention<T> {
  placeholders = 0;
  /** For a kind that an index adds up, which a placeholder would make wrong. */
  keepsAll = false;
  private readonly counted = new WeakSet<T>();

  constructor(private readonly budget: ByteBudget) {}

  add(object: T): T {
    if (!isPlaceholder(object)) {
      if (!ByteBudget.counts(object)) return object;
      this.budget.add(object);
      if (this.keepsAll || !this.budget.isExceeded(object.metadata.namespace)) {
        this.counted.add(object);
        return object;
      }
      this.budget.remove(object);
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
    const retention = new LargeObjects<T>(new ByteBudget(this.budget.limits));
    retention.keepsAll = this.keepsAll;
    return retention;
  }
}
