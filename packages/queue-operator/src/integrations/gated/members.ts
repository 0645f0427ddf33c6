// This folder presents gated Pods as jobs, as Kueue's pod, statefulset and leaderworkerset
// integrations do. This file finds the members of a group.
import { PodAnnotation, QueueLabel } from '@headway-k8s/api';
import { byName, indexBy, isDeleting, keyOf } from '@headway-k8s/core';
import type { Index, KubeObject, LabelSelector, Pod, View } from '@headway-k8s/core';
import { groupNameOf, countIn, Finalizer } from '@headway-k8s/jobs';
import { lowerBound } from '../../model/workload/order.js';
import { QueuedPod } from '../pod-group.js';

export const QUEUED_PODS: LabelSelector = { matchLabels: { [QueueLabel.managed]: 'true' } };

/** Keeps a member of a group after its deletion, so that its result still counts. */
export const MEMBER_FINALIZER = new Finalizer(QueueLabel.managed);

export const totalCountOf = ({ metadata }: KubeObject) =>
  countIn(metadata.annotations?.[PodAnnotation.totalCount]);

export const hasSucceeded = ({ status }: Pod) => status?.phase === 'Succeeded';

/** Whether a member fills a place in its group, so that none is to be made in its stead. */
export const fillsPlace = (pod: Pod, isServing: boolean): boolean =>
  hasSucceeded(pod) ? !isServing : pod.status?.phase !== 'Failed' && !isDeleting(pod);

function groupKeys(pod: Pod): string[] {
  const name = groupNameOf(pod);
  return name ? [keyOf({ namespace: pod.metadata.namespace, name })] : [];
}

const byGroup = indexBy(QueuedPod, groupKeys);

/** The members of a group, in order of name. */
export function membersOf(namespace: string | undefined, name: string, view: View): Pod[] {
  // Outside the operator an index lists every namespace, which a user may not be allowed to.
  const members =
    view.watchedSince() === undefined
      ? view
          .list(QueuedPod, { namespace, labels: QUEUED_PODS.matchLabels })
          .filter((pod) => groupNameOf(pod) === name)
      : [...view.bucket(byGroup, keyOf({ namespace, name }))];
  return members.sort(byName);
}

/** The members' names, in order. Only a Pod that joins or leaves wakes a reader. */
const namesByGroup: Index<Pod, string[]> = {
  kind: QueuedPod,
  keys: groupKeys,
  empty: () => [],
  add: (names, { metadata: { name } }) =>
    names.splice(
      lowerBound(names, (other) => other < name),
      0,
      name,
    ),
  remove: (names, { metadata: { name } }) =>
    names.splice(
      lowerBound(names, (other) => other < name),
      1,
    ),
  equals: () => true,
};

/**
 * The member that decides for a group, so that a change costs one decision about the whole group and
 * not one for each member. Undefined if that is this Pod.
 */
export function otherLeaderOf(pod: Pod, view: View): Pod | undefined {
  const [key] = view.watchedSince() === undefined ? [] : groupKeys(pod);
  const name = key && view.bucket(namesByGroup, key)[0];
  const { namespace, name: own } = pod.metadata;
  return name && name !== own ? view.get(QueuedPod, { namespace, name }) : undefined;
}
