// Schema builders. Each gives a static type, a check, and OpenAPI that a CRD accepts.
import type { Condition } from '@headway-k8s/core';
import Type, { type Static, type TProperties, type TSchema } from 'typebox';
import { EMBEDS, type BuiltInType } from './embedded.js';

/** Further OpenAPI keywords, such as `default`, `maxLength` or `x-kubernetes-validations`. */
type Keywords = Readonly<Record<string, unknown>>;

const MAX_INT32 = 2 ** 31 - 1;

export const optional = Type.Optional;

export function text(description: string, more: Keywords = {}) {
  return Type.String({ description, ...more });
}

export function flag(description: string, more: Keywords = {}) {
  return Type.Boolean({ description, ...more });
}

export function int32(description: string, more: Keywords = {}) {
  const bounds = { minimum: -MAX_INT32 - 1, maximum: MAX_INT32 };
  return Type.Integer({ description, format: 'int32', ...bounds, ...more });
}

export function int64(description: string, more: Keywords = {}) {
  return Type.Integer({ description, format: 'int64', ...more });
}

export function decimal(description: string, more: Keywords = {}) {
  return Type.Number({ description, ...more });
}

export function time(description: string, more: Keywords = {}) {
  return text(description, { format: 'date-time', ...more });
}

export function oneOf<const Value extends string>(
  description: string,
  values: readonly Value[],
  more: Keywords = {},
) {
  return Type.Unsafe<Value>({ type: 'string', enum: values, description, ...more });
}

export function object<Properties extends TProperties>(
  description: string,
  properties: Properties,
  more: Keywords = {},
) {
  return Type.Object(properties, { description, ...more });
}

export function listOf<Item extends TSchema>(description: string, item: Item, more: Keywords = {}) {
  return Type.Array(item, { description, ...more });
}

/** A list whose items are told apart by one field, which must be unique. */
export function keyedList<Item extends TSchema>(
  description: string,
  key: string,
  item: Item,
  more: Keywords = {},
) {
  const keyed = { 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': [key] };
  return listOf(description, item, { ...keyed, ...more });
}

export function mapOf<Value extends TSchema>(
  description: string,
  value: Value,
  more: Keywords = {},
) {
  return Type.Unsafe<Record<string, Static<Value>>>({
    type: 'object',
    additionalProperties: value,
    description,
    ...more,
  });
}

/** An object that the API server stores as given. `described` names fields it should still know. */
export function opaque<T>(description: string, described?: TProperties, more: Keywords = {}) {
  const shape = described ? Type.Object(described) : { type: 'object' };
  return Type.Unsafe<T>({
    ...shape,
    'x-kubernetes-preserve-unknown-fields': true,
    description,
    ...more,
  });
}

/** One of Kubernetes' own types, which the API server stores as given. */
export function embedded<T>(type: BuiltInType, description: string, more: Keywords = {}) {
  return opaque<T>(description, undefined, { ...more, [EMBEDS]: type });
}

/** A CEL rule, which the API server checks even when no webhook runs. */
export function rules(...checks: readonly (readonly [rule: string, message: string])[]): Keywords {
  return { 'x-kubernetes-validations': checks.map(([rule, message]) => ({ rule, message })) };
}

export const immutable = rules(['self == oldSelf', 'cannot be changed']);

export function conditions(description: string) {
  const condition = object('One aspect of the current state.', {
    type: text('The aspect, as one CamelCase word.', { maxLength: 316 }),
    status: oneOf('Whether it holds.', ['True', 'False', 'Unknown']),
    reason: text('The cause, as one CamelCase word.', { minLength: 1, maxLength: 1024 }),
    message: text('The cause, for a person.', { maxLength: 32_768 }),
    lastTransitionTime: time('When the status last changed.'),
    observedGeneration: optional(int64('The generation that this describes.', { minimum: 0 })),
  });
  return keyedList(description, 'type', Type.Unsafe<Condition>(condition));
}

const DECIMAL = '[+-]?([0-9]+(\\.[0-9]*)?|\\.[0-9]+)';

/** An amount that the operator writes, which the API server need not check. */
export function amount(description: string, more = {}) {
  return Type.Unsafe<string | number>({
    anyOf: [{ type: 'integer' }, { type: 'string' }],
    'x-kubernetes-int-or-string': true,
    description,
    ...more,
  });
}

/** An amount that a person writes, such as `500m` or `36Gi`. */
export function quantity(description: string, more = {}) {
  const pattern = `^${DECIMAL}([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]+)?$`;
  return amount(description, { pattern, ...more });
}
