import { RayCluster, RayJob, RayLabel, RayManager, type RayJobSpec } from '@headway-k8s/api';
import { errorIf, Job, type Container, type PodTemplateSpec } from '@headway-k8s/core';
import { defineJobKind, type PodSetSource } from './job-kind.js';
import { JOB_NAME_LABEL } from './job.js';
import { valueAt } from '../json/paths.js';
import { clusterPodSets, rayClusterSelector, scalingBy } from './ray-cluster.js';

const CLUSTER = ['spec', 'rayClusterSpec'];

/** The submitter's container, without its image, for a job that describes none. */
export const DEFAULT_SUBMITTER = {
  name: 'ray-job-submitter',
  resources: { requests: { cpu: '500m', memory: '200Mi' }, limits: { cpu: '1', memory: '1Gi' } },
};

function defaultSubmitter({ rayClusterSpec }: RayJobSpec): Container {
  const image = valueAt(rayClusterSpec?.headGroupSpec.template, ['spec', 'containers', 0, 'image']);
  return { ...DEFAULT_SUBMITTER, image: image as string | undefined };
}

/** The sidecar's image is left out, so that the Workload still matches Kueue's after a switch back. */
function withSidecar(head: PodSetSource, { name, resources }: Container): PodSetSource {
  const after = (first: PodSetSource['asRun']) => (written: PodTemplateSpec) => {
    const template = first?.(written) ?? written;
    const containers = [template.spec?.containers ?? [], { name, resources }].flat();
    return { ...template, spec: { ...template.spec, containers } };
  };
  return { ...head, asRun: after(head.asRun), byKueue: { asRun: after(head.byKueue?.asRun) } };
}

/** The CRD's default does not replace an empty text, which means the same. */
export const submissionModeOf = (spec: RayJobSpec | undefined) =>
  spec?.submissionMode || 'K8sJobMode';

function podSets(job: RayJob): PodSetSource[] {
  const { spec = {} } = job;
  const [head, ...workers] = clusterPodSets(job, spec.rayClusterSpec, CLUSTER);
  const mode = submissionModeOf(spec);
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

/** Whether a RayJob runs on an existing cluster, in place of one of its own. */
export function borrowsCluster(spec: Pick<RayJobSpec, 'clusterSelector'> | undefined): boolean {
  return Object.keys(spec?.clusterSelector ?? {}).length > 0;
}

const inState = (...values: string[]) => ({ path: ['status', 'jobDeploymentStatus'], values });
const SUCCEEDED_IN_RAY = { path: ['status', 'jobStatus'], values: ['SUCCEEDED'] };
const DETAILS = {
  reason: ['status', 'reason'],
  message: ['status', 'message'],
  at: ['status', 'endTime'],
};

export const rayJobKind = defineJobKind({
  kind: RayJob,
  operator: 'ray',
  managedBy: { path: ['spec', 'managedBy'], usual: RayManager.operator },
  endings: [
    {
      succeeded: true,
      when: [inState('Complete'), SUCCEEDED_IN_RAY],
      details: DETAILS,
      mayQuoteOutput: true,
    },
    { succeeded: false, when: [inState('ValidationFailed')], details: DETAILS },
    // A job that was stopped in Ray is Complete too.
    {
      succeeded: false,
      when: [inState('Complete', 'Failed')],
      details: DETAILS,
      mayQuoteOutput: true,
    },
  ],
  isRunning: ({ status }) => status?.jobDeploymentStatus === 'Running',
  restarts: ({ status }) => status?.failed,

  suspendPath: ['spec', 'suspend'],
  whyNotSuspendable(job) {
    if (borrowsCluster(job.spec))
      return 'it runs on a cluster that is not its own (spec.clusterSelector)';
    return job.spec?.shutdownAfterJobFinishes
      ? undefined
      : 'spec.shutdownAfterJobFinishes is not true';
  },

  podSets,
  podSelectors({ metadata, status }) {
    const submitter = { [JOB_NAME_LABEL]: metadata.name };
    return status?.rayClusterName
      ? [rayClusterSelector(status.rayClusterName), submitter]
      : [submitter];
  },
  podLabels: [RayLabel.cluster, JOB_NAME_LABEL],
  // A RayJob's own cluster is named after the job, with a random suffix.
  jobOf: ({ metadata: { labels = {} } }) => ({
    name: labels[RayLabel.originName] ?? labels[RayLabel.cluster]?.replace(/-\w{5}$/, ''),
  }),

  children: [
    {
      kind: RayCluster,
      shareOf(job, { metadata }, podSet) {
        const own = podSets(job).find(({ name }) => name === podSet);
        const isItsCluster = metadata.name === job.status?.rayClusterName;
        return own && isItsCluster ? { podSet, count: own.count } : undefined;
      },
    },
    {
      kind: Job,
      isMadeBy: (job, submitter) => submitter.metadata.name === job.metadata.name,
      shareOf: () => ({ podSet: 'submitter', count: 1 }),
    },
  ],
  borrowsPodsBy: (job) => (borrowsCluster(job.spec) ? 'spec.clusterSelector' : undefined),
  scaling: scalingBy<RayJob>(
    ({ spec }) => spec?.rayClusterSpec,
    ({ status }) => status?.rayClusterName,
  ),
  queueingErrors: ({ spec }) =>
    errorIf(
      !spec?.shutdownAfterJobFinishes,
      'spec.shutdownAfterJobFinishes',
      'must be true in a queue, or the cluster would outlast its quota',
    ),

  isActive: ({ status }) => !['', 'Suspended'].includes(status?.jobDeploymentStatus ?? ''),

  restartsAfterEdit: true,

  podsReady: ({ status }) => status?.rayClusterStatus?.state === 'ready',
});
