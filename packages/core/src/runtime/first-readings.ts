// A new leader reads a meter for every object as soon as its caches are listed, since a pass of any
// controller could then remove what shows an object's past.
import type { KindCache } from '../cache/kind-cache.js';
import { isPlaceholder } from '../cache/placeholder.js';
import type { Subscriber } from '../cache/topics.js';
import { isDecidedBy, type Controller } from '../decision/controller.js';
import type { Meter } from '../decision/meter.js';
import { Fetcher } from './fetcher.js';
import type { Runtime } from './runtime.js';
import { TrackedView } from './tracked-view.js';

export class FirstReadings implements Subscriber {
  isDone = false;
  /** By key, the UID of each object that was read here and has had no pass since. */
  private readonly read = new Map<string, string>();

  constructor(
    private readonly controller: Controller,
    private readonly meter: Meter,
    private readonly cache: KindCache,
    private readonly runtime: Runtime,
  ) {
    this.wake();
  }

  wake(): void {
    const { controller, meter, cache, runtime } = this;
    const { caches, namespace, readings } = runtime;
    const isListed =
      ['ready', 'notInstalled'].includes(cache.availability.state) &&
      caches.all.every(({ isHint, availability }) => isHint || availability.state !== 'syncing');
    if (this.isDone) return;
    if (!isListed) {
      // Subscribe again each time, as a pass may have started a watch on demand.
      caches.topics.subscribe(this, new Set(caches.all.map(({ id }) => id)));
      return;
    }
    this.stop();
    for (const [key, object] of cache.store.objects) {
      if (isPlaceholder(object) || !isDecidedBy(controller, object, namespace)) continue;
      try {
        readings?.read(meter, object, new TrackedView(runtime, new Fetcher(runtime, caches)));
        this.read.set(key, object.metadata.uid);
      } catch {
        // It needs something that no cache holds, which its next pass fetches.
      }
    }
    this.isDone = true;
  }

  /** Called before each pass, with the UID of the object that now has the key. */
  closeUnless(key: string, uid: string | undefined): void {
    const earlier = this.read.get(key);
    this.read.delete(key);
    if (earlier && earlier !== uid) this.runtime.readings?.close(earlier);
  }

  stop(): void {
    this.runtime.caches.topics.subscribe(this, new Set());
  }
}
