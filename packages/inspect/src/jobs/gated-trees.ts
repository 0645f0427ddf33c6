// The rows of what is queued by a gate: a Pod, a Pod group, or the parent of such Pods.
import { PodAnnotation, QueueLabel, type Workload } from '@headway-k8s/api';
import { byName, controllerOf, hasEnded, keyOf, matchesSelector } from '@headway-k8s/core';
import type { KubeObject, LabelSelector, Pod } from '@headway-k8s/core';
import {
  frameworkName,
  GATED_KINDS,
  groupNameOf,
  heldAdmission,
  isOfKind,
  jobKindOf,
  LeaderWorkerSet,
  LeaderWorkerSetLabel,
  valueAt,
} from '@headway-k8s/jobs';
import type { JobTree } from './summary.js';

function isParentOf(parent: KubeObject, { metadata }: Pod): boolean {
  const kind = GATED_KINDS.find((one) => isOfKind(parent, one));
  if (!kind || metadata.namespace !== parent.metadata.namespace) return false;
  const selector =
    kind === LeaderWorkerSet
      ? { matchLabels: { [LeaderWorkerSetLabel.name]: parent.metadata.name } }
      : (valueAt(parent, ['spec', 'selector']) as LabelSelector);
  return (
    metadata.annotations?.[PodAnnotation.parent] === frameworkName(kind) &&
    matchesSelector(selector, metadata.labels)
  );
}

export function gatedTreesOf(
  parents: readonly KubeObject[],
  pods: readonly Pod[],
  workloads: readonly Workload[],
): JobTree[] {
  const heads = parents.filter((one) => {
    const owner = controllerOf(one);
    return !jobKindOf(owner) && !isOfKind(owner, LeaderWorkerSet);
  });
  const trees = new Map<string, JobTree>();
  /** By a Pod's UID, a parent's UID or a group's key. */
  const treeAt = new Map<string | undefined, JobTree>();
  const treeOf = (key: string, job: KubeObject) => {
    const tree = trees.get(key) ?? { job, children: [], workloads: [], pods: [] };
    trees.set(key, tree);
    treeAt.set(key, tree);
    return tree;
  };
  for (const head of heads) treeOf(head.metadata.uid, head);
  // A group's row is that of its first Pod which has not ended.
  for (const pod of pods.toSorted(
    (a, b) => Number(hasEnded(a)) - Number(hasEnded(b)) || byName(a, b),
  )) {
    const { namespace, uid, annotations } = pod.metadata;
    const name = groupNameOf(pod);
    const parent = annotations?.[PodAnnotation.parent] && heads.find((one) => isParentOf(one, pod));
    const key = parent ? parent.metadata.uid : name ? keyOf({ namespace, name }) : uid;
    const tree = treeOf(key, pod);
    tree.pods.push(pod);
    if (tree.job !== pod) tree.children.push(pod);
    treeAt.set(uid, tree);
  }
  // The Workload that waits comes first, as it gives the row its state.
  const waitingFirst = (a: Workload, b: Workload) =>
    Number(!!heldAdmission(a)) - Number(!!heldAdmission(b));
  for (const workload of workloads.toSorted(waitingFirst)) {
    const { metadata } = workload;
    (
      treeAt.get(metadata.labels?.[QueueLabel.jobUid]) ?? treeAt.get(keyOf(metadata))
    )?.workloads.push(workload);
  }
  return [...trees.values()];
}
