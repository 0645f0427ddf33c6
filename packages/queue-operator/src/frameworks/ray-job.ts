import { RayJob, type RayJobSpec } from '@headway-k8s/api';
import { errorIf, type Container, type PodTemplateSpec } from '@headway-k8s/core';
import { defineAdapter, type PodSetSource } from '../jobs/adapter.js';
import { valueAt } from '../jobs/paths.js';
import { clusterErrors, clusterPodSets } from './ray-cluster.js';

const CLUSTER = ['spec', 'rayClusterSpec'];

/** The submitter that the Ray operator makes when the job describes none. */
function defaultSubmitter({ rayClusterSpec }: RayJobSpec): Container {
  const image = valueAt(rayClusterSpec?.headGroupSpec.template, ['spec', 'containers', 0, 'image']);
  return {
    name: 'ray-job-submitter',
    image: image as string | undefined,
    resources: { requests: { cpu: '500m', memory: '200Mi' }, limits: { cpu: '1', memory: '1Gi' } },
  };
}

/** Without its image, or Kueue would not take the Workload back. */
function withSidecar(head: PodSetSource, { name, resources }: Container): PodSetSource {
  const after = (first: PodSetSource['asRun']) => (written: PodTemplateSpec) => {
    const template = first?.(written) ?? written;
    const containers = [template.spec?.containers ?? [], { name, resources }].flat();
    return { ...template, spec: { ...template.spec, containers } };
  };
  return { ...head, asRun: after(head.asRun), byKueue: { asRun: after(head.byKueue?.asRun) } };
}

function podSets(job: RayJob): PodSetSource[] {
  const { spec = {} } = job;
  const [head, ...workers] = clusterPodSets(job, spec.rayClusterSpec, CLUSTER);
  const mode = spec.submissionMode ?? 'K8sJobMode';
  const submitter = {
    name: 'submitter',
    path: ['spec', 'submitterPodTemplate'],
    count: 1,
    implied: { spec: { restartPolicy: 'Never', containers: [defaultSubmitter(spec)] } },
  };
  return [
    mode === 'SidecarMode' ? withSidecar(head, defaultSubmitter(spec)) : head,
    ...workers,
    ...(mode === 'K8sJobMode' ? [submitter] : []),
  ];
}

export const rayJobAdapter = defineAdapter({
  kind: RayJob,
  suspendPath: ['spec', 'suspend'],
  managedByPath: ['spec', 'managedBy'],
  podSets,
  borrowsPodsBy: ({ spec }) =>
    Object.keys(spec?.clusterSelector ?? {}).length > 0 ? 'spec.clusterSelector' : undefined,
  errors: ({ spec }) => [
    ...clusterErrors(spec?.rayClusterSpec, CLUSTER),
    ...errorIf(
      !spec?.shutdownAfterJobFinishes,
      'spec.shutdownAfterJobFinishes',
      'must be true in a queue, or the cluster would outlast its quota',
    ),
  ],

  isActive: ({ status }) => !['', 'Suspended'].includes(status?.jobDeploymentStatus ?? ''),

  explainsItsPods: true,
  canBeMended: true,

  podsReady: ({ status }) => status?.rayClusterStatus?.state === 'ready',

  ending({ status: { jobDeploymentStatus = '', jobStatus, message = '' } = {} }) {
    const hasEnded = ['Complete', 'Failed', 'ValidationFailed'].includes(jobDeploymentStatus);
    const succeeded = jobDeploymentStatus === 'Complete' && jobStatus === 'SUCCEEDED';
    return hasEnded ? { succeeded, message } : undefined;
  },
});
