import { RayLabel, type RayCluster } from '@headway-k8s/api';
import { trueCondition, type Controller } from '@headway-k8s/core';

const IDENTITY = ['name', 'namespace', 'uid'];
const identityOf = ({ metadata: { name, namespace = '', uid } }: RayCluster) => ({
  name,
  namespace,
  uid,
});
const provisioned = ({ status }: RayCluster) =>
  trueCondition(status?.conditions, 'RayClusterProvisioned');

export const CLUSTER_GAUGES: Controller<RayCluster>['gauges'] = [
  {
    name: 'kuberay_cluster_info',
    help: 'One for each RayCluster, with the kind that made it.',
    labels: [...IDENTITY, 'owner_kind'],
    read: (cluster) => [
      [
        {
          ...identityOf(cluster),
          owner_kind: cluster.metadata.labels?.[RayLabel.originKind] ?? 'None',
        },
        1,
      ],
    ],
  },
  {
    name: 'kuberay_cluster_condition_provisioned',
    help: 'One for each RayCluster, with whether all its Pods have been ready.',
    labels: [...IDENTITY, 'condition'],
    read: (cluster) => [
      [{ ...identityOf(cluster), condition: String(Boolean(provisioned(cluster))) }, 1],
    ],
  },
  {
    name: 'kuberay_cluster_provisioned_duration_seconds',
    help: "The time from a RayCluster's creation until all its Pods were ready.",
    labels: IDENTITY,
    read(cluster) {
      const at = provisioned(cluster)?.lastTransitionTime;
      const seconds =
        (Date.parse(at ?? '') - Date.parse(cluster.metadata.creationTimestamp)) / 1000;
      return at ? [[identityOf(cluster), seconds]] : [];
    },
  },
];
