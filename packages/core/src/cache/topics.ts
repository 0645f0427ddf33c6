import type { Priority } from '../queue/work-queue.js';

export interface Subscriber {
  wake(priority: Priority): void;
}

/** Who read what. A topic is one key, index value or question, so a change costs what it affects. */
export class Topics {
  private readonly readers = new Map<string, Set<Subscriber>>();
  private readonly read = new Map<Subscriber, ReadonlySet<string>>();

  /** Replaces all of a subscriber's topics. */
  subscribe(subscriber: Subscriber, topics: ReadonlySet<string>): void {
    for (const topic of this.read.get(subscriber) ?? []) {
      if (topics.has(topic)) continue;
      const readers = this.readers.get(topic);
      if (readers?.delete(subscriber) && readers.size === 0) this.readers.delete(topic);
    }
    for (const topic of topics) {
      this.readers.set(topic, (this.readers.get(topic) ?? new Set<Subscriber>()).add(subscriber));
    }
    if (topics.size > 0) this.read.set(subscriber, topics);
    else this.read.delete(subscriber);
  }

  /** Adds to a subscriber's topics. */
  widen(subscriber: Subscriber, topics: ReadonlySet<string>): void {
    this.subscribe(subscriber, new Set([...(this.read.get(subscriber) ?? []), ...topics]));
  }

  isRead(topic: string): boolean {
    return this.readers.has(topic);
  }

  publish(topic: string, priority: Priority = 'fresh'): void {
    for (const subscriber of this.readers.get(topic) ?? []) subscriber.wake(priority);
  }
}
