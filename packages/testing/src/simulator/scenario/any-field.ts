// Edits of any field of an object's spec, labels or annotations, whether or not it is set.
import { SCRIPT } from '../cluster/script.js';
import type { Dice } from '../dice.js';
import { isMap } from '../model/objects.js';
import type { Schema } from '../model/resources.js';

/** A value that holds no others, with the map or list that it is in. */
interface Field {
  readonly parent: Record<string, unknown>;
  readonly parentKey: string;
  readonly key: string;
}

/** What the API server would not let change, and the model does not check. */
const FIXED = new Set([SCRIPT, 'selector', 'completionMode']);
/** The maps whose entries may be removed. A CRD requires many other fields. */
const OPEN_MAPS = new Set(['labels', 'annotations', 'nodeSelector', 'requests']);

const NUMBERS = [0, 1, 3, 12];

export function fieldsIn(value: unknown, parentKey = ''): Field[] {
  if (!isMap(value) && !Array.isArray(value)) return [];
  const parent = value as Record<string, unknown>;
  return Object.keys(parent)
    .filter((key) => !FIXED.has(key))
    .flatMap((key) =>
      typeof parent[key] === 'object' ? fieldsIn(parent[key], key) : [{ parent, parentKey, key }],
    );
}

export function editField(dice: Dice, { parent, parentKey, key }: Field): void {
  const value = parent[key];
  if (OPEN_MAPS.has(parentKey) && dice.chance(0.5)) Reflect.deleteProperty(parent, key);
  else if (typeof value === 'number') parent[key] = dice.pick(NUMBERS);
  else if (typeof value === 'boolean') parent[key] = !value;
  else parent[key] = parentKey === 'requests' ? '6' : 'other';
}

/** The maps and lists in a value that a schema describes, each with its own schema. */
function partsOf(schema: Schema | boolean | undefined, value: unknown): [Schema, object][] {
  if (typeof schema !== 'object' || typeof value !== 'object' || !value) return [];
  const inner = Object.entries(value).flatMap(([key, part]) =>
    partsOf(schema.items ?? schema.properties?.[key] ?? schema.additionalProperties, part),
  );
  return [[schema, value], ...inner];
}

function anyValue(dice: Dice, schema: Schema): unknown {
  const { type, items, properties = {}, required = [] } = schema;
  if (schema.enum) return dice.pick(schema.enum);
  if (type === 'array') return items ? [anyValue(dice, items)] : [];
  if (type === 'boolean') return dice.chance(0.8);
  if (type === 'integer' || type === 'number') return dice.pick(NUMBERS);
  if (type !== 'object') return 'other';
  if (schema.additionalProperties)
    return { other: anyValue(dice, Object(schema.additionalProperties) as Schema) };
  const chosen = Object.entries(properties).filter(
    ([key]) => required.includes(key) || dice.chance(0.3),
  );
  return Object.fromEntries(chosen.map(([key, part]) => [key, anyValue(dice, part)]));
}

/** Sets or removes a field that a CRD's schema has, or removes a list's last item. */
export function editBySchema(dice: Dice, schema: Schema | undefined, spec: unknown): void {
  const edits = partsOf(schema, spec).flatMap(([{ properties = {}, required = [] }, part]) => {
    if (Array.isArray(part)) return [() => void part.pop()];
    return Object.entries(properties)
      .filter(([key]) => !required.includes(key))
      .map(([key, field]) => () => {
        if (key in part) Reflect.deleteProperty(part, key);
        else Reflect.set(part, key, anyValue(dice, field));
      });
  });
  dice.pick(edits)?.();
}

/** The merge patch that makes one value into another. */
export function patchBetween(before: unknown, after: unknown): unknown {
  if (!isMap(before) || !isMap(after)) return after ?? null;
  const keys = Object.keys({ ...before, ...after });
  return Object.fromEntries(keys.map((key) => [key, patchBetween(before[key], after[key])]));
}
