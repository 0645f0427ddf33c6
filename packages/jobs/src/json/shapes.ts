// The API server stores Pod templates unchecked, so each operator checks the parts that it reads.
import { schemaErrors, type FieldError } from '@headway-k8s/core';
import Type, { type TProperties, type TSchema } from 'typebox';

const partial = <Properties extends TProperties>(properties: Properties) =>
  Type.Partial(Type.Object(properties));
const text = Type.String();
const amounts = Type.Record(text, Type.Unknown());

/** The pieces of such a check. */
export const Shape = {
  partial,
  text,
  textMap: Type.Record(text, text),
  namedList: Type.Array(Type.Object({ name: text })),
  resources: partial({ requests: amounts, limits: amounts }),
};

/** Where a value departs from a shape. `path` is where the value is in its object. */
export function shapeErrors(shape: TSchema, value: unknown, path: string): FieldError[] {
  return schemaErrors(shape, value).map(({ field, message }) => ({
    field: `${path}.${field}`,
    message,
  }));
}
