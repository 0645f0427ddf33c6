import type { TSchema } from 'typebox';
import { Compile, type Validator } from 'typebox/schema';
import type { FieldError } from './field-errors.js';

const validators = new WeakMap<TSchema, Validator>();

function fieldPath(pointer: string, ...more: string[]): string {
  const steps = pointer.split('/').slice(1);
  return [...steps.map((step) => step.replaceAll('~1', '/').replaceAll('~0', '~')), ...more]
    .map((step) => (/^\d+$/.test(step) ? `[${step}]` : `.${step}`))
    .join('')
    .replace(/^\./, '');
}

/** Where a value departs from a TypeBox schema. */
export function schemaErrors(schema: TSchema, value: unknown): FieldError[] {
  const validator = validators.get(schema) ?? Compile(schema);
  validators.set(schema, validator);
  if (validator.Check(value)) return [];

  const [, errors] = validator.Errors(value);
  return errors.flatMap((error): FieldError[] => {
    const at = (message: string, ...more: string[]): FieldError => ({
      field: fieldPath(error.instancePath, ...more),
      message,
    });
    switch (error.keyword) {
      case 'required':
        return error.params.requiredProperties.map((name) => at('is required', name));
      case 'boolean':
        return [at('is not a supported field')];
      case 'additionalProperties':
        // Each offending property has an error of its own.
        return [];
      case 'enum':
        return [at(`must be one of ${error.params.allowedValues.map(String).join(', ')}`)];
      default:
        return [at(error.message)];
    }
  });
}
