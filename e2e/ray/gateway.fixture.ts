// As much of the Gateway API as a RayService uses.
import { CustomResourceDefinition, defineKind } from '@headway-k8s/core';
import { openCrd } from '../harness/open-crd.js';

const group = 'gateway.networking.k8s.io';
const kindOf = (kind) =>
  defineKind({ group, version: 'v1', kind, plural: `${kind.toLowerCase()}s`, namespaced: true });
export const Gateway = kindOf('Gateway');
export const HTTPRoute = kindOf('HTTPRoute');

export const GATEWAY_CRDS = [Gateway, HTTPRoute].map(openCrd);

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
