import { indexBy, type Index, type ListQuery } from '../decision/view.js';
import type { Kind } from '../objects/kind.js';
import type { KubeObject } from '../objects/object.js';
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

/** Chooses the index that answers a list query: by its namespace, and its first label or field. */
export function narrowing<T extends KubeObject>(
  kind: Kind<T>,
  { namespace, labels = {}, fields = {} }: ListQuery,
): { name: string; key: string; define(): Index<T, Set<T>> } {
  const [label] = Object.entries(labels);
  const [field] = label ? [] : Object.entries(fields);
  const valueOf = (object: T): string | undefined =>
    label ? labelOf(object.metadata.labels, label[0]) : field ? fieldOf(object, field[0]) : '';
  const scoped = namespace !== undefined;

  return {
    name: [scoped, label?.[0], field?.[0]].join(),
    key: `${namespace ?? ''}/${(label ?? field)?.[1] ?? ''}`,
    define: () =>
      indexBy(kind, (object) => {
        const value = valueOf(object);
        return value === undefined
          ? []
          : [`${(scoped && object.metadata.namespace) || ''}/${value}`];
      }),
  };
}
