import type { KubeObject } from '../objects/object.js';
import type { Priority } from '../queue/work-queue.js';

/** Why a pass runs. */
export type WakeReason =
  | 'first seen'
  | 'object changed'
  | 'dependency changed'
  | 'own write'
  | 'in-flight write ended'
  | 'action ended'
  | 'outside answer'
  | 'timer'
  | 'clock set back'
  | 'retry'
  | 'delayed write'
  | 'poll'
  | 'wait report'
  | 'audit';

export interface WakeUp {
  readonly reason: WakeReason;
  /** `fresh` by default. */
  readonly priority?: Priority;
  /** The object that changed, if one did. */
  readonly changed?: KubeObject;
}

export interface Subscriber {
  wake(wakeUp: WakeUp): void;
}

/**
 * Records which subscribers read which topics. A topic is one object, index bucket or outside
 * question, so a change wakes only its own readers.
 */
export class Topics {
  private readonly readers = new Map<string, Set<Subscriber>>();
  private readonly read = new Map<Subscriber, Set<string>>();

  /** Replaces all of a subscriber's topics. */
  subscribe(subscriber: Subscriber, topics: ReadonlySet<string>): void {
    this.widen(subscriber, topics);
    const held = this.read.get(subscriber);
    // `held` now includes every new topic, so an equal size means that there are none to drop.
    if (!held || held.size === topics.size) return;
    for (const topic of held) {
      if (topics.has(topic)) continue;
      held.delete(topic);
      const readers = this.readers.get(topic);
      if (readers?.delete(subscriber) && readers.size === 0) this.readers.delete(topic);
    }
    if (held.size === 0) this.read.delete(subscriber);
  }

  /** Adds to a subscriber's topics. */
  widen(subscriber: Subscriber, topics: ReadonlySet<string>): void {
    if (topics.size === 0) return;
    const held = this.read.get(subscriber) ?? new Set<string>();
    this.read.set(subscriber, held);
    for (const topic of topics) {
      if (held.has(topic)) continue;
      held.add(topic);
      this.readers.set(topic, (this.readers.get(topic) ?? new Set<Subscriber>()).add(subscriber));
    }
  }

  isRead(topic: string): boolean {
    return this.readers.has(topic);
  }

  publish(topic: string, wakeUp: WakeUp = { reason: 'dependency changed' }): void {
    for (const subscriber of this.readers.get(topic) ?? []) subscriber.wake(wakeUp);
  }
}
