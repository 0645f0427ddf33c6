// The API server's storage rules: versions, status, finalizers and graceful deletion.
import { isDeepStrictEqual } from 'node:util';
import type { Dice } from '../dice.js';
import type { VirtualClock } from '../virtual-clock.js';
import { copyOf, hasStopped, isDeleting, type Draft, type Meta, type Stored } from './objects.js';
import { applied, merged, ownershipAfter, type Ownership } from './patches.js';
import {
  builtInResources,
  fillDefaults,
  kindDefinedBy,
  resourcesOf,
  type Resource,
} from './resources.js';

export class Refusal extends Error {
  constructor(
    readonly code: number,
    readonly reason: string,
    message: string,
  ) {
    super(message);
  }
}

export interface Change {
  readonly before: Stored | undefined;
  /** The new state, or the last state of a removed object. */
  readonly after: Stored;
  readonly isGone: boolean;
  /** Who made the change: an operator's name, `user`, or a Kubernetes component. */
  readonly by: string;
}

export interface DeleteOptions {
  readonly preconditions?: { readonly uid?: string; readonly resourceVersion?: string };
  readonly propagationPolicy?: string;
  readonly gracePeriodSeconds?: number;
}

export type Address = Pick<Stored, 'kind'> & {
  readonly metadata: Pick<Meta, 'name' | 'namespace'>;
};

export const FOREGROUND = 'foregroundDeletion';
export const ORPHAN = 'orphan';
const FINALIZER_OF: Readonly<Record<string, string>> = { Foreground: FOREGROUND, Orphan: ORPHAN };
const CRD = 'CustomResourceDefinition';
const keyOf = ({ namespace = '', name }: Address['metadata']) => `${namespace}/${name}`;

/** Stored objects are never edited, so a reader may keep one. */
export class Store {
  version = 1;
  readonly listeners = new Set<(change: Change) => void>();
  /** An admission hook for each create and update. It may edit the object, or refuse it. */
  admit?: (object: Stored, old: Stored | undefined) => void;
  private isDryRun = false;
  /** By kind, its versions. An object keeps the one that it was created in. */
  private readonly served = new Map(builtInResources().map((one) => [one.kind, [one]]));
  private readonly objects = new Map<string, Map<string, Stored>>();
  private readonly statusOwners = new Map<string, Ownership>();

  constructor(
    private readonly time: VirtualClock,
    private readonly dice: Dice,
  ) {}

  resourceAt(apiVersion: string, plural: string): Resource | undefined {
    for (const versions of this.served.values())
      for (const one of versions)
        if (one.plural === plural && one.apiVersion === apiVersion) return one;
    return undefined;
  }

  get resources(): Resource[] {
    return [...this.served.values()].flat();
  }

  serves(kind: string): boolean {
    return this.served.has(kind);
  }

  list(kind: string): Stored[] {
    return [...(this.objects.get(kind)?.values() ?? [])];
  }

  all(): Stored[] {
    return [...this.objects.keys()].flatMap((kind) => this.list(kind));
  }

  get(kind: string, name: Address['metadata']): Stored | undefined {
    return this.objects.get(kind)?.get(keyOf(name));
  }

  /** The current state of the object with this UID, or undefined if it is gone. */
  current({ kind, metadata }: Stored): Stored | undefined {
    const found = this.get(kind, metadata);
    return found?.metadata.uid === metadata.uid ? found : undefined;
  }

  create(kind: string, draft: Draft, by: string, mutate?: (object: Stored) => void): Stored {
    const resource = this.resource({ kind, apiVersion: draft.apiVersion });
    const { generateName = '', name = generateName + this.suffix(), namespace } = draft.metadata;
    if (this.get(kind, { name, namespace }))
      throw new Refusal(409, 'AlreadyExists', `${resource.plural} "${name}" already exists`);
    // A CRD is not copied, because its schema is large and nothing edits it.
    const { status, ...rest } = kind === CRD ? draft : copyOf(draft);
    const object: Stored = {
      ...rest,
      ...(status && !resource.hasStatus && { status }),
      apiVersion: resource.apiVersion,
      kind,
      metadata: {
        ...rest.metadata,
        name,
        uid: `${this.suffix()}${this.suffix()}-${this.version}`,
        resourceVersion: '',
        generation: 1,
        creationTimestamp: this.time.stamp(),
      },
    };
    fillDefaults(resource, object, true);
    mutate?.(object);
    this.admit?.(object, undefined);
    if (kind === CRD) this.served.set(kindDefinedBy(object), resourcesOf(object));
    return this.commit(
      undefined,
      kind !== CRD && (mutate ?? this.admit) ? copyOf(object) : object,
      by,
    );
  }

  patch(address: Address, patch: object, by: string, { ofStatus = false } = {}): Stored {
    const before = this.expect(address, (patch as Partial<Draft>).metadata);
    const resource = this.resource(before);
    const { status, ...rest } = merged(before, patch) as Stored;
    if (ofStatus) return this.setStatus(before, status, by);

    const after = copyOf({ ...rest, status: resource.hasStatus ? before.status : status });
    after.metadata.resourceVersion = before.metadata.resourceVersion;
    for (const field of ['labels', 'annotations', 'finalizers'] as const)
      if (Object.keys(after.metadata[field] ?? {}).length === 0)
        Reflect.deleteProperty(after.metadata, field);
    fillDefaults(resource, after, false);
    this.admit?.(after, before);
    refuseIllegal(before, after);
    // Binding a Pod to a Node is no update of it.
    const isBinding = before.spec?.nodeName !== after.spec?.nodeName;
    if (!isBinding && !isDeepStrictEqual(before.spec, after.spec))
      after.metadata.generation = (before.metadata.generation ?? 0) + 1;
    return this.commit(before, after, by);
  }

