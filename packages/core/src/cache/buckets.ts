import type { Index, ListQuery } from '../decision/view.js';
import type { Kind } from '../objects/kind.js';
import { controllerOf, type KubeObject } from '../objects/object.js';
import { fieldOf, labelOf } from '../objects/selectors.js';

/** The live state of one index. */
export class Buckets<T extends KubeObject, Bucket> {
  private readonly byKey = new Map<string, { readonly bucket: Bucket; size: number }>();

  constructor(
    readonly id: number,
    private readonly index: Index<T, Bucket>,
    objects: Iterable<T>,
  ) {
    for (const object of objects) this.move(undefined, object);
  }

  get(key: string): Bucket {
    return this.byKey.get(key)?.bucket ?? this.index.empty();
  }

  /**
   * Moves an object from its old buckets to its new ones, and returns the keys of those that
   * changed.
   */
  move(before: T | undefined, after: T | undefined): string[] {
    const left = before ? this.update(before, 'remove') : new Set<string>();
    const joined = after ? this.update(after, 'add') : new Set<string>();
    const keys = [...new Set([...left, ...joined])];
    const stays = (key: string) => left.has(key) && joined.has(key);
    const isSame = before && after && keys.some(stays) && this.addsTheSame(before, after);
    return isSame ? keys.filter((key) => !stays(key)) : keys;
  }

  private addsTheSame(before: T, after: T): boolean {
    const { index } = this;
    const bucketOf = (object: T): Bucket => {
      const bucket = index.empty();
      index.add(bucket, object);
      return bucket;
    };
    return index.equals?.(bucketOf(before), bucketOf(after)) ?? false;
  }

  private update(object: T, operation: 'add' | 'remove'): Set<string> {
    const keys = new Set(this.index.keys(object));
    for (const key of keys) {
      const entry = this.byKey.get(key) ?? { bucket: this.index.empty(), size: 0 };
      this.index[operation](entry.bucket, object);
      entry.size += operation === 'add' ? 1 : -1;
      if (entry.size > 0) this.byKey.set(key, entry);
      else this.byKey.delete(key);
    }
    return keys;
  }
}

/** What a list query is narrowed by: its controller, or else its first label or field. */
function narrowestPartOf({ controller, labels = {}, fields = {} }: ListQuery): {
  readonly name: string;
  readonly value: string;
  readonly valueOf: (object: KubeObject) => string | undefined;
} {
  const [label] = Object.entries(labels);
  const [field] = Object.entries(fields);
  if (controller !== undefined)
    return { name: 'controller', value: controller, valueOf: (one) => controllerOf(one)?.uid };
  if (label) {
    const [key, value] = label;
    return { name: `label ${key}`, value, valueOf: (one) => labelOf(one.metadata.labels, key) };
  }
  if (!field) return { name: '', value: '', valueOf: () => '' };
  const [path, value] = field;
  return { name: `field ${path}`, value, valueOf: (one) => fieldOf(one, path) };
}

const isBefore = ({ metadata: a }: KubeObject, { metadata: b }: KubeObject): boolean =>
  a.namespace === b.namespace ? a.name < b.name : (a.namespace ?? '') < (b.namespace ?? '');

function placeIn(sorted: readonly KubeObject[], object: KubeObject): number {
  let low = 0;
  for (let high = sorted.length; low < high;) {
    const middle = (low + high) >> 1;
    if (isBefore(sorted[middle] ?? object, object)) low = middle + 1;
    else high = middle;
  }
  return low;
}

interface Narrowing<T extends KubeObject> {
  readonly name: string;
  readonly key: string;
  /** Whether every object in the bucket matches the query. */
  readonly isExact: boolean;
  /** Its buckets are in order of name, which makes it cheap for a reader to sort them so. */
  define(): Index<T, T[]>;
}

/** Chooses the index that answers a list query: by its namespace, and its narrowest part. */
export function narrowing<T extends KubeObject>(kind: Kind<T>, query: ListQuery): Narrowing<T> {
  const { name, value: wanted, valueOf } = narrowestPartOf(query);
  const { namespace, controller, labels = {}, fields = {} } = query;
  const scoped = namespace !== undefined;
  const parts = Object.keys(labels).length + Object.keys(fields).length;

  return {
    name: [scoped, name].join(),
    key: `${namespace ?? ''}/${wanted}`,
    isExact: parts + Number(controller !== undefined) <= 1,
    define: () => ({
      kind,
      keys(object) {
        const value = valueOf(object);
        return value === undefined
          ? []
          : [`${(scoped && object.metadata.namespace) || ''}/${value}`];
      },
      empty: () => [],
      add: (bucket, object) => bucket.splice(placeIn(bucket, object), 0, object),
      remove: (bucket, object) => bucket.splice(placeIn(bucket, object), 1),
    }),
  };
}
