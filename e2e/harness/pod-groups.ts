import { CustomResourceDefinition, defineKind, type Kind } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { upstreamCrds } from './upstream.js';

const podGroups = (group: string, version: string) =>
  defineKind({ group, version, kind: 'PodGroup', plural: 'podgroups', namespaced: true });
export const VOLCANO = podGroups('scheduling.volcano.sh', 'v1beta1');
export const PLUGINS = podGroups('scheduling.x-k8s.io', 'v1alpha1');

/** Upstream's CRD if there is one to hand, or else one that takes anything. */
export async function installPodGroups(client: ApiClient, { group, version }: Kind) {
  const schema = {
    openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true },
  };
  const spec = {
    group,
    scope: 'Namespaced',
    names: { kind: 'PodGroup', plural: 'podgroups' },
    versions: [{ name: version, served: true, storage: true, schema }],
  };
  const metadata = {
    name: `podgroups.${group}`,
    annotations: { 'api-approved.kubernetes.io': 'unapproved, for a test' },
  };
  const theirs = await upstreamCrds('podgroup');
  return client.create(
    CustomResourceDefinition,
    theirs?.find(({ spec }) => spec.group === group) ?? { metadata, spec },
  );
}
