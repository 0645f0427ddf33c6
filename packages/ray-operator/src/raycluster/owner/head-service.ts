import { RayLabel } from '@headway-k8s/api';
import type { KubeObject, Manifest, Service } from '@headway-k8s/core';
import { originOf } from '../../common/children.js';

/** The head Service of a RayJob or a RayService, whose name stays as its clusters come and go. */
export function ownerHeadService(owner: KubeObject, ofCluster: Manifest<Service>) {
  const { name, namespace } = owner.metadata;
  // Addresses and node ports are not copied, as the cluster's head Service already holds them.
  const { clusterIP, clusterIPs, loadBalancerIP, healthCheckNodePort, ...shared } =
    ofCluster.spec ?? {};
  const labels = {
    ...originOf(owner),
    [RayLabel.nodeType]: 'head',
    [RayLabel.identifier]: `${name}-head`,
  };
  const { annotations } = ofCluster.metadata;
  return {
    metadata: { name: `${name}-head-svc`, namespace, labels, annotations },
    spec: {
      ...shared,
      ports: shared.ports?.map(({ nodePort, ...port }) => port),
      clusterIP: clusterIP === 'None' ? clusterIP : undefined,
    },
  };
}
