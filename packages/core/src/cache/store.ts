import type { Kind } from '../objects/kind.js';
import { keyOf, type KubeObject } from '../objects/object.js';
import { isSelected, type Selection } from '../objects/selectors.js';
import type { WatchEvent } from '../transport/api-client.js';
import { intern } from './intern.js';
import { isPlaceholder } from './placeholder.js';

/** Bounds the memory that one kind's objects take, whatever tenants write. */
export interface Retention<T> {
  /** Counts an object, and returns what to store: the object, or a bounded part of it. */
  add(object: T): T;
  /** Stops counting an object that `add` returned. */
  remove(stored: T): void;
  /** A stored object that must go to make room, if there is one. */
  surplus(): T | undefined;
  /** A second retention under the same limits, for a list in progress. */
  forList(): Retention<T>;
  /** Returns what it holds of a shared budget. */
  release?(): void;
}

/**
 * Compares resource versions as text, since they are decimals that may be too long for a `number`.
 */
export function isNewer(version: string, than: string): boolean {
  return version.length === than.length ? version > than : version.length > than.length;
}

export interface Change<T> {
  readonly key: string;
  /** After a delete and a create under one name, both are set and their UIDs differ. */
  readonly before: T | undefined;
  readonly after: T | undefined;
}

/** A list request in progress. */
interface Listing<T> {
  /** Gives an item its stored form at once, so that a long list is never held whole. */
  readonly trim: (item: T) => T;
  /**
   * Frees the memory budget that the items took. Call it before `replace`, or when the list fails.
   */
  readonly release: () => void;
}

interface StoreOptions<T> {
  /** Returns the part of an object to store. */
  readonly project?: (object: T) => T;
  /** An object that fails it counts as absent. */
  readonly keeps?: (object: T) => boolean;
  readonly retention?: Retention<T>;
}

const ownerOf = ({ metadata }: KubeObject): string => metadata.ownerReferences?.[0]?.uid ?? '';

/**
 * The objects of one kind. They come from its list and watch, and also straight from the replies
 * to our own requests, which is how a decision sees its own writes without waiting. The watch can
 * then be behind, and is never allowed to take an object back in time.
 */
export class Store<T extends KubeObject> {
  private readonly byKey = new Map<string, T>();
  /** Versions learnt from replies, which the watch has yet to reach. */
  private readonly ahead = new Map<string, string>();
  /** UIDs known to be gone, which the watch has yet to report. */
  private readonly erased = new Set<string>();
  /** The resource version that the list and watch have reached. */
  private watched = '';
  /**
   * The last object stored, overall and by owner. A new object most likely shares its parts with
   * these.
   */
  private latest?: T;
  private readonly latestOf = new Map<string, T>();

  constructor(
    private readonly kind: Kind<T>,
    private readonly selection: Selection,
    private readonly onChange: (change: Change<T>) => void,
    private readonly options: StoreOptions<T> = {},
  ) {}

  get objects(): ReadonlyMap<string, T> {
    return this.byKey;
  }

  get version(): string {
    return this.watched;
  }

  /** Call it before a list is sent. That list will show all that has been learnt so far. */
  beginList(): Listing<T> {
    this.ahead.clear();
    this.erased.clear();
    const retention = this.options.retention?.forList();
    let previous: T | undefined;
    return {
      trim: (listed) => {
        const item = this.project(listed);
        const trimmed = this.trim(item, this.byKey.get(keyOf(item.metadata)) ?? previous);
        const stored = retention?.add(trimmed) ?? trimmed;
        // An item that does not fit is replaced by a repeat of the last, which `replace` drops.
        if (previous && retention?.surplus()) retention.remove(stored);
        else previous = stored;
        return previous;
      },
      release: () => retention?.release?.(),
    };
  }