  applyStatus(address: Address, sent: Draft, manager: string, by: string): Stored {
    const before = this.expect(address, sent.metadata);
    const schema = this.resource(before).schema?.properties?.['status'];
    const owners = this.statusOwners.get(before.metadata.uid) ?? new Map();
    const status = applied(before.status, sent.status, schema, owners, manager) as Stored['status'];
    return this.setStatus(before, status, by, { manager, sent: sent.status });
  }

  /** Runs a request, and stores nothing of it. */
  dryRun<Result>(request: () => Result): Result {
    this.isDryRun = true;
    try {
      return request();
    } finally {
      this.isDryRun = false;
    }
  }

  /** Deletes an object, gracefully if it is a running Pod, and returns its last state. */
  delete(address: Address, options: DeleteOptions, by: string): Stored {
    const before = this.expect(address, options.preconditions);
    const { kind, spec, metadata } = before;
    if (kind === CRD) {
      const served = kindDefinedBy(before);
      for (const one of this.list(served)) this.commit(one, one, by, true);
      this.served.delete(served);
    }
    const isGraceful = kind === 'Pod' && spec?.nodeName !== undefined && !hasStopped(before);
    const grace = isGraceful
      ? (options.gracePeriodSeconds ?? spec.terminationGracePeriodSeconds ?? 0)
      : 0;
    const { propagationPolicy: policy } = options;
    const others = (metadata.finalizers ?? []).filter(
      (name) => name !== FOREGROUND && name !== ORPHAN,
    );
    const finalizers = policy ? others.concat(FINALIZER_OF[policy] ?? []) : metadata.finalizers;
    const isSooner = grace < (metadata.deletionGracePeriodSeconds ?? Infinity);
    const deletionFields = isSooner && {
      deletionTimestamp: this.time.stamp(grace * 1000),
      deletionGracePeriodSeconds: grace,
    };
    const generation = (metadata.generation ?? 0) + Number(!isDeleting(before));
    const after = {
      ...metadata,
      ...deletionFields,
      generation,
      finalizers: finalizers?.length ? finalizers : undefined,
    };
    return this.commit(before, copyOf({ ...before, metadata: after }), by);
  }

  private setStatus(
    before: Stored,
    status: Stored['status'],
    by: string,
    { manager = by, sent }: { manager?: string; sent?: unknown } = {},
  ): Stored {
    const resource = this.resource(before);
    const after = copyOf({ ...before, status });
    fillDefaults(resource, after, false);
    // Track field ownership only for Workloads: it is slow, and no other kind gets server-side
    // applies.
    if (before.kind === 'Workload') {
      const { uid } = before.metadata;
      const change = { before: before.status, after: after.status, sent };
      const schema = resource.schema?.properties?.['status'];
      this.statusOwners.set(
        uid,
        ownershipAfter(this.statusOwners.get(uid) ?? new Map(), manager, schema, change),
      );
    }
    return this.commit(before, after, by);
  }

  private commit(before: Stored | undefined, next: Stored, by: string, isForced = false): Stored {
    if (this.isDryRun) return next;
    const { finalizers, deletionGracePeriodSeconds: grace } = next.metadata;
    const isGone = isForced || (grace === 0 && !finalizers?.length);
    if (before && !isGone && isDeepStrictEqual(before, next)) return before;
    const after = {
      ...next,
      metadata: { ...next.metadata, resourceVersion: String(++this.version) },
    };
    const ofKind = this.objects.get(after.kind) ?? new Map<string, Stored>();
    this.objects.set(after.kind, ofKind);
    if (isGone) ofKind.delete(keyOf(after.metadata));
    else ofKind.set(keyOf(after.metadata), after);
    for (const listener of this.listeners) listener({ before, after, isGone, by });
    return after;
  }

  private expect({ kind, metadata }: Address, required: Partial<Meta> = {}): Stored {
    const found = this.get(kind, metadata);
    const named = `${this.resource({ kind }).plural} "${metadata.name}"`;
    if (!found) throw new Refusal(404, 'NotFound', `${named} not found`);
    const differs = (field: 'uid' | 'resourceVersion') =>
      (required[field] ?? found.metadata[field]) !== found.metadata[field];
    if (differs('uid') || differs('resourceVersion'))
      throw new Refusal(409, 'Conflict', `Operation cannot be fulfilled on ${named}`);
    return found;
  }

  private resource({ kind, apiVersion }: { kind: string; apiVersion?: string }): Resource {
    const versions = this.served.get(kind);
    const resource = versions?.find((one) => one.apiVersion === apiVersion) ?? versions?.[0];
    if (!resource) throw new Refusal(404, 'NotFound', 'the server could not find the resource');
    return resource;
  }

  private suffix(): string {
    return this.dice.between(36 ** 4, 36 ** 5 - 1).toString(36);
  }
}

function refuseIllegal(before: Stored, after: Stored): void {
  const invalid = (why: string) =>
    new Refusal(422, 'Invalid', `${before.kind} "${before.metadata.name}" is invalid: ${why}`);
  const isAdded = (name: string) => !before.metadata.finalizers?.includes(name);
  if (isDeleting(before) && after.metadata.finalizers?.some(isAdded))
    throw invalid('no new finalizers can be added if the object is being deleted');
  const isLocked = before.kind === 'Job' && (!before.spec?.suspend || before.status?.startTime);
  if (isLocked && !isDeepStrictEqual(before.spec?.template, after.spec?.template))
    throw invalid('spec.template: field is immutable');
}
