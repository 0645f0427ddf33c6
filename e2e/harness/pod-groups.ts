import { CustomResourceDefinition, defineKind, type Kind } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { upstreamCrds } from './upstream.js';

const podGroups = (group: string, version: string) =>
  defineKind({ group, version, kind: 'PodGroup', plural: 'podgroups', namespaced: true });
export const VOLCANO = podGroups('scheduling.volcano.sh', 'v1beta1');
export const PLUGINS = podGroups('scheduling.x-k8s.io', 'v1alpha1');

/** One that takes anything. */
export function podGroupCrd({ group, version }: Kind) {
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
  return { metadata, spec };
}

/** Upstream's CRD if there is one to hand. */
export async function installPodGroups(client: ApiClient, kind: Kind) {
  const theirs = await upstreamCrds('podgroup');
  return client.create(
    CustomResourceDefinition,
    theirs?.find(({ spec }) => spec.group === kind.group) ?? podGroupCrd(kind),
  );
}
