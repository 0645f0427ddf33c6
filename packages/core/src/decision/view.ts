import type { FieldError } from '../objects/field-errors.js';
import type { Kind } from '../objects/kind.js';
import type { KubeObject, Labels, Manifest, ObjectName, SpecOf } from '../objects/object.js';
import type { Wait } from './outcome.js';
import type { Reading, Source } from './outside.js';
import type { RateLimitedAction } from './plan.js';

export interface ListQuery {
  readonly namespace?: string;
  /**
   * Put the most selective label first: a change to any object that has that label wakes the
   * reader.
   */
  readonly labels?: Labels;
  /** Fields that the API server can select on, such as an Event's `involvedObject.uid`. */
  readonly fields?: Labels;
  /**
   * The UID of the objects' controller. The API server cannot select on it, so a read that no cache
   * answers, as for `confirm`, lists the whole namespace.
   */
  readonly controller?: string;
}

export interface NotInstalled {
  readonly reason: 'CRDNotInstalled' | 'VersionNotServed';
  readonly message: string;
}

/** The API server's answer to a write that it would not make. */
export interface Refusal {
  readonly code: number;
  /** The server's word for it, such as `Invalid` or `Forbidden`. */
  readonly reason: string;
  readonly message: string;
  readonly causes: readonly FieldError[];
}

/**
 * Whether the API server itself found an object invalid, so that no retry can succeed. Webhooks and
 * admission policies use the same codes, but their refusals may end.
 */
export function isMalformed({ code, message }: Refusal): boolean {
  if (code === 422) return /^\S+ "[^"]*" is invalid/.test(message);
  if (code === 400) return /^\S+ in version "\w+" cannot be handled as a /.test(message);
  return code === 413;
}

/**
 * Buckets that are kept up to date as objects change, for totals and ordered queues. Its functions
 * must be pure and must not throw. Define it once, at the top of a module.
 */
export interface Index<T extends KubeObject, Bucket> {
  readonly kind: Kind<T>;
  /** The buckets that an object belongs in. */
  keys(object: T): readonly string[];
  empty(): Bucket;
  add(bucket: Bucket, object: T): void;
  /** Gets the very object that `add` got. */
  remove(bucket: Bucket, object: T): void;
  /**
   * With this, a change wakes no reader if the object adds the same to its bucket as before. It is
   * given two buckets that each hold one version of the object. `isDeepStrictEqual` suits most totals.
   */
  equals?(a: Bucket, b: Bucket): boolean;
}

/**
 * An index whose buckets are the sets of objects that share a key.
 *
 * @example
 * const podsByNode = indexBy(Pod, ({ spec }) => (spec.nodeName ? [spec.nodeName] : []));
 * const pods = view.bucket(podsByNode, 'node-1');
 */
export function indexBy<T extends KubeObject>(
  kind: Kind<T>,
  keys: (object: T) => readonly string[],
): Index<T, Set<T>> {
  return {
    kind,
    keys,
    empty: () => new Set(),
    add: (bucket, object) => bucket.add(object),
    remove: (bucket, object) => bucket.delete(object),
  };
}

/**
 * A read that cannot be answered does not return: it ends the pass by throwing, and the runtime
 * fetches the answer or reports the wait. So never catch around one.
 */
interface Reader {
  /** A watched kind is answered from its cache, which holds only what its selector matches. */
  get<T extends KubeObject>(kind: Kind<T>, name: ObjectName): T | undefined;
  /** The matching objects, in no particular order. */
  list<T extends KubeObject>(kind: Kind<T>, query?: ListQuery): readonly T[];
  /**
   * Says whether a watched kind's CRD or version is missing. Returns undefined if it is installed.
   */
  notInstalled(kind: Kind): NotInstalled | undefined;
  /** Milliseconds since the epoch, for stamps and arithmetic. To wait for a time, use `reached`. */
  now(): number;
}

/** The world as a decision sees it. Whatever it reads, found or not, wakes it on a change. */
export interface View extends Reader {
  /** Like `get`, but wakes only on a new generation. */
  spec<T extends KubeObject>(kind: Kind<T>, name: ObjectName): SpecOf<T> | undefined;
  /** One bucket of an index over a watched kind. */
  bucket<T extends KubeObject, Bucket>(index: Index<T, Bucket>, key: string): Readonly<Bucket>;
  /** Whether the time has come. If not, the object is woken at that time. */
  reached(time: number): boolean;
  /** Lower-case letters and digits, for values that are made once and stored. */
  random(length: number): string;
  /**
   * The API server's refusal of a write that this operator planned for that object, while it still
   * applies.
   */
  refusal(kind: Kind, name: ObjectName): Refusal | undefined;
  /**
   * The wait that a failed write or action gave this object in its last pass. A new reason wakes
   * it.
   */
  failedWrite(): Wait | undefined;
  /**
   * When this leader first saw the object. Undefined if the decision will not be carried out, as in
   * `headway why` and under `--observe-only`.
   */
  watchedSince(): number | undefined;
  /**
   * When a write with this `rateLimit` could go, or undefined if it can now. That time sets the
   * timer.
   */
  rateLimitedUntil(action: RateLimitedAction): number | undefined;
  /**
   * The last answer of an outside system, which is polled for as long as a decision asks. With
   * `askedAfter`, an older answer is still returned, and a newer one is fetched at once.
   */
  poll<Answer>(
    source: Source<Answer>,
    question: string,
    options?: { readonly askedAfter?: number },
  ): Reading<Answer> | undefined;
}

/** The world as an admission rule sees it. A `get` that misses the cache asks the API server. */
export interface AdmissionView extends Reader {
  /** What the API server would say to creating this. Needs the `create` verb. */
  dryRun<T extends KubeObject>(kind: Kind<T>, manifest: Manifest<T>): Refusal | undefined;
}
