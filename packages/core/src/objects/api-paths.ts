import type { Kind } from './kind.js';

export type Query = Readonly<Record<string, string | number | boolean | undefined>>;

interface Address {
  readonly namespace?: string;
  readonly name?: string;
  readonly subresource?: string;
}

/**
 * Whether a name is safe in a URL's path. No object has any other name, and some would change the
 * path.
 */
export function isPathSegment(text: string): boolean {
  return !['', '.', '..'].includes(text) && !/[/%]/.test(text);
}

function segment(text: string): string {
  if (!isPathSegment(text)) throw new Error(`${JSON.stringify(text)} is not a valid name`);
  return encodeURIComponent(text);
}

export function pathOf(
  kind: Kind,
  { namespace, name, subresource }: Address,
  query: Query = {},
): string {
  const segments = [
    ...(kind.group ? ['apis', kind.group] : ['api']),
    kind.version,
    ...(kind.namespaced && namespace ? ['namespaces', namespace] : []),
    kind.plural,
    ...[name, subresource].filter((part) => part !== undefined),
  ];
  const parameters = Object.entries(query).flatMap(([key, value]) =>
    value === undefined || value === '' ? [] : [`${key}=${encodeURIComponent(value)}`],
  );
  return `/${segments.map(segment).join('/')}${parameters.length > 0 ? '?' : ''}${parameters.join('&')}`;
}
