import type { FieldError } from '@headway-k8s/core';

export type Fields = Partial<Record<string, unknown>>;

export const isMapping = (value: unknown): value is Fields =>
  typeof value === 'object' && value !== null && !Array.isArray(value);

export const fieldIn = (path: string, name: string) => [path, name].filter(Boolean).join('.');

export type Typed = Fields & { readonly apiVersion: string; readonly kind: string };

/** `path` leads to it within its document, such as `items[2]`. */
export type Unpacked = { readonly path: string } & (
  | { readonly object: Typed; readonly error?: undefined }
  | { readonly error: FieldError }
);

export const MUST_BE_TEXT = 'must be text; put it in quotes';

/** The objects in one document, with Lists opened. */
export function unpack(value: unknown, path = ''): Unpacked[] {
  const refuse = (field: string, message: string) => [{ path, error: { field, message } }];
  if (!isMapping(value))
    return refuse('', 'expected a Kubernetes object, with apiVersion and kind');

  const { kind, items } = value;
  if (typeof kind === 'string' && kind.endsWith('List') && items !== undefined) {
    if (items !== null && !Array.isArray(items)) return refuse('items', 'must be a list');
    return (items ?? []).flatMap((item, index) => unpack(item, fieldIn(path, `items[${index}]`)));
  }
  for (const field of ['apiVersion', 'kind']) {
    if (typeof (value[field] ?? '') !== 'string') return refuse(field, MUST_BE_TEXT);
    if (!value[field]) return refuse(field, 'is missing');
  }
  return [{ path, object: value as Typed }];
}
