import { isContainer } from '../objects/merge-patch.js';
import type { KubeObject } from '../objects/object.js';

/** About what V8 spends on an object or a list, and on each of its entries. */
const CONTAINER_BYTES = 32;
const ENTRY_BYTES = 16;
/** Objects up to this size are not counted. An ordinary Pod has about a quarter of it. */
const MAX_SMALL_BYTES = 64 * 1024;

/**
 * Counts two bytes a character, since V8 stores a whole string so if one character is past Latin-1.
 */
const scalarBytes = (value: unknown): number => (typeof value === 'string' ? 2 * value.length : 0);

/** A container's own bytes, and what `inner` gives for each container in it. */
function bytesOf(container: object, inner: (part: object) => number): number {
  let bytes = CONTAINER_BYTES;
  const add = (value: unknown): void => {
    bytes += ENTRY_BYTES + (isContainer(value) ? inner(value) : scalarBytes(value));
  };
  if (Array.isArray(container)) container.forEach(add);
  else {
    for (const key in container) {
      bytes += key.length;
      add((container as Record<string, unknown>)[key]);
    }
  }
  return bytes;
}

const wholeBytesOf = (container: object): number => bytesOf(container, wholeBytesOf);

/**
 * The sizes of top-level fields, so that a list's item, or a spec that has not changed, is walked
 * once.
 */
const knownBytes = new WeakMap<object, number>();

function partBytesOf(part: object): number {
  const known = knownBytes.get(part);
  if (known !== undefined) return known;
  const bytes = wholeBytesOf(part);
  if (Object.isFrozen(part)) knownBytes.set(part, bytes);
  return bytes;
}

interface Account {
  bytes: number;
  /**
   * How many parents refer to each counted part. A part that sibling objects share is counted once.
   */
  readonly parents: Map<object, number>;
}

interface ByteLimits {
  readonly namespace: number;
  readonly total: number;
}

/** The memory that large objects take in one operator's caches, by namespace. */
export class ByteBudget {
  private readonly accounts = new Map<string, Account>();
  private total = 0;

  constructor(private readonly limits: ByteLimits) {}

  /**
   * Whether an object is large enough to count. Cluster-wide objects never do, as tenants cannot
   * write them.
   */
  static counts(object: { readonly metadata: { readonly namespace?: string } }): boolean {
    return (
      object.metadata.namespace !== undefined && bytesOf(object, partBytesOf) > MAX_SMALL_BYTES
    );
  }

  isExceeded(namespace: string | undefined): boolean {
    return this.shareUsed(namespace) > 1;
  }

  /** Whether one more large object can be expected to fit. */
  hasRoom(namespace: string | undefined): boolean {
    return this.shareUsed(namespace) < 0.9;
  }

  add(object: KubeObject): void {
    this.change(object, 1);
  }

  remove(object: KubeObject): void {
    this.change(object, -1);
  }

  private shareUsed(namespace = ''): number {
    const used = this.accounts.get(namespace)?.bytes ?? 0;
    return Math.max(used / this.limits.namespace, this.total / this.limits.total);
  }

  private change(object: KubeObject, step: 1 | -1): void {
    const { namespace = '' } = object.metadata;
    const account = this.accounts.get(namespace) ?? {
      bytes: 0,
      parents: new Map<object, number>(),
    };
    const visit = (part: object): number => {
      const before = account.parents.get(part) ?? 0;
      const after = before + step;
      if (after > 0) account.parents.set(part, after);
      else account.parents.delete(part);
      return before === 0 || after === 0 ? bytesOf(part, visit) : 0;
    };
    const bytes = step * visit(object);
    account.bytes += bytes;
    this.total += bytes;
    if (account.parents.size > 0) this.accounts.set(namespace, account);
    else this.accounts.delete(namespace);
  }
}
