export const OPEN = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };

/** A CRD that takes any object, for a kind whose own operator does not run here. */
export function openCrd({ group, version, kind, plural }) {
  return {
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: {
      name: `${plural}.${group}`,
      // The API server asks for this of any group under k8s.io.
      annotations: { 'api-approved.kubernetes.io': 'unapproved' },
    },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind, plural },
      versions: [
        {
          name: version,
          served: true,
          storage: true,
          subresources: { status: {} },
          schema: { openAPIV3Schema: OPEN },
        },
      ],
    },
  };
}
