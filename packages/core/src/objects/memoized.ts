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

/** Remembers the last result for a view, so that a decision and its stall policy share the work. */
export function oncePerView<Subject, View extends object, Value>(
  compute: (subject: Subject, view: View) => Value,
): (subject: Subject, view: View) => Value {
  const known = new WeakMap<View, { readonly subject: Subject; readonly value: Value }>();
  return (subject, view) => {
    const last = known.get(view);
    if (last?.subject === subject) return last.value;
    const value = compute(subject, view);
    known.set(view, { subject, value });
    return value;
  };
}
