/**
 * Remembers a pure function's result for each cached object, or part of one. Those are frozen, and
 * most outlast many passes. Any other object may yet change, and is not remembered.
 */
export function memoized<Key extends object, Value>(
  compute: (key: Key) => NonNullable<Value>,
): (key: Key) => NonNullable<Value> {
  const known = new WeakMap<Key, NonNullable<Value>>();
  return (key) => {
    let value = known.get(key);
    if (value !== undefined) return value;
    value = compute(key);
    if (Object.isFrozen(key)) known.set(key, value);
    return value;
  };
}

/** Calls a function at most once, when its result is first needed. */
export function lazy<Value extends object>(compute: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= compute());
}
