import { expect } from '@jest/globals';
import { defineKind } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { eventually } from '@headway-k8s/testing';

const ResourceQuota = defineKind({
  group: '',
  version: 'v1',
  kind: 'ResourceQuota',
  plural: 'resourcequotas',
  namespaced: true,
});

/** Resolves once the quota is in force, with the function that lifts it. */
export async function imposeQuota(
  client: ApiClient,
  namespace: string,
  hard: Record<string, string>,
) {
  const name = { namespace, name: 'limit' };
  await client.create(ResourceQuota, { metadata: name, spec: { hard } });
  await eventually(async () =>
    expect((await client.get(ResourceQuota, name)).status.used).toBeDefined(),
  );
  return () => client.delete(ResourceQuota, name);
}
