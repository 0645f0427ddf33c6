/** Cached objects never change, so what follows from a spec is worked out once for all who ask. */
export function oncePerSpec<Spec extends object, Result extends object>(
  derive: (spec?: Spec) => Result,
): (spec?: Spec) => Result {
  const known = new WeakMap<Spec, Result>();
  return (spec) => {
    const result = (spec && known.get(spec)) ?? derive(spec);
    if (spec) known.set(spec, result);
    return result;
  };
}
