// From a Workload to its job, of either sort.
import { QueueAnnotation, QueueLabel, type Workload } from '@headway-k8s/api';
import { controllerOf, hasLabel, Pod, type Use, type View } from '@headway-k8s/core';
import { isOfKind, jobKindOf } from '@headway-k8s/jobs';
import { QueuedPod } from '../pod-group.js';
import { owningJob, type GenericJob, type Scope } from '../scope.js';
import { QUEUED_PODS } from './members.js';
import { parentGroupOf, parentKindsIn } from './parents.js';
import { lonePod, podGroup } from './plain-pods.js';

/** Only the parents that can be queued are cached. */
export const parentSelector = ({ settings }: Scope) =>
  settings.manageJobsWithoutQueueName ? undefined : hasLabel(QueueLabel.queueName);

export function gatedUses(scope: Scope): Use[] {
  if (scope.gatedKinds.length === 0) return [];
  return [
    { kind: QueuedPod, watch: QUEUED_PODS, verbs: ['patch', 'patchStatus', 'delete'] },
    ...parentKindsIn(scope).map(({ kind }): Use => ({
      kind,
      watch: parentSelector(scope) ?? true,
    })),
  ];
}

const isOfGroup = ({ metadata }: Workload, { gatedKinds }: Scope) =>
  gatedKinds.length > 0 && metadata.annotations?.[QueueAnnotation.isGroup] === 'true';

const isOfLonePod = (workload: Workload, { gatedKinds }: Scope) =>
  gatedKinds.length > 0 && isOfKind(controllerOf(workload), Pod);

/** Whether a Workload was made for a job. Any other is left to whoever created it. */
export function isOfJob(workload: Workload, scope: Scope): boolean {
  const { ownerReferences = [], labels } = workload.metadata;
  if (ownerReferences.length === 0) return labels?.[QueueLabel.jobUid] !== undefined;
  const isOfKnownKind = jobKindOf(controllerOf(workload), scope.jobKinds) !== undefined;
  return isOfKnownKind || isOfGroup(workload, scope) || isOfLonePod(workload, scope);
}

export function jobOfWorkload(
  workload: Workload,
  scope: Scope,
  view: View,
): GenericJob | undefined {
  const { namespace, name } = workload.metadata;
  if (isOfGroup(workload, scope))
    return parentGroupOf(workload, scope, view) ?? podGroup(namespace, name, view);
  const owner = controllerOf(workload);
  if (!owner || !isOfLonePod(workload, scope)) return owningJob(workload, scope, view);
  const pod = view.get(QueuedPod, { namespace, name: owner.name });
  return pod?.metadata.uid === owner.uid ? lonePod(pod, view) : undefined;
}
