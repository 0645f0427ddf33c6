// The YAML texts in a spec, which Ray is sent as JSON.
import { keepDigits, parseBoundedYaml, type FieldError } from '@headway-k8s/core';
import { LineCounter } from 'yaml';

export function mapping(value: unknown): object | undefined {
  if (value === null || value === undefined) return undefined;
  if (typeof value !== 'object' || Array.isArray(value)) throw new Error('it is not a map');
  return value;
}

/** Refuses NaN and infinities, which would become null in the JSON that Ray is sent. */
function refuseInfinite(_key: string, value: unknown): unknown {
  if (typeof value === 'number' && !Number.isFinite(value)) throw new Error(`JSON has no ${value}`);
  return value;
}

/**
 * YAML 1.1 without its timestamps and base-60 numbers, as Kubernetes reads it. Throws if it is not
 * a map that JSON can hold. Only `stringifyJson` writes every digit of its long integers.
 */
export function parseYamlMap(text: string, maxLength: number): object | undefined {
  const lineCounter = new LineCounter();
  const [document, another] = parseBoundedYaml(text, maxLength, {
    version: '1.1',
    logLevel: 'error',
    uniqueKeys: false,
    intAsBigInt: true,
    lineCounter,
    customTags: (tags) =>
      tags.filter(
        (tag) =>
          typeof tag === 'string' || !(tag.tag.endsWith('timestamp') || tag.format === 'TIME'),
      ),
  });
  const [fault] = document?.errors ?? [];
  if (fault) throw new Error(`line ${lineCounter.linePos(fault.pos[0]).line}: ${fault.message}`);
  if (another) throw new Error('it has more than one document');
  const parsed: unknown = document?.toJS({ maxAliasCount: -1, reviver: keepDigits }) ?? null;
  const plain = mapping(JSON.parse(JSON.stringify(parsed, refuseInfinite)));
  // The plain copy has lost the digits, so it stands in only for a tagged value such as a set.
  return plain && Object.getPrototypeOf(parsed) === Object.prototype ? mapping(parsed) : plain;
}

/** The error for a field whose text `read` throws on. */
export function unreadable(field: string, what: string, read: () => unknown): FieldError[] {
  try {
    read();
    return [];
  } catch (error) {
    const [cause = ''] = (error as Error).message.split(/:?\n/);
    return [{ field, message: `must be ${what}: ${cause}` }];
  }
}
