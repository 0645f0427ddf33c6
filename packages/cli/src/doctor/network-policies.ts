// Whether NetworkPolicies let one Pod open a TCP connection to another.
import { matchesSelector } from '@headway-k8s/core';
import type { KubeObject, Labels, LabelSelector } from '@headway-k8s/core';
import { builtIn } from '@headway-k8s/core/internal';

interface Peer {
  readonly podSelector?: LabelSelector;
  readonly namespaceSelector?: LabelSelector;
  readonly ipBlock?: { readonly cidr: string; readonly except?: readonly string[] };
}

interface Rule {
  readonly from?: readonly Peer[];
  readonly to?: readonly Peer[];
  readonly ports?: readonly { protocol?: string; port?: number | string; endPort?: number }[];
}

export interface NetworkPolicy extends KubeObject {
  readonly spec: {
    readonly podSelector?: LabelSelector;
    readonly policyTypes?: readonly string[];
    readonly ingress?: readonly Rule[];
    readonly egress?: readonly Rule[];
  };
}
export const NetworkPolicy = builtIn<NetworkPolicy>(
  'networking.k8s.io',
  'NetworkPolicy',
  'networkpolicies',
  'Namespaced',
);

export interface Endpoint {
  readonly namespace: string;
  readonly namespaceLabels: Labels;
  readonly labels: Labels;
}

export interface Traffic {
  readonly from: Endpoint;
  readonly to: Endpoint;
  readonly port: { readonly number: number; readonly name?: string };
}

export interface Obstacle {
  readonly policies: readonly NetworkPolicy[];
  /** False if a rule for a range of addresses may let it through. */
  readonly isCertain: boolean;
}

function opensPort({ ports = [] }: Rule, { number, name }: Traffic['port']): boolean {
  return (
    ports.length === 0 ||
    ports.some(({ protocol = 'TCP', port, endPort }) => {
      if (protocol !== 'TCP') return false;
      if (typeof port === 'number') return port <= number && number <= (endPort ?? port);
      return port === undefined || port === name;
    })
  );
}

function selects(
  { podSelector = {}, namespaceSelector, ipBlock }: Peer,
  home: string,
  other: Endpoint,
) {
  if (ipBlock) return false;
  const isThere = namespaceSelector
    ? matchesSelector(namespaceSelector, other.namespaceLabels)
    : other.namespace === home;
  return isThere && matchesSelector(podSelector, other.labels);
}

/** Undefined if the policies on that side let the traffic through. */
export function obstacleTo(
  traffic: Traffic,
  side: 'Ingress' | 'Egress',
  all: readonly NetworkPolicy[],
): Obstacle | undefined {
  const [own, other] = side === 'Ingress' ? [traffic.to, traffic.from] : [traffic.from, traffic.to];
  const policies = all.filter(
    ({ metadata, spec }) =>
      metadata.namespace === own.namespace &&
      spec.policyTypes?.includes(side) &&
      matchesSelector(spec.podSelector ?? {}, own.labels),
  );
  const peerLists = policies
    .flatMap(({ spec }) => (side === 'Ingress' ? spec.ingress : spec.egress) ?? [])
    .filter((rule) => opensPort(rule, traffic.port))
    .map(({ from, to }) => from ?? to ?? []);
  const isOpen = peerLists.some(
    (peers) => peers.length === 0 || peers.some((peer) => selects(peer, own.namespace, other)),
  );
  if (policies.length === 0 || isOpen) return undefined;
  return { policies, isCertain: !peerLists.flat().some(({ ipBlock }) => ipBlock) };
}
