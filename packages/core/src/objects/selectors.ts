import { isJsonObject } from './merge-patch.js';
import { isLabelKey, isLabelValue } from './names.js';
import { controllerOf, type KubeObject, type Labels } from './object.js';

interface Requirement {
  readonly key: string;
  /** `In`, `NotIn`, `Exists` or `DoesNotExist`. */
  readonly operator: string;
  readonly values?: readonly string[];
}

export interface LabelSelector {
  readonly matchLabels?: Labels;
  readonly matchExpressions?: readonly Requirement[];
}

export interface Selection {
  readonly namespace?: string;
  readonly labels?: LabelSelector;
  /** Fields that must equal these values, such as `metadata.name` or `spec.nodeName`. */
  readonly fields?: Readonly<Record<string, string>>;
}

export function hasLabel(key: string): LabelSelector {
  return { matchExpressions: [{ key, operator: 'Exists' }] };
}

function requirementsOf({ matchLabels = {}, matchExpressions = [] }: LabelSelector): Requirement[] {
  const equalities = Object.entries(matchLabels).map(([key, value]) => ({
    key,
    operator: 'In',
    values: [value],
  }));
  return [...equalities, ...matchExpressions];
}

/**
 * Reads a label safely, even for a key such as `constructor`, which a plain lookup would find on
 * any object.
 */
export function labelOf(labels: Labels | undefined, key: string): string | undefined {
  return labels && Object.hasOwn(labels, key) ? labels[key] : undefined;
}

function meets({ key, operator, values = [] }: Requirement, labels: Labels | undefined): boolean {
  const value = labelOf(labels, key);
  switch (operator) {
    case 'In':
      return value !== undefined && values.includes(value);
    case 'NotIn':
      return value === undefined || !values.includes(value);
    case 'Exists':
      return value !== undefined;
    case 'DoesNotExist':
      return value === undefined;
    default:
      throw new Error(`unknown label selector operator ${JSON.stringify(operator)}`);
  }
}

export function matchesSelector(selector: LabelSelector, labels: Labels | undefined): boolean {
  const { matchLabels, matchExpressions } = selector;
  for (const key in matchLabels) {
    const value = labelOf(labels, key);
    if (value === undefined || value !== matchLabels[key]) return false;
  }
  return matchExpressions?.every((requirement) => meets(requirement, labels)) ?? true;
}

export function fieldOf(object: KubeObject, path: string): string {
  const value = path
    .split('.')
    .reduce<unknown>((at, step) => (isJsonObject(at) ? at[step] : undefined), object);
  return typeof value === 'string' ? value : value === undefined ? '' : JSON.stringify(value);
}

export function isSelected(
  { namespace, labels = {}, fields = {}, controller }: Selection & { readonly controller?: string },
  object: KubeObject,
): boolean {
  return (
    (controller === undefined || controller === controllerOf(object)?.uid) &&
    (namespace === undefined || namespace === object.metadata.namespace) &&
    matchesSelector(labels, object.metadata.labels) &&
    Object.entries(fields).every(([path, value]) => fieldOf(object, path) === value)
  );
}

/**
 * Formats a selector for a query string. It throws for an invalid label, which could otherwise
 * inject syntax.
 */
export function selectorText(selector: LabelSelector): string {
  return requirementsOf(selector)
    .map(({ key, operator, values = [] }) => {
      const invalid = isLabelKey(key) ? values.find((value) => !isLabelValue(value)) : key;
      if (invalid !== undefined)
        throw new Error(`${JSON.stringify(invalid)} is not valid in a label`);
      switch (operator) {
        case 'In':
          return values.length === 1 ? `${key}=${values.join()}` : `${key} in (${values.join()})`;
        case 'NotIn':
          return `${key} notin (${values.join()})`;
        case 'Exists':
          return key;
        case 'DoesNotExist':
          return `!${key}`;
        default:
          throw new Error(`unknown label selector operator ${JSON.stringify(operator)}`);
      }
    })
    .join();
}
