import type { Kind } from '../objects/kind.js';
import { mergePatch, type JsonObject } from '../objects/merge-patch.js';
import {
  draftOf,
  type Draft,
  type KubeObject,
  type Labels,
  type Manifest,
  type ObjectMeta,
  type StatusOf,
} from '../objects/object.js';
import type { Outcome } from './outcome.js';
import type { Action } from './outside.js';
import type { WaitReason } from './reason.js';

export interface EventAnnouncement {
  readonly type: 'Normal' | 'Warning';
  readonly reason: string;
  readonly message: string;
  /** The object that the Event is about. By default, the one being decided. */
  readonly about?: KubeObject;
}

export interface CounterAnnouncement {
  readonly counter: string;
  readonly help: string;
  readonly labels: Readonly<Record<string, string>>;
}

export interface HistogramAnnouncement extends Omit<CounterAnnouncement, 'counter'> {
  readonly histogram: string;
  readonly buckets: readonly number[];
  readonly value: number;
}

/** An Event or a metric to record once a write has been stored, and not before. */
export type Announcement = EventAnnouncement | CounterAnnouncement | HistogramAnnouncement;

export interface RateLimit {
  readonly actions: number;
  readonly perMs: number;
}

/** A limit that all of an operator's objects share. Limits with the same name are one. */
export interface SharedRateLimit extends RateLimit {
  readonly name: string;
  /** The watched kinds whose objects record their last action, for a new leader to count. */
  readonly recordedOn: readonly Kind[];
  lastActionAt(object: KubeObject): number | undefined;
}

/** One action under a limit. It counts once, however often its write is planned or tried. */
export interface RateLimitedAction {
  readonly limit: SharedRateLimit;
  readonly id: string;
}

export interface WriteOptions {
  readonly announce?: readonly Announcement[];
  /** The reason of the wait, and of a Warning Event, if the write is refused. */
  readonly refusedAs?: WaitReason;
  /**
   * Set if the write only reports a wait. A busy operator then delays it while the object is new.
   */
  readonly onlyExplains?: boolean;
  /** The write, and those after it to the same object, wait until the limit has room. */
  readonly rateLimit?: RateLimitedAction;
}

interface DeleteOptions extends WriteOptions {
  readonly propagation?: 'Foreground' | 'Background';
  /** Also require the version that was read. Set it if an edit could have called the delete off. */
  readonly ifUnchanged?: boolean;
  /** Delete with no grace period, even if the object is already being deleted. */
  readonly force?: boolean;
}

interface Targeted extends WriteOptions {
  readonly kind: Kind;
  readonly target: KubeObject;
}

export type ApiWrite =
  | (WriteOptions & { verb: 'create'; kind: Kind; manifest: { readonly metadata: ObjectMeta } })
  | (Targeted & { verb: 'patch'; subresource?: 'status'; patch: JsonObject | undefined })
  | (Targeted & { verb: 'applyStatus'; manager: string; status: unknown })
  | (Targeted & DeleteOptions & { verb: 'delete' });

export type Write = Readonly<ApiWrite | (WriteOptions & { verb: 'act'; action: Action })>;

/**
 * One series of a gauge in `Controller.sampledGauges`, which stands until the object's next
 * decision.
 */
export type GaugeSample = { readonly gauge: string; readonly labels: Labels } & (
  | { readonly value: number }
  /** The value is the seconds from this time to the scrape. */
  | { readonly since: number }
);

export interface Decision<T extends KubeObject> {
  readonly outcome: Outcome;
  /**
   * Fields of the object's status. Those left out stay as they are, and `undefined` removes one.
   * It is written before any other write to this object, and only if it changed.
   */
  readonly status?: Partial<StatusOf<T>>;
  /** Set if this status is awaited, so that it is not delayed even if only its `counters` change. */
  readonly isStatusAwaited?: boolean;
  /** Recorded once this status is stored. */
  readonly announce?: readonly Announcement[];
  /**
   * Writes to one object go in order, and the rest in any order. A pass takes a bounded number,
   * so give a generator when there may be thousands. Any stored write leads to another pass.
   */
  readonly writes?: Iterable<Write>;
  /**
   * Repeat all the decision's reads against the API server before writing. Set it for an
   * irreversible step that is taken because something is missing.
   */
  readonly confirm?: boolean;
  /** Appended to the message of the wait that is shown, be it this outcome or a failed write. */
  readonly note?: string;
  readonly samples?: readonly GaugeSample[];
}

/**
 * Plans to create an object. If that is refused or the name is taken, the object being decided
 * waits.
 *
 * @example
 * create(Pod, { metadata: { name, namespace, ownerReferences: [controllerReference(task)] }, spec });
 */
export function create<T extends KubeObject>(
  kind: Kind<T>,
  manifest: Manifest<T>,
  options: WriteOptions = {},
): Write {
  return { verb: 'create', kind, manifest, ...options };
}

/**
 * Plans a merge patch of what `edit` changes in a copy, so unknown fields survive. If nothing
 * changes, no request is sent.
 *
 * @example
 * patch(Job, job, (draft) => {
 *   draft.spec.suspend = true;
 * });
 */
export function patch<T extends KubeObject>(
  kind: Kind<T>,
  target: T,
  edit: (draft: Draft<T>) => void,
  options: WriteOptions = {},
): Write {
  const draft = draftOf(target);
  edit(draft);
  return { verb: 'patch', kind, target, patch: mergePatch(target, draft), ...options };
}

/** Sets fields of an object's status, as `Decision.status` does for the object being decided. */
export function patchStatus<T extends KubeObject>(
  kind: Kind<T>,
  target: T,
  fields: Partial<StatusOf<T>>,
  options: WriteOptions = {},
): Write {
  const { status = {} } = target as { status?: object };
  const change = mergePatch(status, { ...status, ...fields });
  const patch = change && { status: change };
  return { verb: 'patch', kind, target, subresource: 'status', patch, ...options };
}

/** Server-side apply of all the status that `manager` owns. Plan it only when something changed. */
export function applyStatus<T extends KubeObject>(
  kind: Kind<T>,
  target: T,
  manager: string,
  status: Partial<StatusOf<T>>,
  options: WriteOptions = {},
): Write {
  return { verb: 'applyStatus', kind, target, manager, status, ...options };
}

/**
 * Plans to delete this object by its UID, so never a successor of the same name. No request is sent
 * if it is already being deleted.
 *
 * @example
 * remove(Pod, pod, { propagation: 'Background' });
 */
export function remove<T extends KubeObject>(
  kind: Kind<T>,
  target: T,
  options: DeleteOptions = {},
): Write {
  return { verb: 'delete', kind, target, ...options };
}

/**
 * Plans a call to an outside system. It runs beside the passes, and is repeated while it is
 * planned.
 *
 * @example
 * act({ description: `submit job ${id}`, source, question, run: (call) => submit(call, id) });
 */
export function act<Answer>(
  action: Action<Answer>,
  options: Pick<WriteOptions, 'announce' | 'refusedAs'> = {},
): Write {
  return { verb: 'act', action, ...options };
}
