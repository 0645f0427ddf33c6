// A Pod that is queued alone, and the Pods that name one group.
import { PodAnnotation, QueueAnnotation, QueueLabel, Workload } from '@headway-k8s/api';
import { controllerReference, hasEnded, isControlledBy, isDeleting, Pod } from '@headway-k8s/core';
import type { KubeObject, OwnerReference, PodTemplateSpec, View } from '@headway-k8s/core';
import { awaitsQuota, evictionOf } from '@headway-k8s/jobs';
import { compareText } from '../../model/workload/order.js';
import { prebuiltNameOf } from '../prebuilt.js';
import type { GenericJob } from '../scope.js';
import { workloadName } from '../workloads.js';
import { gatedJob, groupWorkload, type GatedPodSet, type GatedResult } from './gated-job.js';
import { fillsPlace, hasSucceeded, membersOf, totalCountOf } from './members.js';
import { roleOfPod } from './role-hash.js';

const MAIN = 'main';
/** The annotations of a Pod that its Workload's template needs. */
const FOR_WORKLOAD = /^(kueue\.x-k8s\.io\/podset-|headway\.dev\/check-references$)/;

function templateOf({ metadata, spec }: Pod): PodTemplateSpec {
  const kept = Object.entries(metadata.annotations ?? {}).filter(([key]) => FOR_WORKLOAD.test(key));
  return { metadata: { annotations: Object.fromEntries(kept) }, spec };
}

/** A reference by which a Workload is deleted once all that it refers to are gone. */
export function ownerReference(owner: KubeObject): OwnerReference {
  const { controller, blockOwnerDeletion, ...reference } = controllerReference(owner);
  return reference;
}

export function lonePod(pod: Pod, view: View): GenericJob {
  const { namespace, uid } = pod.metadata;
  const name = prebuiltNameOf(pod) ?? workloadName(Pod, pod);
  const found = view.get(Workload, { namespace, name });
  const phase = hasSucceeded(pod) ? 'Succeeded' : 'Failed';
  return gatedJob({
    origin: 'pod',
    subject: pod,
    members: [pod],
    podSetOf: () => MAIN,
    ranksOf: () => undefined,
    podSets: [{ name: MAIN, count: 1, template: templateOf(pod) }],
    result: hasEnded(pod) ? { phase, message: `The Pod has ${phase.toLowerCase()}.` } : undefined,
    workloadName: name,
    workload: found && isControlledBy(found, pod) ? found : undefined,
    workloadMetadata: {
      labels: { [QueueLabel.jobUid]: uid },
      ownerReferences: [controllerReference(pod)],
    },
    isServing: false,
    isNameTaken: false,
    isPrebuilt: false,
    isOnHold: false,
  });
}

/** Those past their gate first, and then the oldest, so that the last are the ones to spare. */
export const bySeniority = (a: Pod, b: Pod) =>
  Number(awaitsQuota(a)) - Number(awaitsQuota(b)) ||
  compareText(a.metadata.creationTimestamp, b.metadata.creationTimestamp) ||
  compareText(a.metadata.name, b.metadata.name);

function podSetsByRole(pods: readonly Pod[]): GatedPodSet[] {
  const roles = new Map<string, GatedPodSet>();
  for (const pod of pods) {
    const name = roleOfPod(pod);
    const known = roles.get(name);
    roles.set(name, {
      name,
      count: (known?.count ?? 0) + 1,
      template: known?.template ?? templateOf(pod),
    });
  }
  return [...roles.values()].sort((a, b) => compareText(a.name, b.name));
}

function resultOfGroup(members: readonly Pod[], total: number): GatedResult | undefined {
  const succeeded = members.filter(hasSucceeded).length;
  const isFinal = members.some(
    ({ metadata }) => metadata.annotations?.[PodAnnotation.retriable] === 'false',
  );
  if (succeeded < total && !(isFinal && members.every(hasEnded))) return undefined;
  const phase = succeeded < total ? 'Failed' : 'Succeeded';
  return { phase, message: `${succeeded} of its ${total} Pods have succeeded.` };
}

/** Undefined for a group that has no Pod. */
export function podGroup(
  namespace: string | undefined,
  name: string,
  view: View,
): GenericJob | undefined {
  const members = membersOf(namespace, name, view);
  const first = members.find((pod) => !isDeleting(pod) && !hasEnded(pod)) ?? members[0];
  if (!first) return undefined;

  const { [QueueAnnotation.prebuiltWorkload]: _annotation, ...annotations } =
    first.metadata.annotations ?? {};
  const { [QueueAnnotation.prebuiltWorkload]: _label, ...labels } = first.metadata.labels ?? {};
  const total = totalCountOf(first) ?? 1;
  const isServing = annotations[PodAnnotation.serving] === 'true';
  const isAdmittedAhead = annotations[PodAnnotation.fastAdmission] === 'true';
  const isPrebuilt = prebuiltNameOf(first) !== undefined;
  const { workload, isNameTaken } = groupWorkload(namespace, name, view);

  const present = members
    .filter((pod) => fillsPlace(pod, isServing))
    .sort(bySeniority)
    .slice(0, total);
  const isWhole = present.length >= (isAdmittedAhead ? 1 : total);
  const isDescribed = isWhole && (!workload || (!isPrebuilt && present.every(awaitsQuota)));
  const podSets = isAdmittedAhead
    ? podSetsByRole(present.slice(0, 1)).map((one) => ({ ...one, count: total }))
    : podSetsByRole(present);

  // The Pods of an evicted group are deleted too, but their replacements keep its place in the queue.
  const isDeleted = members.every(isDeleting) && !(workload && evictionOf(workload));
  const deletionTimestamp = isDeleted ? first.metadata.deletionTimestamp : undefined;
  return gatedJob({
    origin: 'group',
    subject: { ...first, metadata: { ...first.metadata, annotations, labels, deletionTimestamp } },
    members,
    podSetOf: roleOfPod,
    ranksOf: () => ({ label: annotations[PodAnnotation.indexLabel] ?? QueueLabel.podIndex }),
    podSets: isDescribed ? podSets : undefined,
    lacking: total - present.length,
    result: isServing ? undefined : resultOfGroup(members, total),
    workloadName: name,
    workload,
    workloadMetadata: {
      annotations: { [QueueAnnotation.isGroup]: 'true' },
      ownerReferences: present.map(ownerReference),
    },
    isServing,
    isAdmittedAhead,
    isNameTaken,
    isPrebuilt,
    isOnHold: false,
  });
}
