import type { NotInstalled } from '../decision/view.js';
import { messageOf } from '../input/user-error.js';
import { CustomResourceDefinition } from '../objects/built-in-kinds.js';
import { metadataOf, resourceOf, type Kind } from '../objects/kind.js';
import { sameJson } from '../objects/merge-patch.js';
import type { KubeObject } from '../objects/object.js';
import type { Selection } from '../objects/selectors.js';
import { backoffDelay, type Backoff } from '../time/backoff.js';
import { sleep, type Clock } from '../time/clock.js';
import { Timeout } from '../time/deadline.js';
import type { Random } from '../time/random.js';
import type { ApiClient, WatchEvent } from '../transport/api-client.js';
import { ApiError, hasCode, NoAnswer } from '../transport/api-error.js';
import { crdMissing, crdSelection, inspectCrd } from './installation.js';
import type { Store } from './store.js';

/**
 * Whether a kind's cache can be trusted. Only in `ready` does an empty cache mean that there are no
 * objects.
 */
export type Availability =
  | { readonly state: 'ready' }
  | ({ readonly state: 'notInstalled' } & NotInstalled)
  | {
      readonly state: 'syncing' | 'forbidden' | 'failing';
      readonly message: string;
      readonly cause?: unknown;
    };

interface ReflectorOptions<T extends KubeObject> {
  readonly client: ApiClient;
  readonly clock: Clock;
  readonly random: Random;
  readonly kind: Kind<T>;
  readonly selection: Selection;
  readonly store: Store<T>;
  readonly onAvailability: (availability: Availability) => void;
}

type Step = 'list' | 'watch' | 'awaitCrd';

const RECONNECT: Backoff = { firstMs: 200, longestMs: 10_000 };
/**
 * A watch that is silent this long is reopened. Bookmarks usually come each minute, and a needless
 * reconnect is cheap.
 */
const SILENCE_MS = 75_000;
/** A watch that ends sooner with nothing to show counts as a failure, so the loop cannot spin. */
const MIN_WATCH_MS = 1000;
/**
 * How long a synced cache is still trusted while its watch fails, as when the API server restarts.
 */
const GRACE_MS = 10_000;
const CRD_POLL_MS = 10_000;

/** Keeps a store equal to the API server's objects, whether or not their CRD exists. */
export class Reflector<T extends KubeObject> {
  availability: Availability;
  /** When the server last showed that the store is current, on the monotonic clock. */
  heardAt: number;
  private failures = 0;
  private failingSince?: number;

  constructor(private readonly options: ReflectorOptions<T>) {
    this.availability = this.syncing();
    this.heardAt = options.clock.monotonic();
  }

  /** Starts with a list, and ends only when aborted. */
  async run(signal: AbortSignal): Promise<void> {
    this.become(this.syncing());
    for (let step: Step = 'list'; !signal.aborted;) {
      try {
        step = await this[step](signal);
      } catch (error) {
        step = await this.recover(step, error, signal);
      }
    }
  }

  private async list(signal: AbortSignal): Promise<Step> {
    const { client, kind, selection, store } = this.options;
    const { trim, release } = store.beginList();
    const call = { ...selection, signal };
    const { items, resourceVersion } = await client.list(kind, call, trim).finally(release);
    signal.throwIfAborted();
    store.replace(items, resourceVersion);
    this.heard();
    this.become({ state: 'ready' });
    return 'watch';
  }

  private async watch(signal: AbortSignal): Promise<Step> {
    const { kind, selection, store } = this.options;
    for await (const event of this.events(kind, selection, store.version, signal))
      store.apply(event);
    return 'watch';
  }

