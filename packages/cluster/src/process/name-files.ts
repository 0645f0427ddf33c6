import type { Pod } from '@headway-k8s/core';
import { BRIDGE_ADDRESS, CLUSTER_DOMAIN } from '../network/addresses.js';

function shortName({ spec, metadata }: Pod): string {
  return (spec.hostname || metadata.name).slice(0, 63).replace(/[-.]+$/, '');
}

function fullName(pod: Pod): string | undefined {
  const { subdomain } = pod.spec;
  if (!subdomain) return undefined;
  return `${shortName(pod)}.${subdomain}.${pod.metadata.namespace ?? ''}.svc.${CLUSTER_DOMAIN}`;
}

export function hostnameOf(pod: Pod): string {
  return (pod.spec.setHostnameAsFQDN ? fullName(pod) : undefined) ?? shortName(pod);
}

/** The files in `/etc` that tell a Pod its name and how to find others. */
export function nameFiles(pod: Pod, address: string): Record<string, string> {
  const lines = (...all: string[]) => all.map((line) => `${line}\n`).join('');
  const { dnsPolicy, dnsConfig = {}, hostAliases = [] } = pod.spec;
  const usesCluster = dnsPolicy !== 'None';

  const services = `svc.${CLUSTER_DOMAIN}`;
  const ownSearches = [`${pod.metadata.namespace ?? ''}.${services}`, services, CLUSTER_DOMAIN];
  const searches = [...(usesCluster ? ownSearches : []), ...(dnsConfig.searches ?? [])];
  const servers = [...(usesCluster ? [BRIDGE_ADDRESS] : []), ...(dnsConfig.nameservers ?? [])];
  const options = new Map<string, string | undefined>(usesCluster ? [['ndots', '5']] : []);
  for (const { name = '', value } of dnsConfig.options ?? []) options.set(name, value);

  return {
    hostname: lines(hostnameOf(pod)),
    hosts: lines(
      '127.0.0.1\tlocalhost',
      '::1\tlocalhost ip6-localhost ip6-loopback',
      // Without this line Ray and gloo take 127.0.0.1 for their own address.
      [address, fullName(pod), shortName(pod)].filter(Boolean).join('\t'),
      ...hostAliases.map(({ ip, hostnames = [] }) => [ip, ...hostnames].join('\t')),
    ),
    'resolv.conf': lines(
      `search ${searches.join(' ')}`,
      ...servers.map((server) => `nameserver ${server}`),
      `options ${[...options].map(([name, value]) => (value ? `${name}:${value}` : name)).join(' ')}`,
    ),
    // The host's nsswitch.conf may use a resolver behind a Unix socket, which knows no Pod.
    'nsswitch.conf': lines('passwd: files', 'group: files', 'hosts: files dns'),
  };
}
