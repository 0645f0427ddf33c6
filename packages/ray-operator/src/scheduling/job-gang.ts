// A RayJob's part in batch scheduling. Its cluster's Pods join the gang by the job's labels.
import { RayCluster, type RayClusterSpec } from '@headway-k8s/api';
import {
  errorIf,
  type Draft,
  type FieldError,
  type KubeObject,
  type Labels,
  type PodSpec,
  type PodTemplateSpec,
  type Use,
  type View,
} from '@headway-k8s/core';
import {
  borrowsCluster,
  gangUse,
  ownPodGroup,
  submissionModeOf,
  type Step,
} from '@headway-k8s/jobs';
import { readSpec } from '../cluster-spec/spec.js';
import { withAddedContainers } from './added-containers.js';
import { reconcilePodGroup } from './pod-group.js';
import {
  joinGang,
  kai,
  schedulerPlugins,
  volcano,
  yunikorn,
  type SchedulingSettings,
} from './schedulers.js';
import { SUBMITTER_GROUP, TASK_GROUPS } from './task-groups.js';

interface GangJob extends KubeObject {
  readonly spec?: {
    readonly rayClusterSpec?: RayClusterSpec;
    readonly clusterSelector?: Labels;
    readonly submissionMode?: string;
  };
  readonly status?: { readonly rayClusterName?: string };
}

const hasSubmitterPod = ({ spec }: GangJob) => submissionModeOf(spec) === 'K8sJobMode';
const ownCluster = (job: GangJob) =>
  borrowsCluster(job.spec) ? undefined : readSpec(job.spec?.rayClusterSpec).spec;

export function gangUses({ scheduler }: SchedulingSettings): Use[] {
  return scheduler?.podGroups ? [gangUse(scheduler.podGroups)] : [];
}

export function gangErrors(job: GangJob, { scheduler }: SchedulingSettings): FieldError[] {
  return [
    ...errorIf(
      scheduler === schedulerPlugins,
      'spec',
      'a RayJob cannot run under the batch scheduler scheduler-plugins',
    ),
    ...errorIf(
      scheduler === volcano && borrowsCluster(job.spec),
      'spec.clusterSelector',
      'cannot be used under the batch scheduler volcano',
    ),
    ...errorIf(
      scheduler === kai && hasSubmitterPod(job),
      'spec.submissionMode',
      'K8sJobMode cannot be used under the batch scheduler kai-scheduler',
    ),
    ...(scheduler?.labelErrors?.(job.metadata.labels ?? {}) ?? []),
  ];
}

/**
 * Sizes the job's PodGroup for what the job holds. Only `cluster-and-submitter` makes one, or gives
 * `held`. `submitter` has the submitting container, be it a Pod's or a sidecar, if there is one.
 */
export function reconcileJobGang(
  job: GangJob,
  holding: 'cluster-and-submitter' | 'cluster' | 'nothing',
  submitter: PodSpec | undefined,
  view: View,
  settings: SchedulingSettings,
): Step {
  const { scheduler } = settings;
  const groups = scheduler?.podGroups;
  const name = scheduler?.podGroupOf?.(job)?.name;
  if (scheduler !== volcano || !groups || !name) return {};
  if (holding === 'cluster-and-submitter') {
    const cluster = ownCluster(job);
    return cluster ? reconcilePodGroup(view, settings, { owner: job, cluster, submitter }) : {};
  }
  if (view.notInstalled(groups.kind) || !ownPodGroup(view, groups, job, name)) return {};
  // The cluster's own spec shows the groups that have been suspended since.
  const clusterName = holding === 'cluster' ? job.status?.rayClusterName : undefined;
  const live = clusterName
    ? view.spec(RayCluster, { ...job.metadata, name: clusterName })
    : undefined;
  const cluster = live?.suspend ? undefined : readSpec(live).spec;
  return { writes: reconcilePodGroup(view, settings, { owner: job, cluster }).writes };
}

export function joinJobGang(
  job: GangJob,
  submitter: Draft<PodTemplateSpec>,
  settings: SchedulingSettings,
): void {
  const gang = { owner: job, cluster: ownCluster(job), submitter: submitter.spec };
  joinGang(settings, gang, SUBMITTER_GROUP, submitter);
}

/**
 * The annotations of a job's cluster, by which its Pods ask YuniKorn to keep room for the
 * submitter's.
 */
export function jobClusterAnnotations(
  job: GangJob,
  submitter: PodSpec | undefined,
  { scheduler, sidecars }: SchedulingSettings,
): Labels {
  if (scheduler !== yunikorn || !hasSubmitterPod(job)) return {};
  const own = ownCluster(job);
  const gang = { owner: job, cluster: own && withAddedContainers(own, sidecars), submitter };
  const taskGroups = yunikorn.podMetadata(gang, SUBMITTER_GROUP).annotations?.[TASK_GROUPS];
  return taskGroups ? { [TASK_GROUPS]: taskGroups } : {};
}
