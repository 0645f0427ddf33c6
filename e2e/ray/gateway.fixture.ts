// As much of the Gateway API as a RayService uses.
import { CustomResourceDefinition, defineKind } from '@headway-k8s/core';

const group = 'gateway.networking.k8s.io';
const kindOf = (kind) =>
  defineKind({ group, version: 'v1', kind, plural: `${kind.toLowerCase()}s`, namespaced: true });
export const Gateway = kindOf('Gateway');
export const HTTPRoute = kindOf('HTTPRoute');

const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

export async function installGatewayApi({ client }) {
  for (const { kind, plural } of [Gateway, HTTPRoute]) {
    const name = `${plural}.${group}`;
    if (await client.get(CustomResourceDefinition, { name })) continue;
    await client.create(CustomResourceDefinition, {
      // The API server asks for this of any group under k8s.io.
      metadata: { name, annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' } },
      spec: {
        group,
        scope: 'Namespaced',
        names: { kind, plural },
        versions: [
          {
            name: 'v1',
            served: true,
            storage: true,
            subresources: { status: {} },
            schema: { openAPIV3Schema },
          },
        ],
      },
    });
  }
}

/** Accepts a namespace's Gateways and routes as they are now, as a gateway's controller would. */
export async function acceptGateways({ client }, namespace) {
  for (const [kind, types] of [
    [Gateway, ['Accepted', 'Programmed']],
    [HTTPRoute, ['Accepted', 'ResolvedRefs']],
  ]) {
    for (const { metadata, spec } of (await client.list(kind, { namespace })).items) {
      const conditions = types.map((type) => ({
        type,
        status: 'True',
        observedGeneration: metadata.generation,
      }));
      const status =
        kind === Gateway
          ? { conditions }
          : { parents: [{ parentRef: spec.parentRefs[0], conditions }] };
      await client.patch(kind, metadata, { status }, { subresource: 'status' });
    }
  }
}
