import type { Kind } from '../objects/kind.js';
import { keyOf, type KubeObject, type ObjectName } from '../objects/object.js';
import type { Selection } from '../objects/selectors.js';
import { sharedAbort, systemClock, type Clock } from '../time/clock.js';
import { systemRandom } from '../time/random.js';
import type { ApiClient } from '../transport/api-client.js';
import { Reflector, type Availability } from './reflector.js';
import { Store, type Change } from './store.js';

interface WatchOptions<T> extends Selection {
  /** Called for the first list too, once all of it is stored. Hand the key to a `WorkQueue`. */
  readonly onChange?: (change: Change<T>) => void;
  readonly onAvailability?: (availability: Availability) => void;
  readonly clock?: Clock;
}

export interface KindWatch<T> {
  readonly availability: Availability;
  /** Resolves once the first list is in, or the kind has turned out not to be installed. */
  readonly synced: Promise<void>;
  /** Objects are frozen, and have no `managedFields`. */
  get(name: ObjectName): T | undefined;
  list(): T[];
  stop(): Promise<void>;
}

/**
 * Caches one kind, and retries for as long as it runs. The kind's CRD may come and go at any time.
 *
 * @example
 * const notes = watchKind(client, Note, { onChange: ({ key }) => queue.add(key) });
 * await notes.synced;
 */
export function watchKind<T extends KubeObject>(
  client: ApiClient,
  kind: Kind<T>,
  options: WatchOptions<T> = {},
): KindWatch<T> {
  const { onChange, onAvailability, clock = systemClock, namespace, labels, fields } = options;
  const selection = { namespace, labels, fields };
  // Run callbacks outside the watch loop, so that they see whole lists and their exceptions
  // surface.
  const store = new Store(kind, selection, (change) => queueMicrotask(() => onChange?.(change)));

  let markSynced: () => void;
  const synced = new Promise<void>((resolve) => (markSynced = resolve));
  const reflector = new Reflector({
    client,
    clock,
    random: systemRandom,
    kind,
    selection,
    store,
    onAvailability(availability) {
      queueMicrotask(() => onAvailability?.(availability));
      if (availability.state === 'ready' || availability.state === 'notInstalled') markSynced();
    },
  });
  const aborter = sharedAbort();
  const running = reflector.run(aborter.signal);

  return {
    get availability() {
      return reflector.availability;
    },
    synced,
    get: (name) => store.objects.get(keyOf(kind.namespaced ? name : { name: name.name })),
    list: () => [...store.objects.values()],
    stop() {
      aborter.abort();
      return running;
    },
  };
}
