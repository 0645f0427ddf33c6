// As much of the Gateway API as a RayService uses.
import { CustomResourceDefinition, defineKind } from '@headway-k8s/core';

const group = 'gateway.networking.k8s.io';
const kindOf = (kind) =>
  defineKind({ group, version: 'v1', kind, plural: `${kind.toLowerCase()}s`, namespaced: true });
export const Gateway = kindOf('Gateway');
export const HTTPRoute = kindOf('HTTPRoute');

const openAPIV3Schema = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

export const GATEWAY_CRDS = [Gateway, HTTPRoute].map(({ kind, plural }) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: CustomResourceDefinition.kind,
  metadata: {
    name: `${plural}.${group}`,
    // The API server asks for this of any group under k8s.io.
    annotations: { 'api-approved.kubernetes.io': 'unapproved, for tests' },
  },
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
}));

export async function installGatewayApi({ client }) {
  for (const definition of GATEWAY_CRDS)
    if (!(await client.get(CustomResourceDefinition, definition.metadata)))
      await client.create(CustomResourceDefinition, definition);
}

/** Accepts the Gateways and routes of a namespace, or of all, as they are now, as a gateway's controller would. */
export async function acceptGateways({ client }, namespace?) {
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