  /** Takes a whole list in one synchronous step, so no reader sees half of it. */
  replace(items: readonly T[], version: string): void {
    this.advance(version);
    const listed = new Map(items.map((item) => [keyOf(item.metadata), item]));
    for (const key of new Set([...this.byKey.keys(), ...listed.keys()])) {
      if (this.ahead.has(key)) continue;
      const item = listed.get(key);
      this.set(key, item);
      // A list that outlived its continue token has items that are newer than the list's own
      // version.
      const itemVersion = item?.metadata.resourceVersion ?? '';
      if (isNewer(itemVersion, version)) this.ahead.set(key, itemVersion);
    }
  }

  apply({ type, object: whole }: WatchEvent<T>): void {
    const { resourceVersion, uid } = whole.metadata;
    if (type === 'BOOKMARK') {
      this.advance(resourceVersion);
      return;
    }
    this.watched = resourceVersion;
    if (type === 'DELETED') this.erased.delete(uid);
    const object = this.project(whole);
    const key = keyOf(object.metadata);
    if (isNewer(this.ahead.get(key) ?? '', resourceVersion)) return;
    this.ahead.delete(key);
    this.set(key, type === 'DELETED' ? undefined : object);
  }

  /** Stores an object from the reply to a request, unless a newer version is known. */
  learn(whole: T): void {
    const object = this.project(whole);
    const { resourceVersion } = object.metadata;
    const key = keyOf(object.metadata);
    if (
      ![this.watched, this.ahead.get(key) ?? ''].every((known) => isNewer(resourceVersion, known))
    )
      return;

    const selected = isSelected(this.selection, whole);
    if (!selected && !this.byKey.has(key)) return;
    this.ahead.set(key, resourceVersion);
    this.set(key, selected ? object : undefined);
  }

  /**
   * Replaces a placeholder with the whole object, if that is the same version and there is now
   * room.
   */
  restore(object: T): void {
    const key = keyOf(object.metadata);
    const { resourceVersion } = this.byKey.get(key)?.metadata ?? {};
    if (resourceVersion === object.metadata.resourceVersion) this.set(key, this.project(object));
  }

  learnGone({ metadata }: KubeObject): void {
    const key = keyOf(metadata);
    if (this.byKey.get(key)?.metadata.uid !== metadata.uid) return;
    this.erased.add(metadata.uid);
    this.set(key, undefined);
  }

  private advance(version: string): void {
    this.watched = version;
    for (const [key, learnt] of this.ahead) if (!isNewer(learnt, version)) this.ahead.delete(key);
  }

  private set(key: string, object: T | undefined): void {
    const before = this.byKey.get(key);
    const isKept =
      object && !this.erased.has(object.metadata.uid) && this.options.keeps?.(object) !== false;
    const next = isKept ? object : undefined;
    const isSameVersion = before?.metadata.resourceVersion === next?.metadata.resourceVersion;
    if (isSameVersion && !(before && isPlaceholder(before))) return;
    const { retention } = this.options;
    const trimmed =
      next && this.trim(next, before ?? this.latestOf.get(ownerOf(next)) ?? this.latest);
    if (before) retention?.remove(before);
    const after = trimmed && (retention?.add(trimmed) ?? trimmed);
    // Keep the existing placeholder, because indexes hold it by identity.
    if (isSameVersion && after && isPlaceholder(after)) return;
    if (before && this.latestOf.get(ownerOf(before)) === before)
      this.latestOf.delete(ownerOf(before));
    if (after) {
      this.byKey.set(key, after);
      this.latestOf.set(ownerOf(after), after);
    } else this.byKey.delete(key);
    this.latest = after;
    this.onChange({ key, before, after });
    const surplus = retention?.surplus();
    if (surplus) this.set(keyOf(surplus.metadata), undefined);
  }

  private project(object: T): T {
    return this.options.project?.(object) ?? object;
  }

  private trim(object: T, model: T | undefined): T {
    // Only what is in its stored form already is frozen: a placeholder, or a list's item.
    if (Object.isFrozen(object)) return object;
    const { managedFields, ...metadata } = object.metadata;
    const { apiVersion, kind } = object;
    const trimmed = { ...(this.kind.metadataOnly ? { apiVersion, kind } : object), metadata };
    return intern(trimmed as T, model);
  }
}
