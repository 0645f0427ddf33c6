// Saves memory by sharing the parts that an object has in common with its last version or a
// sibling.
import { hasDigits } from '../objects/json.js';
import { isContainer } from '../objects/merge-patch.js';
import { cutNesting, MAX_LEVELS } from '../objects/nesting.js';

/**
 * Returns the same JSON, cut to the nesting limit and with its maps frozen. Where `model`, an earlier
 * result, has an equal part at the same place, that part is reused. `value` is changed in place.
 */
export function intern<T>(value: T, model: unknown, level = 1): T {
  // Return the model's string, since two equal strings can still be stored twice.
  if (value === model) return model as T;
  if (!isContainer(value) || Object.isFrozen(value)) return value;
  if (level >= MAX_LEVELS) cutNesting(value, level);

  const isAlike = isContainer(model) && Array.isArray(model) === Array.isArray(value);
  const isSame = Array.isArray(value)
    ? internItems(value, isAlike ? (model as unknown as unknown[]) : [], level + 1)
    : internFields(value, isAlike ? model : {}, level + 1);
  // Do not share parts that hold long integers, since different ones can round to the same number.
  if (isAlike && isSame && !hasDigits(value) && !hasDigits(model)) return model as T;
  // Lists are left to their `readonly` types, as V8 searches a frozen one seven times as slowly.
  return Array.isArray(value) ? value : Object.freeze(value);
}

function internItems(items: unknown[], model: readonly unknown[], level: number): boolean {
  let isSame = items.length === model.length;
  for (let index = 0; index < items.length; index++) {
    const known = model[index];
    if ((items[index] = intern(items[index], known, level)) !== known) isSame = false;
  }
  return isSame;
}

function internFields(
  fields: Record<string, unknown>,
  model: Readonly<Record<string, unknown>>,
  level: number,
): boolean {
  // Key order must match too, because it changes a hash of the JSON.
  const order = Object.keys(model);
  let count = 0;
  let isSame = true;
  for (const key in fields) {
    const isInPlace = order[count++] === key;
    const known = isInPlace || Object.hasOwn(model, key) ? model[key] : undefined;
    if ((fields[key] = intern(fields[key], known, level)) !== known || !isInPlace) isSame = false;
  }
  return isSame && count === order.length;
}
