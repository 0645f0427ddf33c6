import { crds as ourCrds } from '@headway-k8s/api';
import { CustomResourceDefinition, defineKind, Namespace, type Kind } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import { UserError, type ApiClient } from '@headway-k8s/core/runtime';
import { OWN_NAMESPACE } from './labelling-client.js';

export function storedKindOf({ spec }: CustomResourceDefinition): Kind {
  const { group, names, scope, versions } = spec;
  const version = versions.find(({ storage }) => storage)?.name ?? '';
  const { kind, plural } = names;
  return defineKind({ group, version, kind, plural, namespaced: scope === 'Namespaced' });
}

/**
 * Refuses a cluster that already runs Headway or has its CRDs. Creating our namespace is the lock
 * against other runs.
 */
export async function lockCluster(client: ApiClient, crds: readonly object[]): Promise<void> {
  const inUse = new UserError(
    `The cluster has a namespace ${OWN_NAMESPACE}: Headway is installed there, or another run is using it. Nothing was changed.`,
  );
  if (await client.get(Namespace, { name: OWN_NAMESPACE })) throw inUse;

  const wanted = (crds as CustomResourceDefinition[]).map(({ metadata }) => metadata.name);
  // Refuse any CRD of our API groups: the operators would act on its objects even if this run does
  // not install it.
  const operated = ourCrds().map(({ spec }) => spec.group);
  const taken = (await client.list(CustomResourceDefinition)).items.find(
    ({ metadata, spec }) => wanted.includes(metadata.name) || operated.includes(spec.group),
  );
  if (taken) {
    const { length } = (await client.list(storedKindOf(taken))).items;
    throw new UserError(
      `The cluster already has the CRD ${taken.metadata.name}, with ${length} object${length === 1 ? '' : 's'}. Name a cluster without it. Nothing was changed.`,
    );
  }
  await client.create(Namespace, { metadata: { name: OWN_NAMESPACE } }).catch((error: unknown) => {
    throw hasCode(error, 409) ? inUse : error;
  });
}
