import { keyOf, Service, type ObjectName } from '@headway-k8s/core';
import { watchKind, type ApiClient } from '@headway-k8s/core/runtime';
import { EndpointSlice } from '../kinds.js';

export interface Endpoint {
  readonly address: string;
  readonly hostname?: string;
  readonly ports: NonNullable<EndpointSlice['ports']>;
}

/** The cluster's Services and their ready endpoints. */
export interface Services {
  get(name: ObjectName): Service | undefined;
  list(): Service[];
  endpointsOf(service: Service): Endpoint[];
}

export async function watchServices(
  client: ApiClient,
  onChange: (key: string, service: Service | undefined, services: Services) => void,
): Promise<Services> {
  const slicesOf = new Map<string, Map<string, EndpointSlice>>();
  const ownerOf = ({ metadata: { namespace, labels } }: EndpointSlice) =>
    keyOf({ namespace, name: labels?.['kubernetes.io/service-name'] ?? '' });
  const slices = watchKind(client, EndpointSlice, {
    onChange({ key, before, after }) {
      const siblings = before && slicesOf.get(ownerOf(before));
      if (before && siblings?.delete(key) && siblings.size === 0) slicesOf.delete(ownerOf(before));
      if (!after) return;
      const owner = ownerOf(after);
      slicesOf.set(
        owner,
        (slicesOf.get(owner) ?? new Map<string, EndpointSlice>()).set(key, after),
      );
    },
  });
  const watch = watchKind(client, Service, {
    onChange: ({ key, after }) => onChange(key, after, services),
  });

  const services: Services = {
    get: (name) => watch.get(name),
    list: () => watch.list(),
    endpointsOf: (service) =>
      [...(slicesOf.get(keyOf(service.metadata))?.values() ?? [])]
        .filter(({ addressType }) => addressType === 'IPv4')
        .flatMap(({ endpoints, ports }) =>
          (endpoints ?? [])
            .filter(({ conditions }) => conditions?.ready !== false)
            .flatMap(({ addresses, hostname }) =>
              addresses.map((address) => ({ address, hostname, ports: ports ?? [] })),
            ),
        ),
  };
  await Promise.all([slices.synced, watch.synced]);
  return services;
}

export function clusterIpOf({ spec }: Service): string | undefined {
  return spec?.clusterIP && spec.clusterIP !== 'None' ? spec.clusterIP : undefined;
}

/** The variables that tell a container where Services are. */
export function serviceVariables(services: readonly Service[]): Map<string, string> {
  const env = new Map<string, string>();
  const upper = (name: string) => name.toUpperCase().replaceAll('-', '_');
  for (const service of services) {
    const host = clusterIpOf(service);
    if (!host) continue;
    const set = (suffix: string, value: string | number) =>
      env.set(`${upper(service.metadata.name)}_${suffix}`, String(value));
    set('SERVICE_HOST', host);
    service.spec?.ports?.forEach(({ name, port, protocol = 'TCP' }, index) => {
      const url = `${protocol.toLowerCase()}://${host}:${port}`;
      if (index === 0) set('SERVICE_PORT', port).set(`${upper(service.metadata.name)}_PORT`, url);
      if (name) set(`SERVICE_PORT_${upper(name)}`, port);
      const link = `PORT_${port}_${protocol}`;
      set(link, url);
      set(`${link}_PROTO`, protocol.toLowerCase());
      set(`${link}_PORT`, port);
      set(`${link}_ADDR`, host);
    });
  }
  return env;
}
