import type { Caches } from '../cache/caches.js';
import type { Subscriber } from '../cache/topics.js';
import type { ApiWrite, Write } from '../decision/plan.js';
import { hasCode } from '../transport/api-error.js';
import { targetOf } from '../writer/describe-write.js';
import type { Sent } from '../writer/send-all.js';

/**
 * One controller's patches and deletes that may still be stored, whichever object planned them.
 * Each carries its target's version, so once the cache shows another version it is no longer in
 * flight.
 */
export class InFlightWrites {
  /** Each write, with the decisions that have read it and must wake when it ends. */
  private readonly readers = new Map<ApiWrite, Set<Subscriber>>();
  /** By target, the writes whose outcome is unknown. */
  private readonly unknown = new Map<string, ApiWrite>();
  /** Writes are tracked only once a decision has asked for them, as most controllers never do. */
  private isAsked = false;

  constructor(private readonly caches: Caches) {}

  read(reader: Subscriber, matters: (write: Write) => boolean): Write[] {
    this.isAsked = true;
    for (const [target, write] of this.unknown)
      if (!this.mayBeStored(write)) this.forgetUnknown(target);
    const found = [...this.readers.keys()].filter(
      (write) => matters(write) && this.mayBeStored(write),
    );
    for (const write of found) this.readers.get(write)?.add(reader);
    return found;
  }

  /**
   * Call it before any I/O follows the decision, so that no other decision can miss these writes.
   */
  begin(writes: readonly ApiWrite[]): void {
    if (this.isAsked) for (const write of writes) this.readers.set(write, new Set());
  }

  end(writes: readonly ApiWrite[], sent: readonly Sent[]): void {
    if (!this.isAsked) return;
    for (const { write, result } of sent) {
      const target = targetOf(write);
      // A 429 for the retry proves nothing, since the server may still be working on the first try.
      if (result.outcome === 'refused' && !hasCode(result.error, 429)) this.forgetUnknown(target);
      const earlier = this.unknown.get(target);
      if (result.outcome !== 'unknown' || (earlier && this.mayBeStored(earlier))) continue;
      this.forgetUnknown(target);
      this.unknown.set(target, write);
    }
    for (const write of writes) if (this.unknown.get(targetOf(write)) !== write) this.drop(write);
  }

  private mayBeStored(write: ApiWrite): boolean {
    if (write.verb === 'create') return false;
    const { metadata } = write.target;
    return this.caches
      .holding(write.kind)
      .some(
        (cache) => cache.get(metadata).value?.metadata.resourceVersion === metadata.resourceVersion,
      );
  }

  private forgetUnknown(target: string): void {
    const write = this.unknown.get(target);
    this.unknown.delete(target);
    if (write) this.drop(write);
  }

  private drop(write: ApiWrite): void {
    for (const reader of this.readers.get(write) ?? [])
      reader.wake({ reason: 'in-flight write ended' });
    this.readers.delete(write);
  }
}
