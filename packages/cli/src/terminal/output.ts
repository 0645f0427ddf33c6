import { renderJson } from '@headway-k8s/core/internal';
import { stringify } from 'yaml';
import type { OutputOptions } from '../kubectl/options.js';

/** What JSON leaves as it is, and a terminal would act on. */
const UNESCAPED = /[\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

const YAML_STYLE = {
  // In double quotes, an escape means the same as in JSON.
  defaultStringType: 'QUOTE_DOUBLE',
  defaultKeyType: 'PLAIN',
  doubleQuotedAsJSON: true,
  aliasDuplicateObjects: false,
  lineWidth: 0,
} as const;

/** A document that parses back to `value`, and is safe to show on a terminal. */
export function serialise(value: unknown, format: NonNullable<OutputOptions['output']>): string {
  const text = renderJson(value, (copy) =>
    format === 'json' ? `${JSON.stringify(copy, null, 2)}\n` : stringify(copy, YAML_STYLE),
  );
  return text.replace(UNESCAPED, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, '0')}`);
}
