// The slices of an elastic job, as the scheduler counts them: a new one needs only the quota that the
// one it replaces does not hold.
import { Workload } from '@headway-k8s/api';
import { controllerOf, indexBy, type View } from '@headway-k8s/core';
import { heldAdmission, mayRun, podsGranted, replacedNameOf } from '@headway-k8s/jobs';
import { readShape, shapeKey } from '../model/requests/shape.js';
import { assignmentOf } from '../model/workload/assignment.js';
import type { WorkloadRequest } from './flavors/request.js';

const podShapesOf = ({ spec }: Workload) =>
  shapeKey(readShape({ spec }).map((podSet) => ({ ...podSet, count: 0, minCount: undefined })));

/** The running slice whose Pods a Workload takes over. An annotation alone grants nothing. */
export function replacedSliceOf(slice: Workload, view: View): Workload | undefined {
  const name = replacedNameOf(slice);
  const replaced = name
    ? view.get(Workload, { namespace: slice.metadata.namespace, name })
    : undefined;
  const owner = controllerOf(slice)?.uid;
  if (!replaced || !mayRun(replaced) || !owner || controllerOf(replaced)?.uid !== owner)
    return undefined;
  const isAlike =
    replaced.spec?.queueName === slice.spec?.queueName &&
    podShapesOf(replaced) === podShapesOf(slice);
  return isAlike ? replaced : undefined;
}

/** Narrows a request to the flavors of the replaced slice, and marks the Pods that it has already. */
export function asReplacement(request: WorkloadRequest, replaced: Workload): WorkloadRequest {
  return request.map((podSet, index) => {
    const before = replaced.spec?.podSets?.[index];
    const assignment = assignmentOf(replaced, podSet.name);
    const { flavors = {} } = assignment ?? {};
    const groups = podSet.groups.map((group) => {
      const held = [...group.perPod.keys()].map((resource) => flavors[resource]).find(Boolean);
      return { ...group, flavors: group.flavors.filter(({ name }) => name === (held ?? name)) };
    });
    const count = Math.min(podSet.minCount, before ? podsGranted(replaced, before) : 0);
    return { ...podSet, groups, held: { count, assignment } };
  });
}

/** The slices that hold quota, by ClusterQueue, of which some may not have replaced theirs yet. */
export const reservingSlices = indexBy(Workload, (workload) => {
  const admission = replacedNameOf(workload) && heldAdmission(workload);
  return admission ? [admission.clusterQueue] : [];
});
