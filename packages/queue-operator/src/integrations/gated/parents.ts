// The groups of a StatefulSet and of a LeaderWorkerSet, whose Workloads are made from their templates.
import { PodAnnotation, QueueAnnotation, QueueLabel, Workload } from '@headway-k8s/api';
import { apiVersionOf, controllerOf, isDeleting } from '@headway-k8s/core';
import type {
  AdmissionView,
  Kind,
  KubeObject,
  Labels,
  Pod,
  PodTemplateSpec,
  View,
} from '@headway-k8s/core';
import {
  groupNameOf,
  frameworkName,
  isOfKind,
  LeaderWorkerSet,
  LeaderWorkerSetLabel,
  StatefulSet,
  type PodRanks,
} from '@headway-k8s/jobs';
import { QueuedPod } from '../pod-group.js';
import type { GenericJob, Scope } from '../scope.js';
import { workloadName } from '../workloads.js';
import { gatedJob, groupWorkload, type GatedPodSet } from './gated-job.js';
import { membersOf } from './members.js';
import { ownerReference } from './plain-pods.js';
import { roleOfPod } from './role-hash.js';

const INDEX_ANNOTATION = 'kueue.x-k8s.io/component-workload-index';
const POD_INDEX_LABEL = 'apps.kubernetes.io/pod-index';

/** A kind whose Pods form groups. `index` tells a LeaderWorkerSet's groups apart. */
export interface ParentKind<T extends KubeObject = KubeObject> {
  readonly kind: Kind<T>;
  /** The name of the parent that a Pod says it has, and the index of its group there. */
  placeOf(
    pod: Pod,
  ): { readonly name: string; readonly index: string; readonly podSet?: string } | undefined;
  podSets(parent: T): GatedPodSet[];
  ranksOf(podSet: string): PodRanks;
  groupName(parent: T, index: string): string;
  /** The groups that should have a Workload now. */
  indexes(parent: T, view: View): string[];
  /** Whether it has a place for the group with this index. */
  wants(parent: T, index: string): boolean;
}

const statefulSets: ParentKind<StatefulSet> = {
  kind: StatefulSet,
  placeOf(pod) {
    const owner = controllerOf(pod);
    return owner && isOfKind(owner, StatefulSet) ? { name: owner.name, index: '' } : undefined;
  },
  podSets: ({ spec }) => [{ name: 'main', count: spec.replicas ?? 1, template: spec.template }],
  ranksOf: () => ({ label: POD_INDEX_LABEL }),
  groupName: (parent) => workloadName(StatefulSet, parent),
  indexes: () => [''],
  wants: () => true,
};

/** A leader's group is its ordinal, which LeaderWorkerSet's own webhook copies to a label only after ours has run. */
const groupIndexIn = (labels: Labels = {}) =>
  labels[LeaderWorkerSetLabel.groupIndex] ?? labels[POD_INDEX_LABEL];

const leaderWorkerSets: ParentKind<LeaderWorkerSet> = {
  kind: LeaderWorkerSet,
  placeOf({ metadata: { labels = {} } }) {
    const name = labels[LeaderWorkerSetLabel.name];
    const index = groupIndexIn(labels);
    const podSet = labels[LeaderWorkerSetLabel.workerIndex] === '0' ? 'leader' : 'worker';
    return name && index ? { name, index, podSet } : undefined;
  },
  podSets({ spec }) {
    const { size = 1, leaderTemplate, workerTemplate } = spec.leaderWorkerTemplate;
    const podSet = (name: string, count: number, template: PodTemplateSpec) => ({
      name,
      count,
      template,
    });
    return leaderTemplate
      ? [podSet('leader', 1, leaderTemplate), podSet('worker', size - 1, workerTemplate)]
      : [podSet('main', size, workerTemplate)];
  },
  ranksOf: (podSet) => ({
    label: LeaderWorkerSetLabel.workerIndex,
    first: Number(podSet === 'worker'),
  }),
  groupName: ({ metadata, ...parent }, index) =>
    workloadName(LeaderWorkerSet, {
      ...parent,
      metadata: { ...metadata, name: `${metadata.name}-${index}` },
    }),
  // Only a group that has a Pod or a Workload is decided, so a huge `replicas` costs nothing by itself.
  indexes({ metadata: { namespace, name, uid } }, view) {
    const pods = view.list(QueuedPod, { namespace, labels: { [LeaderWorkerSetLabel.name]: name } });
    const workloads = view.list(Workload, { namespace, labels: { [QueueLabel.jobUid]: uid } });
    const found = [
      ...pods.map(({ metadata }) => groupIndexIn(metadata.labels)),
      ...workloads.map(({ metadata }) => metadata.annotations?.[INDEX_ANNOTATION]),
    ];
    return [...new Set(found)]
      .filter((index) => index !== undefined)
      .sort((a, b) => Number(a) - Number(b));
  },
  wants: ({ spec }, index) => Number(index) < (spec.replicas ?? 1),
};

