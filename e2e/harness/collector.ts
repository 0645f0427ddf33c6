import { randomBytes, randomUUID } from 'node:crypto';
import { CustomResourceDefinition, defineKind } from '@headway-k8s/core';
import type { ApiClient } from '@headway-k8s/core/runtime';
import { eventually } from '@headway-k8s/testing';

/**
 * A running garbage collector looks for new kinds every 30 s. It knows every earlier CRD once it has
 * collected an object of this one.
 */
export async function untilCollectorKnowsCrds(client: ApiClient) {
  const group = `run-${randomBytes(4).toString('hex')}.test.headway.dev`;
  const names = { kind: 'Litter', plural: 'litters' };
  const schema = { openAPIV3Schema: { type: 'object' } };
  const versions = [{ name: 'v1', served: true, storage: true, schema }];
  await client.create(CustomResourceDefinition, {
    metadata: { name: `litters.${group}` },
    spec: { group, names, versions, scope: 'Cluster' },
  });

  const Litter = defineKind({ group, version: 'v1', ...names, namespaced: false });
  const gone = { apiVersion: 'v1', kind: 'Namespace', name: 'gone', uid: randomUUID() };
  const metadata = { name: 'litter', ownerReferences: [gone] };
  await eventually(() => client.create(Litter, { metadata }));
  await eventually(async () => {
    if (await client.get(Litter, metadata)) throw new Error('the garbage collector does nothing');
  }, 120_000);
}
