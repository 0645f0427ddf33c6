import { RayLabel } from '@headway-k8s/api';
import { defineKind, hasLabel, isControlledBy, patch, remove } from '@headway-k8s/core';
import type { KubeObject, Use, View, Write } from '@headway-k8s/core';
import { childName } from '../../cluster-spec/child-name.js';
import { headServiceName, identityLabels, shortName } from '../../cluster-spec/names.js';
import { headPortsOf, PORTS } from '../../cluster-spec/ports.js';
import type { CheckedCluster } from '../../cluster-spec/spec.js';
import { createOwned, eventOptions, inheritedAnnotations } from '../../common/children.js';

interface Ingress extends KubeObject {
  readonly spec?: {
    readonly ingressClassName?: string;
    readonly rules?: unknown;
    readonly tls?: unknown;
  };
}

const Ingress = defineKind<Ingress>({
  group: 'networking.k8s.io',
  version: 'v1',
  kind: 'Ingress',
  plural: 'ingresses',
  namespaced: true,
});

export const INGRESS_USE: Use = {
  kind: Ingress,
  watch: hasLabel(RayLabel.cluster),
  verbs: ['create', 'patch', 'delete'],
};

function ingressOf(cluster: CheckedCluster, name: string) {
  const {
    host,
    path = '/',
    pathType = 'Prefix',
    tls,
  } = cluster.spec.headGroupSpec.ingressOptions ?? {};
  const { 'kubernetes.io/ingress.class': ingressClassName, ...annotations } =
    inheritedAnnotations(cluster);
  const dashboard = headPortsOf(cluster.spec).find((port) => port.name === 'dashboard');
  const service = {
    name: headServiceName(cluster),
    port: { number: dashboard?.port ?? PORTS.dashboard },
  };
  // Empty values are left out, as the API server would drop them and the two would never match.
  const paths = [{ path: path || undefined, pathType, backend: { service } }];
  const certificates = tls?.map(({ hosts, secretName }) => ({
    hosts: hosts?.length ? hosts : undefined,
    secretName: secretName || undefined,
  }));
  return {
    metadata: { name, labels: identityLabels(cluster, 'head'), annotations },
    spec: {
      ingressClassName,
      rules: [{ host: host || undefined, http: { paths } }],
      tls: certificates?.length ? certificates : undefined,
    },
  };
}

/** Creates, updates or deletes the head's Ingress. No Pod waits for it. */
export function reconcileIngress(view: View, cluster: CheckedCluster): Write[] {
  const name = childName(
    view,
    Ingress,
    cluster,
    shortName(`${cluster.metadata.name}-head-ingress`),
  );
  const found = view.get(Ingress, { ...cluster.metadata, name });
  const own = found && isControlledBy(found, cluster) ? found : undefined;
  if (!cluster.spec.headGroupSpec.enableIngress)
    return own
      ? [remove(Ingress, own, eventOptions('Delete', 'Ingress', `Deleted Ingress ${name}.`))]
      : [];

  const { metadata, spec } = ingressOf(cluster, name);
  if (!own) return [createOwned(cluster, Ingress, { metadata, spec })];
  // A defaulted class, and the annotations of an ingress controller, are kept.
  const ingressClassName = spec.ingressClassName ?? own.spec?.ingressClassName;
  return [
    patch(
      Ingress,
      own,
      (draft) => {
        draft.spec = { ...draft.spec, ...spec, ingressClassName };
        for (const [key, value] of Object.entries(metadata.annotations))
          (draft.metadata.annotations ??= {})[key] = value;
      },
      eventOptions('Update', 'Ingress', `Updated Ingress ${name}.`),
    ),
  ];
}
