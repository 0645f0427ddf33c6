// The page's URLs. Whatever a view shows or filters by is in its URL.
import { useSearchParams } from 'wouter';
import type { Query } from './request.js';

/** In place of a namespace's name. */
export const ALL = '*';

export const scopeOf = (namespace: string): Query => (namespace === ALL ? {} : { namespace });

export const withQuery = (path: string, query: Query) =>
  `${path}?${new URLSearchParams(query).toString()}`;

export const viewLink = (path: string, namespace: string, more: Query = {}) =>
  withQuery(path, { namespace, ...more });

/** A job as its URL names it, with the kind in lower case. */
export type JobAddress = Readonly<Record<'namespace' | 'kind' | 'name', string>>;

export function jobLink(
  { namespace = '', kind, name }: Omit<JobAddress, 'namespace'> & Partial<JobAddress>,
  tab?: string,
): string {
  const parts = [namespace, kind.toLowerCase(), name, ...(tab ? [tab] : [])];
  return `/jobs/${parts.map(encodeURIComponent).join('/')}`;
}

export const nodeLink = (node: string) => withQuery('/nodes', { node });

/** Sets parameters of the URL, and removes the empty ones. Only a step can be undone with Back. */
export function useSetParams({ isStep = false } = {}): (changes: Query) => void {
  const [params, setParams] = useSearchParams();
  return (changes) => {
    const all = Object.entries({ ...Object.fromEntries(params), ...changes });
    setParams(
      all.filter(([, value]) => value !== ''),
      { replace: !isStep },
    );
  };
}

export function useParam(name: string, options?: { isStep: boolean }) {
  const [params] = useSearchParams();
  const setParams = useSetParams(options);
  return [params.get(name) ?? '', (value: string) => setParams({ [name]: value })] as const;
}
