// What the API server does with a schema: it drops nulls and unknown fields, fills in defaults,
// and then validates.
import { draftOf, type ObjectMeta } from '@headway-k8s/core';
import { withDigitsOf } from '@headway-k8s/core/internal';
import { fieldIn, isMapping, type Fields } from '../manifests/unpack.js';
import { embeddedSchema, KUBERNETES_RELEASE } from './built-in-types.js';
import { holds } from './cel.js';
import { labelErrors } from './metadata.js';
import { asError, type Remark } from './report.js';
import { propertyOf, type Schema } from './schema.js';
import { guessField } from './spelling.js';
import { typeFault, valueFault } from './values.js';

export interface Conformed {
  /** As it would be stored. */
  readonly value: unknown;
  readonly remarks: readonly Remark[];
  /** Whether it has the shape that admission rules count on. */
  readonly isReadable: boolean;
  /** Fields that are missing only because they are misspelt, which has been said. */
  readonly misspelt: readonly string[];
}

class Walk {
  readonly remarks: Remark[] = [];
  readonly misspelt: string[] = [];
  /** Counts what makes a value unsafe to read, which an unknown field does not. */
  refusals = 0;

  context(schema: Schema, value: unknown, field: string, parent?: Schema): unknown {
    const wrongType = typeFault(schema, value);
    if (wrongType) {
      this.refuse(field, wrongType);
      return value;
    }
    if (schema['x-kubernetes-preserve-unknown-fields']) {
      // It is stored as written, and the operators' rules are made to read it so.
      const { refusals } = this;
      this.context(embeddedSchema(schema) ?? {}, value, field, parent);
      this.refusals = refusals;
      return value;
    }

    const before = this.refusals;
    const stored = this.contentsOf(schema, value, field, parent);
    if (stored !== value) withDigitsOf(value as object, stored as object);
    const wrongValue = valueFault(schema, stored);
    if (wrongValue) this.refuse(field, wrongValue);
    if (this.refusals === before) this.applyRules(schema, stored, field);
    return stored;
  }

  private refuse(field: string, message: string): void {
    this.refusals++;
    this.remarks.push(asError({ field, message }));
  }

  private contentsOf(schema: Schema, value: unknown, field: string, parent?: Schema): unknown {
    const { items, properties, additionalProperties: each } = schema;
    if (items && Array.isArray(value)) {
      const stored = value.map((item, i) => this.context(items, item, `${field}[${i}]`, parent));
      this.refuseTwins(schema, stored, field);
      return stored;
    }
    if (!isMapping(value)) return value;
    if (properties) return this.fieldsOf(schema, value, field, parent);
    if (!each) return value;
    const entries = Object.entries(value).flatMap(([key, given]) => {
      const at = /^[\w-]+$/.test(key) ? `${field}.${key}` : `${field}[${key}]`;
      const item = given ?? each.default;
      return item === undefined ? [] : [[key, this.context(each, item, at)] as const];
    });
    return Object.fromEntries(entries);
  }

  private fieldsOf(schema: Schema, value: Fields, field: string, parent?: Schema): Fields {
    for (const name of Object.keys(value).filter((one) => !propertyOf(schema, one))) {
      this.reportUnknown(name, schema, field, parent);
    }
    const stored: Fields = {};
    for (const [name, property] of Object.entries(schema.properties ?? {})) {
      const at = fieldIn(field, name);
      const given =
        value[name] ?? (property.default === undefined ? null : draftOf(property.default));
      if (given !== null) stored[name] = this.context(property, given, at, schema);
      else if (!schema.required?.includes(name)) continue;
      else if (this.misspelt.includes(at)) this.refusals++;
      else this.refuse(at, 'is required');
    }
    return stored;
  }

  private reportUnknown(name: string, schema: Schema, within: string, parent?: Schema): void {
    const field = fieldIn(within, name);
    const guess = guessField(name, schema, parent);
    if (guess?.meant) this.misspelt.push(fieldIn(within, guess.meant));
    if (schema.builtIn && schema.builtIn !== 'ObjectMeta' && !guess) {
      const message = `is not a field of ${schema.builtIn} in Kubernetes ${KUBERNETES_RELEASE}`;
      this.remarks.push({ level: 'warning', field, message });
      return;
    }
    const message = `is not a known field${guess ? `; ${guess.hint}` : ''}`;
    this.remarks.push(asError({ field, message }));
  }

  private refuseTwins(schema: Schema, items: readonly unknown[], field: string): void {
    const keys = schema['x-kubernetes-list-map-keys'];
    if (!keys) return;
    const seen = new Map<string, number>();
    for (const [index, item] of items.entries()) {
      if (!isMapping(item) || keys.some((key) => item[key] === undefined)) continue;
      const identity = JSON.stringify(keys.map((key) => item[key]));
      const first = seen.get(identity);
      if (first === undefined) seen.set(identity, index);
      else
        this.refuse(`${field}[${index}].${keys[0] ?? ''}`, `is the same as in ${field}[${first}]`);
    }
  }

  private applyRules(schema: Schema, self: unknown, field: string): void {
    if (schema.builtIn === 'ObjectMeta') {
      this.remarks.push(...labelErrors(self as ObjectMeta, field).map(asError));
    }
    for (const { rule, message } of schema['x-kubernetes-validations'] ?? []) {
      // Such a rule is for updates alone.
      if (rule.includes('oldSelf')) continue;
      const verdict = holds(rule, { self });
      if (verdict === false) this.remarks.push(asError({ field, message }));
      if (verdict !== undefined) continue;
      this.remarks.push({ level: 'unknown', field, message: `cannot try the rule "${message}"` });
    }
  }
}

export function conform(schema: Schema, given: unknown, field = ''): Conformed {
  const walk = new Walk();
  const value = walk.context(schema, given, field);
  return { value, remarks: walk.remarks, isReadable: walk.refusals === 0, misspelt: walk.misspelt };
}