const PARENT_KINDS = [statefulSets, leaderWorkerSets] as readonly ParentKind[];

export const parentKindsIn = ({ gatedKinds }: Scope) =>
  PARENT_KINDS.filter(({ kind }) => gatedKinds.includes(kind));

/** The group of a parent to which a Pod belongs. */
export function placeInParent(pod: Pod, scope: Scope, view: View | AdmissionView) {
  const framework = pod.metadata.annotations?.[PodAnnotation.parent];
  const parentKind = parentKindsIn(scope).find(({ kind }) => frameworkName(kind) === framework);
  const place = parentKind?.placeOf(pod);
  if (!parentKind || !place || view.notInstalled(parentKind.kind)) return undefined;
  const parent = view.get(parentKind.kind, { namespace: pod.metadata.namespace, name: place.name });
  if (!parent) return undefined;
  const podSets = parentKind.podSets(parent);
  return {
    parent,
    groupName: parentKind.groupName(parent, place.index),
    podSet: (podSets.find(({ name }) => name === place.podSet) ?? podSets[0])?.name ?? '',
    total: podSets.reduce((sum, { count }) => sum + count, 0),
  };
}

/** Whether a Pod's group is decided with its parent. If that is gone, the Pod is of a plain group. */
export function isDecidedByParent(pod: Pod, scope: Scope, view: View): boolean {
  const place = placeInParent(pod, scope, view);
  return place !== undefined && place.groupName === groupNameOf(pod);
}

export function groupOfParent(
  parentKind: ParentKind,
  parent: KubeObject,
  index: string,
  view: View,
): GenericJob {
  const { namespace, name, uid } = parent.metadata;
  const { kind } = parentKind;
  const groupName = parentKind.groupName(parent, index);
  const members = membersOf(namespace, groupName, view);
  const { workload, isNameTaken } = groupWorkload(namespace, groupName, view);
  const podSets = parentKind.podSets(parent);
  const isOnHold = podSets.every(({ count }) => count === 0);
  // A group that is scaled away counts as deleted. One that a rolling update adds for a while does not.
  const isGone = !parentKind.wants(parent, index) && members.every(isDeleting);
  const deletionTimestamp =
    parent.metadata.deletionTimestamp ?? (isGone ? parent.metadata.creationTimestamp : undefined);
  return gatedJob({
    origin: 'parent',
    subject: { ...parent, metadata: { ...parent.metadata, deletionTimestamp } },
    members,
    podSetOf: roleOfPod,
    ranksOf: (podSet) => parentKind.ranksOf(podSet),
    podSets: isOnHold ? undefined : podSets,
    workloadName: groupName,
    workload,
    workloadMetadata: {
      labels: { [QueueLabel.jobUid]: uid },
      annotations: {
        [QueueAnnotation.isGroup]: 'true',
        'kueue.x-k8s.io/job-owner-gvk': `${apiVersionOf(kind)}, Kind=${kind.kind}`,
        'kueue.x-k8s.io/job-owner-name': name,
        ...(index && { [INDEX_ANNOTATION]: index }),
      },
      ownerReferences: [ownerReference(parent)],
    },
    isServing: true,
    isNameTaken,
    isPrebuilt: false,
    isOnHold,
  });
}

/** The group that a Workload was made for, while its parent exists. */
export function parentGroupOf(
  workload: Workload,
  scope: Scope,
  view: View,
): GenericJob | undefined {
  const { namespace, name, annotations, ownerReferences = [] } = workload.metadata;
  for (const parentKind of parentKindsIn(scope)) {
    const owner = ownerReferences.find((one) => isOfKind(one, parentKind.kind));
    if (!owner || view.notInstalled(parentKind.kind)) continue;
    const parent = view.get(parentKind.kind, { namespace, name: owner.name });
    const index = annotations?.[INDEX_ANNOTATION] ?? '';
    if (parent && parentKind.groupName(parent, index) === name)
      return groupOfParent(parentKind, parent, index, view);
  }
  return undefined;
}
