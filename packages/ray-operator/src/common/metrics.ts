// KubeRay's gauges for RayClusters, RayJobs and RayServices.
import { RayLabel, type RayCluster, type RayJob, type RayService } from '@headway-k8s/api';
import { trueCondition, type Gauge, type KubeObject } from '@headway-k8s/core';

const IDENTITY = ['name', 'namespace', 'uid'];
const identityOf = ({ metadata: { name, namespace = '', uid } }: KubeObject) => ({
  name,
  namespace,
  uid,
});
const provisioned = ({ status }: RayCluster) =>
  trueCondition(status?.conditions, 'RayClusterProvisioned');

export const CLUSTER_GAUGES: readonly Gauge<RayCluster>[] = [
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

export const JOB_GAUGES: readonly Gauge<RayJob>[] = [
  {
    name: 'kuberay_job_info',
    help: 'Always 1, for each RayJob.',
    labels: IDENTITY,
    read: (job) => [[identityOf(job), 1]],
  },
  {
    name: 'kuberay_job_deployment_status',
    help: 'Always 1, with the state of each RayJob.',
    labels: [...IDENTITY, 'deployment_status'],
    read: (job) => [
      [{ ...identityOf(job), deployment_status: job.status?.jobDeploymentStatus ?? '' }, 1],
    ],
  },
  {
    name: 'kuberay_job_execution_duration_seconds',
    help: 'How long the last attempt of an ended RayJob took.',
    labels: [...IDENTITY, 'job_deployment_status', 'retry_count'],
    read(job) {
      const { startTime, endTime, failed = 0, jobDeploymentStatus: state = '' } = job.status ?? {};
      if (!startTime || !endTime) return [];
      const retries = String(failed - Number(state === 'Failed'));
      const labels = { ...identityOf(job), job_deployment_status: state, retry_count: retries };
      return [[labels, (Date.parse(endTime) - Date.parse(startTime)) / 1000]];
    },
  },
];

const conditionGauge = (name: string, type: string): Gauge<RayService> => ({
  name,
  help: `Always 1, with whether each RayService has the condition ${type}.`,
  labels: [...IDENTITY, 'condition'],
  read(service) {
    const holds = trueCondition(service.status?.conditions, type) !== undefined;
    return [[{ ...identityOf(service), condition: String(holds) }, 1]];
  },
});

export const SERVICE_GAUGES: readonly Gauge<RayService>[] = [
  {
    name: 'kuberay_service_info',
    help: 'Always 1, for each RayService.',
    labels: IDENTITY,
    read: (service) => [[identityOf(service), 1]],
  },
  conditionGauge('kuberay_service_condition_ready', 'Ready'),
  conditionGauge('kuberay_service_condition_upgrade_in_progress', 'UpgradeInProgress'),
];
