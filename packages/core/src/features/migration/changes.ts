// Lists what a patch would change, ignoring differences in how two operators write the same thing.
import { isContainer, isJsonObject, type JsonObject } from '../../objects/merge-patch.js';

export interface Change {
  readonly path: string;
  readonly from: unknown;
  readonly to: unknown;
}

const OWN_KEY = /^([a-z0-9.-]+\.)?headway\.dev\//;
const TIMESTAMP = /^\d{4}-\d\d-\d\dT[\d:.]+Z$/;
/** Status fields that only describe other fields, and so are ignored. */
const COMMENTARY = /^status\.(.+\.)?(message|observedGeneration)$/;
/**
 * Lists whose strings are safe to log as part of a path. Other strings may be secrets, as in a
 * container's `args`.
 */
const LISTS_OF_NAMES = /^(status\.|metadata\.finalizers$)/;

const isTime = (value: unknown) => typeof value === 'string' && TIMESTAMP.test(value);
/**
 * Treats a zero as absent, since one operator may omit what the other writes. That includes the
 * quantity `"0"`.
 */
const isZero = (value: unknown) => !value || value === '0';
const listOf = (value: unknown): unknown[] => (Array.isArray(value) ? value : []);

/** Whether each condition is `True`, by type. An absent condition counts as false. */
function truthsOf(conditions: unknown): JsonObject {
  return Object.fromEntries(
    listOf(conditions)
      .filter(isJsonObject)
      .map(({ type, status }) => [String(type), status === 'True']),
  );
}

/** Keys a list's items by name where they have one, so that their order does not matter. */
function itemsOf(path: string, list: unknown): JsonObject {
  const items = listOf(list);
  const textIsName = LISTS_OF_NAMES.test(path);
  const names = items.map((item) => (isJsonObject(item) ? item['name'] : textIsName && item));
  const areKeys =
    names.every((name) => typeof name === 'string') && new Set(names).size === names.length;
  return Object.fromEntries(
    items.map((item, index) => {
      const name = areKeys ? names[index] : undefined;
      return name === undefined ? [index, item] : [name, name === item ? true : item];
    }),
  );
}

function fieldsOf(path: string, value: unknown): JsonObject {
  if (path.endsWith('.conditions')) return truthsOf(value);
  return isJsonObject(value) ? value : itemsOf(path, value);
}

/**
 * If `merges`, `to` is a merge patch and fields that it omits stay. Otherwise it is the whole new
 * value.
 */
function* compare(path: string, from: unknown, to: unknown, merges: boolean): Generator<Change> {
  if (COMMENTARY.test(path) || isTime(from) || isTime(to)) return;
  if (!isContainer(from) && !isContainer(to)) {
    if (from !== to && !(isZero(from) && isZero(to))) yield { path, from, to };
    return;
  }
  const before = fieldsOf(path, from);
  const after = fieldsOf(path, to);
  const keeps = merges && isJsonObject(to);
  for (const key of Object.keys(keeps ? after : { ...before, ...after })) {
    const inner = path ? `${path}.${key}` : key;
    if (!OWN_KEY.test(key)) yield* compare(inner, before[key], after[key], keeps);
  }
}

export function changesBy(mergePatch: JsonObject, stored: object): Change[] {
  return [...compare('', stored, mergePatch, true)];
}

/** The changes of a server-side apply, which leaves other managers' conditions as they are. */
export function changesByApplying(status: unknown, stored: object): Change[] {
  const [before = {}, after = {}] = [(stored as JsonObject)['status'], status].map((one) =>
    fieldsOf('', one),
  );
  const truths = { ...truthsOf(before['conditions']), ...truthsOf(after['conditions']) };
  const conditions = Object.entries(truths).map(([type, holds]) => ({
    type,
    status: holds && 'True',
  }));
  return changesBy({ status: { ...after, conditions } }, stored);
}
