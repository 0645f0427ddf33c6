// The URL templates by which the operator reaches a head's dashboard.
import type { Use } from '@headway-k8s/core';

interface HeadAddress {
  readonly namespace: string;
  readonly cluster: string;
  readonly service: string;
  /** The Service's full DNS name. */
  readonly host: string;
  readonly port: number;
  /** Undefined while no head Pod has one. */
  readonly podIP: string | undefined;
}

export const BY_SERVICE = 'http://{host}:{port}';
export const BY_PROXY = '/api/v1/namespaces/{namespace}/services/{service}:dashboard/proxy';

/** The rights that a route needs, to read a dashboard and to call it with this verb. */
export function proxyGrants(route: string, verb: 'create' | 'update'): Use['grants'] {
  return route === BY_PROXY ? [{ subresource: 'proxy', verbs: ['get', verb] }] : [];
}

const PLACEHOLDER = /\{(\w*)\}/g;
const EXAMPLE: HeadAddress = {
  namespace: 'team',
  cluster: 'ray',
  service: 'ray-head-svc',
  host: 'localhost',
  port: 8265,
  podIP: '127.0.0.1',
};

/** Undefined if the route needs something that the head lacks. */
export function dashboardBase(route: string, head: HeadAddress): string | undefined {
  if (route.includes('{podIP}') && !head.podIP) return undefined;
  const fill = (_: string, name: keyof HeadAddress) => {
    const value = String(head[name]);
    return name === 'podIP' && value.includes(':') ? `[${value}]` : encodeURIComponent(value);
  };
  return route.replace(PLACEHOLDER, fill).replace(/\/+$/, '');
}

export function routeFault(route: string): string | undefined {
  const known = Object.keys(EXAMPLE);
  const [unknownPlaceholder] =
    [...route.matchAll(PLACEHOLDER)].find(([, name = '']) => !known.includes(name)) ?? [];
  if (unknownPlaceholder) return `${unknownPlaceholder} is not one of {${known.join('}, {')}}`;
  const url = URL.parse(dashboardBase(route, EXAMPLE) ?? '');
  const isPlain =
    url && /^https?:$/.test(url.protocol) && !(url.search || url.hash || url.username);
  return isPlain ? undefined : 'must be an http or https URL, with no query or credentials';
}
