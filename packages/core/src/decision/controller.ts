import type { Kind } from '../objects/kind.js';
import type { KubeObject, Labels, StatusOf } from '../objects/object.js';
import type { Projection } from '../objects/projection.js';
import { matchesSelector, type LabelSelector } from '../objects/selectors.js';
import type { Wait } from './outcome.js';
import type { Decision, Write } from './plan.js';
import type { View } from './view.js';

/** `patchStatus` covers `applyStatus` too. */
type Verb = 'create' | 'patch' | 'patchStatus' | 'delete';

/** A kind that is read or written. Caches and RBAC rules both come from these. */
export interface Use {
  readonly kind: Kind;
  /**
   * Cache the kind, or the part that a selector matches. Without it, each pass that reads the kind
   * fetches it, and is repeated every few seconds while it waits.
   */
  readonly watch?: true | LabelSelector;
  /** Narrows the watch by fields that the API server can select on, such as an Event's `reason`. */
  readonly fields?: Labels;
  /**
   * Marks a watched kind as optional detail, and returns the bounded part of an object to cache.
   * Only the latest objects are kept, and no decision waits if the kind cannot be listed.
   */
  readonly hint?: (object: KubeObject) => KubeObject;
  /**
   * Cache only these fields, besides an object's identity, labels and owners. A change to any other
   * field wakes nobody. The cache keeps what any use of the kind names, and keeps objects whole if
   * one use has no `project` or may patch them.
   *
   * @example
   * { kind: Pod, watch: true, project: ['spec.nodeName', 'spec.containers.resources'] }
   */
  readonly project?: Projection;
  /** Cache only the objects that pass, where no selector can say which. It is given the projection. */
  readonly keeps?: (object: KubeObject) => boolean;
  /**
   * Start the watch only when a decision first reads the kind, for one that is costly and seldom
   * needed. The operator starts without the right to it.
   */
  readonly onDemand?: boolean;
  /** Other uses that come with this one. */
  readonly implies?: readonly Use[];
  /** Watch every namespace, even when the operator serves one. */
  readonly allNamespaces?: boolean;
  readonly verbs?: readonly Verb[];
  /** Rights over a subresource, such as a Pod's `log`, or its `exec` to grant in a Role. */
  readonly grants?: readonly { readonly subresource: string; readonly verbs: readonly string[] }[];
}

export const withImplied = (use: Use): Use[] => [use, ...(use.implies ?? [])];

export interface GaugeDescription {
  readonly name: string;
  readonly help: string;
  readonly labels: readonly string[];
}

/**
 * A metric that the leader reads from a controller's objects at each scrape. Equal labels add up.
 */
export interface Gauge<T extends KubeObject = KubeObject> extends GaugeDescription {
  read(object: T): Iterable<readonly [labels: Labels, value: number]>;
}

/** Extra detail that `headway why` shows about an object. */
export interface Elaboration {
  /** Whole sentences. */
  readonly facts: readonly string[];
  /** A more exact wait, to show in place of the decision's. */
  readonly wait?: Wait;
}

export interface Controller<T extends KubeObject = KubeObject> {
  /**
   * The kind to decide for. It is watched, and may be patched with its status. List it in `uses`
   * for more verbs.
   */
  readonly kind: Kind<T>;
  /**
   * Watch, and decide for, only the objects that match. One that stops matching is left as it is,
   * with any finalizer or wait that it has.
   */
  readonly selector?: LabelSelector;
  readonly uses?: readonly Use[];
  /**
   * The rights with which its sources ask the API server. Unlike a use, one brings no right to list
   * the kind, and the operator starts without it.
   */
  readonly sourceRights?: readonly { readonly kind: Kind; readonly verb: 'get' | 'create' }[];
  /**
   * Status fields that only count things. A change to these alone is written once a second at most.
   */
  readonly counters?: readonly string[];
  /**
   * Set if others act on the counters. A busy operator then delays them only while the object is
   * new.
   */
  readonly countersAreUrgent?: boolean;
  readonly gauges?: readonly Gauge<T>[];
  /** The gauges that its decisions give `samples` of. Several controllers may share one. */
  readonly sampledGauges?: readonly GaugeDescription[];
  /**
   * Pure and synchronous. It is not called for an object that is gone. `inFlightWrites` is for handing
   * out something scarce: it gives this controller's changes to watched objects, planned for any
   * of its objects, that are in flight or of unknown outcome.
   */
  decide(
    object: T,
    view: View,
    inFlightWrites?: (matters: (write: Write) => boolean) => readonly Write[],
  ): Decision<T>;
  /** Called only by `headway why`, so it may read things that would wake a decision too often. */
  elaborate?(object: T, view: View): Elaboration;
  /**
   * The flags and configuration fields that `decide` depends on. A leader writes their values on
   * its Lease for `headway why`, so leave out any that may hold a secret.
   */
  readonly publishes?: readonly string[];
}

/**
 * Declares a controller: a pure decision for each object of one kind, and the kinds that it uses.
 *
 * @example
 * const tasks = defineController({
 *   kind: Task,
 *   uses: [{ kind: Pod, watch: hasLabel('example.com/task'), verbs: ['create'] }],
 *   decide: (task, view) =>
 *     view.get(Pod, task.metadata)
 *       ? { outcome: progressing }
 *       : { outcome: progressing, writes: [create(Pod, podFor(task))] },
 * });
 */
export function defineController<T extends KubeObject>(
  controller: Controller<T> & { readonly counters?: readonly (keyof StatusOf<T>)[] },
): Controller {
  return controller;
}

/** A cache may hold more than its controller decides for, when another use of the kind is wider. */
export function isDecidedBy(
  { selector }: Controller,
  { metadata: { namespace, labels } }: KubeObject,
  servedNamespace?: string,
): boolean {
  if (namespace && servedNamespace && namespace !== servedNamespace) return false;
  return !selector || matchesSelector(selector, labels);
}
