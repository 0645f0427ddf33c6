/** Bounds the memory that one kind's objects take, whatever tenants write. */
export interface Retention<T> {
  /** Counts an object, and gives what to store: the object, or a bounded part of it. */
  add(object: T): T;
  /** Takes what `add` gave. */
  remove(stored: T): void;
  /** A stored object that must go to make room, if there is one. */
  surplus(): T | undefined;
  /** One under the same limits, for a list that is on its way. */
  forList(): Retention<T>;
  /** Gives back any room that it shares with others. */
  release?(): void;
}