  private async awaitCrd(signal: AbortSignal): Promise<Step> {
    const { client, clock, kind, store } = this.options;
    const absent = (notInstalled: NotInstalled): void => {
      signal.throwIfAborted();
      this.become({ state: 'notInstalled', ...notInstalled });
      store.beginList();
      store.replace([], '');
    };
    try {
      const { notInstalled, resourceVersion } = await inspectCrd(client, kind, signal);
      // The server starts to serve a kind a moment after it stores the CRD.
      if (!notInstalled) throw new Error('its CRD is not being served yet');
      absent(notInstalled);
      await this.crdChange(resourceVersion, signal);
    } catch (error) {
      if (!hasCode(error, 403)) throw error;
      // An operator confined to a namespace may lack the right to watch CRDs, so poll instead.
      absent(crdMissing(kind));
      await sleep(clock, CRD_POLL_MS, signal);
    }
    return 'list';
  }

  private async crdChange(since: string, signal: AbortSignal): Promise<void> {
    const crds = metadataOf(CustomResourceDefinition);
    const selection = crdSelection(this.options.kind);
    for (let version = since; !signal.aborted;) {
      for await (const { type, object } of this.events(crds, selection, version, signal)) {
        if (type !== 'BOOKMARK') return;
        version = object.metadata.resourceVersion;
      }
    }
  }

  private async *events<Watched extends KubeObject>(
    kind: Kind<Watched>,
    selection: Selection,
    resourceVersion: string,
    signal: AbortSignal,
  ): AsyncGenerator<WatchEvent<Watched>> {
    const { client, clock, random } = this.options;
    const timeoutSeconds = Math.floor(300 * (1 + random()));
    const connection = { open: false, proven: false };
    const prove = (): void => {
      connection.proven = true;
      this.failures = 0;
      this.heard();
      if (this.availability.state !== 'notInstalled') this.become({ state: 'ready' });
    };
    let cancelProof = (): void => undefined;
    const onOpen = (): void => {
      connection.open = true;
      cancelProof = clock.after(MIN_WATCH_MS, prove);
    };
    try {
      const call = {
        ...selection,
        resourceVersion,
        timeoutSeconds,
        silenceMs: SILENCE_MS,
        signal,
        onOpen,
      };
      for await (const event of client.watch(kind, call)) {
        signal.throwIfAborted();
        prove();
        yield event;
      }
    } catch (error) {
      const wentSilent =
        connection.open && error instanceof NoAnswer && error.cause instanceof Timeout;
      if (!wentSilent) throw error;
    } finally {
      cancelProof();
    }
    if (!connection.proven) throw new Error('the server closes each watch at once');
  }

  private async recover(step: Step, error: unknown, signal: AbortSignal): Promise<Step> {
    if (signal.aborted) return step;
    if (hasCode(error, 404) && step !== 'awaitCrd') return 'awaitCrd';

    const { clock, kind, random } = this.options;
    this.failingSince ??= clock.monotonic();
    const isKnown = ['ready', 'notInstalled'].includes(this.availability.state);
    if (!isKnown || clock.monotonic() - this.failingSince >= GRACE_MS) {
      const state = hasCode(error, 403) ? 'forbidden' : 'failing';
      this.become({
        state,
        message: `cannot watch ${resourceOf(kind)}: ${messageOf(error)}`,
        cause: error,
      });
    }
    const retryAfter = error instanceof ApiError ? (error.retryAfterMs ?? 0) : 0;
    const delay = backoffDelay(++this.failures, RECONNECT) * (1 - random() / 2);
    await sleep(clock, Math.max(delay, retryAfter), signal);

    // List again after a 410 (the version is too old) or a 504 (the server has not reached it).
    return step === 'watch' && !hasCode(error, 410, 504) ? 'watch' : 'list';
  }

  private heard(): void {
    this.heardAt = this.options.clock.monotonic();
    this.failingSince = undefined;
  }

  private syncing(): Availability {
    return {
      state: 'syncing',
      message: `${resourceOf(this.options.kind)} have not been listed yet`,
    };
  }

  private become(availability: Availability): void {
    if (sameJson(this.availability, availability)) return;
    this.availability = availability;
    this.options.onAvailability(availability);
  }
}
