import type { RayJob } from '@headway-k8s/api';
import type { Gauge } from '@headway-k8s/core';

const IDENTITY = ['name', 'namespace', 'uid'];
const identityOf = ({ metadata: { name, namespace = '', uid } }: RayJob) => ({
  name,
  namespace,
  uid,
});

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
