// What each batch scheduler needs to know about a Ray cluster or job.
import { RayLabel, type RayClusterSpec } from '@headway-k8s/api';
import {
  errorIf,
  type Draft,
  type FieldError,
  type KubeObject,
  type Labels,
  type PodSpec,
  type PodTemplateSpec,
} from '@headway-k8s/core';
import { gangScheduler, labelField, type GangRequest, type GangScheduler } from '@headway-k8s/jobs';
import { withAddedContainers, type Sidecars } from './added-containers.js';
import { TASK_GROUPS, taskGroupsOf } from './task-groups.js';

export interface Gang {
  /** The cluster or the job, whose labels say how to schedule. */
  readonly owner: KubeObject;
  readonly cluster: RayClusterSpec | undefined;
  /** A submitter that is a Pod of its own. */
  readonly submitter?: PodSpec;
}

type PodMetadata = Partial<Record<'labels' | 'annotations', Labels>>;

export interface BatchScheduler {
  /** For the Pods' `schedulerName`. */
  readonly name: string;
  readonly podGroups?: GangScheduler;
  /** The owner's PodGroup, but for its size. Undefined if it has none. */
  podGroupOf?(owner: KubeObject): GangRequest | undefined;
  /** The metadata of a Pod that is one of the gang's `task`. */
  podMetadata(gang: Gang, task: string): PodMetadata;
  labelErrors?(labels: Labels): FieldError[];
}

export interface SchedulingSettings {
  /** Undefined without `--batch-scheduler`. */
  readonly scheduler: BatchScheduler | undefined;
  readonly sidecars: Sidecars;
}

function isGang({ metadata }: KubeObject): boolean {
  return metadata.labels?.['ray.io/gang-scheduling-enabled'] !== undefined;
}

/** The name of the RayJob that made this cluster, if one did. */
export function jobOf({ kind, metadata: { labels = {} } }: KubeObject): string | undefined {
  const isMade = kind === 'RayCluster' && labels[RayLabel.originKind] === 'RayJob';
  return isMade ? labels[RayLabel.originName] : undefined;
}

function copied(
  { metadata }: KubeObject,
  ...keys: (readonly [from: string, to?: string])[]
): Labels {
  return Object.fromEntries(
    keys.flatMap(([from, to = from]) => {
      const value = metadata.labels?.[from];
      return value ? [[to, value]] : [];
    }),
  );
}

const QUEUE = 'volcano.sh/queue-name';
const PRIORITY = 'ray.io/priority-class-name';
const TOPOLOGY = 'volcano.sh/network-topology-mode';
const TIER = 'volcano.sh/network-topology-highest-tier-allowed';
const volcanoGroups = gangScheduler('volcano');
const volcanoGroupName = (owner: KubeObject) => `ray-${jobOf(owner) ?? owner.metadata.name}-pg`;

export const volcano: BatchScheduler = {
  name: volcanoGroups.name,
  podGroups: { ...volcanoGroups, honours: [...volcanoGroups.honours, 'networkTopology'] },
  podGroupOf(owner) {
    const {
      [QUEUE]: queue,
      [PRIORITY]: priorityClassName,
      [TOPOLOGY]: mode,
      [TIER]: tier,
    } = owner.metadata.labels ?? {};
    const networkTopology = mode
      ? { mode, highestTierAllowed: tier ? Number(tier) : undefined }
      : undefined;
    return { name: volcanoGroupName(owner), queue, priorityClassName, networkTopology };
  },
  podMetadata: ({ owner }, task) => ({
    ...volcanoGroups.membership(volcanoGroupName(owner), task),
    labels: copied(owner, [QUEUE], [PRIORITY]),
  }),
  labelErrors: ({ [TIER]: tier = '0' }) =>
    errorIf(!/^\d{1,9}$/.test(tier), labelField(TIER), 'must be a whole number'),
};

const pluginGroups = gangScheduler('scheduler-plugins-scheduler');

export const schedulerPlugins: BatchScheduler = {
  name: pluginGroups.name,
  podGroups: { ...pluginGroups, honours: ['minMember', 'minResources'] },
  podGroupOf: (owner) => (isGang(owner) ? { name: owner.metadata.name } : undefined),
  podMetadata: ({ owner }, task) =>
    isGang(owner) ? pluginGroups.membership(owner.metadata.name, task) : {},
};

export const yunikorn: BatchScheduler = {
  name: 'yunikorn',
  podMetadata: ({ owner, cluster, submitter }, task) => ({
    labels: copied(
      owner,
      ['yunikorn.apache.org/app-id', 'applicationId'],
      ['yunikorn.apache.org/queue', 'queue'],
    ),
    ...(isGang(owner) &&
      cluster && {
        annotations: {
          'yunikorn.apache.org/task-group-name': task,
          [TASK_GROUPS]:
            owner.metadata.annotations?.[TASK_GROUPS] || taskGroupsOf(cluster, submitter),
        },
      }),
  }),
};

export const kai: BatchScheduler = {
  name: 'kai-scheduler',
  podMetadata: ({ owner }) => ({ labels: copied(owner, ['kai.scheduler/queue']) }),
};

/** By the value of `--batch-scheduler`. */
export const BATCH_SCHEDULERS: ReadonlyMap<string, BatchScheduler> = new Map([
  ['volcano', volcano],
  ['scheduler-plugins', schedulerPlugins],
  ['yunikorn', yunikorn],
  ['kai-scheduler', kai],
]);

/** Assigns a Pod to the operator's batch scheduler, if it has one. */
export function joinGang(
  { scheduler, sidecars }: SchedulingSettings,
  gang: Gang,
  task: string,
  pod: Draft<PodTemplateSpec>,
): void {
  if (!scheduler) return;
  const cluster = gang.cluster && withAddedContainers(gang.cluster, sidecars);
  const { labels, annotations } = scheduler.podMetadata({ ...gang, cluster }, task);
  const metadata = (pod.metadata ??= {});
  metadata.labels = { ...metadata.labels, ...labels };
  metadata.annotations = { ...metadata.annotations, ...annotations };
  if (pod.spec) pod.spec.schedulerName = scheduler.name;
}
