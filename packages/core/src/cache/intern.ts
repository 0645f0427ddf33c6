// Objects are mostly like their last version, or like their siblings, so a cache holds each part once.
import { hasDigits } from '../objects/json.js';
import { isContainer } from '../objects/merge-patch.js';
import { cutNesting, MAX_LEVELS } from '../objects/nesting.js';

/**
 * The same JSON, frozen and cut to the nesting limit. Each part that `model`, which is an earlier
 * result, has at the same place is taken from there. `value` itself is used up.
 */
export function intern<T>(value: T, model: unknown, level = 1): T {
  // Two strings can be equal and still be stored twice.
  if (value === model) return model as T;
  if (!isContainer(value) || Object.isFrozen(value)) return value;
  if (level >= MAX_LEVELS) cutNesting(value, level);

  const isAlike = isContainer(model) && Array.isArray(model) === Array.isArray(value);
  const isSame = Array.isArray(value)
    ? internItems(value, isAlike ? (model as unknown as unknown[]) : [], level + 1)
    : internFields(value, isAlike ? model : {}, level + 1);
  // Equal numbers may stand for different long integers.
  return isAlike && isSame && !hasDigits(value) && !hasDigits(model)
    ? (model as T)
    : Object.freeze(value);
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
  // The order counts, as it shows in a hash of the JSON.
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
