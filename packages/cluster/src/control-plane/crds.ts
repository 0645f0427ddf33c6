import { CustomResourceDefinition, findCondition, type Manifest } from '@headway-k8s/core';
import { messageOf } from '@headway-k8s/core/internal';
import { UserError, type ApiClient } from '@headway-k8s/core/runtime';

/**
 * Uses create, because a large CRD does not fit in the annotation that a client-side apply adds.
 */
export async function createCrds(client: ApiClient, crds: readonly object[]) {
  const manifests = crds as readonly Manifest<CustomResourceDefinition>[];
  return Promise.all(
    manifests.map((crd) =>
      client.create(CustomResourceDefinition, crd).catch((error: unknown) => {
        throw new UserError(`The API server refused a CRD: ${messageOf(error)}`);
      }),
    ),
  );
}

/** Whether discovery lists the CRD. The garbage collector finds kinds through discovery. */
export async function isDiscovered(client: ApiClient, crd: CustomResourceDefinition) {
  const { group, names, versions } = crd.spec;
  const { status } = (await client.get(CustomResourceDefinition, crd.metadata)) ?? {};
  const accepted = findCondition(status?.conditions, 'NamesAccepted');
  if (accepted?.status === 'False') {
    throw new UserError(`The CRD ${crd.metadata.name} cannot be served: ${accepted.message ?? ''}`);
  }
  for (const { name } of versions.filter(({ served }) => served)) {
    const { resources } = (await client.request(`/apis/${group}/${name}`)) as {
      resources: { name: string }[];
    };
    if (!resources.some((resource) => resource.name === names.plural)) return false;
  }
  return true;
}
