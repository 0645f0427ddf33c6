// What is wrong with one value in itself, whatever is inside it.
import { parseQuantity, schemaErrors } from '@headway-k8s/core';
import { isMapping } from '../manifests/unpack.js';
import { nearest } from '@headway-k8s/inspect';
import type { Schema } from './schema.js';

const MAX_QUOTED = 40;
const NOT_A_QUANTITY = 'must be a quantity, such as 2, 500m or 4Gi';

const TYPES = {
  object: ['a map', isMapping],
  array: ['a list', Array.isArray],
  string: ['text', (value: unknown) => typeof value === 'string'],
  integer: ['a whole number', Number.isInteger],
  number: ['a number', Number.isFinite],
  boolean: ['true or false', (value: unknown) => typeof value === 'boolean'],
} as const;

function describe(value: unknown): string {
  if (typeof value === 'number' || typeof value === 'boolean') return String(value);
  if (typeof value === 'string') {
    return JSON.stringify(value.length > MAX_QUOTED ? `${value.slice(0, MAX_QUOTED)}…` : value);
  }
  return value === null ? 'empty' : Array.isArray(value) ? 'a list' : 'a map';
}

export function typeFault(schema: Schema, value: unknown): string | undefined {
  const either = schema['x-kubernetes-int-or-string'] && (['integer', 'string'] as const);
  const allowed = either || (schema.type ? [schema.type] : []);
  if (allowed.length === 0 || allowed.some((type) => TYPES[type][1](value))) return undefined;

  const wanted = allowed.map((type) => TYPES[type][0]).join(' or ');
  const isBare = typeof value === 'number' || typeof value === 'boolean';
  const isQuoted = typeof value === 'string' && /^(-?[\d.]+|true|false)$/.test(value);
  const advice =
    isBare && allowed.includes('string')
      ? '; put it in quotes'
      : isQuoted && allowed.some((type) => type !== 'object' && type !== 'array')
        ? '; take off the quotes'
        : '';
  return `must be ${wanted}, not ${describe(value)}${advice}`;
}

const LIMIT = /^(min|max|exclusive|pattern$|multipleOf$|format$)/;
const limits = new WeakMap<Schema, object>();

/** Its bounds and patterns alone, as one object for each schema, so that they are compiled once. */
function limitsOf(schema: Schema): object {
  const found =
    limits.get(schema) ??
    Object.fromEntries(Object.entries(schema).filter(([keyword]) => LIMIT.test(keyword)));
  limits.set(schema, found);
  return found;
}

/** For a value of the right type. */
export function valueFault(schema: Schema, value: unknown): string | undefined {
  const butIs = `, not ${describe(value)}`;
  if (schema.enum && !schema.enum.includes(value as string)) {
    const choices = schema.enum.filter(Boolean);
    const meant = nearest(String(value), choices);
    return `must be one of ${choices.join(', ')}${butIs}${meant ? `; did you mean ${meant}?` : ''}`;
  }
  if (schema.format === 'quantity') {
    return parseQuantity(value) === undefined ? NOT_A_QUANTITY + butIs : undefined;
  }
  const own = limitsOf(schema);
  const [broken] = Object.keys(own).length > 0 ? schemaErrors(own, value) : [];
  const isQuantity = schema['x-kubernetes-int-or-string'] && typeof value === 'string';
  return broken && (isQuantity ? NOT_A_QUANTITY + butIs : broken.message);
}
