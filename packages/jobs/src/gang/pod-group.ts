import {
  blocker,
  controllerReference,
  create,
  isDeleting,
  patch,
  progressing,
  remove,
  waiting,
} from '@headway-k8s/core';
import type { KubeObject, Outcome, Pod, Use, View, Write } from '@headway-k8s/core';
import { isPodActive } from '../batch/missing-pods.js';
import type { Step } from '../operator/step.js';
import type { GangRequest, GangScheduler, PodGroup } from './schedulers.js';

/** The use of a scheduler's PodGroups. Their CRD may be installed or removed at any time. */
export function gangUse({ kind }: GangScheduler): Use {
  return { kind, watch: true, verbs: ['create', 'patch', 'delete'] };
}

export function ownPodGroup(
  view: View,
  { kind }: GangScheduler,
  owner: KubeObject,
  name: string,
): PodGroup | undefined {
  const group = view.get(kind, { name, namespace: owner.metadata.namespace });
  // KubeRay's reference to the owner is not always a controller's.
  const isOwn = group?.metadata.ownerReferences?.some(({ uid }) => uid === owner.metadata.uid);
  return isOwn ? group : undefined;
}

/** Why the scheduler does not yet place the Pods of this group, if it does not. */
export function podGroupWait(scheduler: GangScheduler, group: PodGroup): Outcome | undefined {
  const { name } = group.metadata;
  const details = { blockers: [blocker(group)] };
  if (isDeleting(group))
    return waiting('PodGroupTerminating', `PodGroup ${name} is still being deleted.`, details);
  if (scheduler.admits(group)) return undefined;
  const unschedulable = group.status?.conditions?.findLast(
    ({ type, status }) => type === 'Unschedulable' && status === 'True',
  );
  const state = group.status?.phase ? 'has not admitted' : 'has not yet looked at';
  const cause = unschedulable?.message ? `: ${unschedulable.message}` : '.';
  return waiting(
    'PodGroupPending',
    `The scheduler ${scheduler.name} ${state} PodGroup ${name}${cause}`,
    details,
  );
}

/**
 * The wait in place of `PodGroupPending`, for a job whose Pods hold Nodes. Volcano puts a group that
 * has lost a Pod back to Pending, and may never admit it beside the Pods that are left.
 */
export function partlyScheduled(
  wait: Outcome | undefined,
  pods: readonly Pod[],
): Outcome | undefined {
  if (wait?.state !== 'waiting' || wait.reason !== 'PodGroupPending') return undefined;
  if (!pods.some((pod) => isPodActive(pod) && pod.spec.nodeName)) return undefined;
  const message = `Only some of the Pods have Nodes. ${wait.message}`;
  return waiting('PodGroupPartlyScheduled', message, { blockers: wait.blockers });
}

/** Keeps a job's PodGroup as requested, and says whether its Pods must wait for it. */
export function ensurePodGroup(
  view: View,
  scheduler: GangScheduler,
  owner: KubeObject,
  request: GangRequest,
): Step {
  const { kind, honours } = scheduler;
  const absent = view.notInstalled(kind);
  if (absent) {
    return {
      held: waiting(absent.reason, `The job needs a PodGroup, but ${absent.message}.`),
    };
  }

  const { name, annotations } = request;
  const spec = Object.fromEntries(honours.map((field) => [field, request[field]]));
  const group = ownPodGroup(view, scheduler, owner, name);
  if (!group) {
    const metadata = {
      name,
      namespace: owner.metadata.namespace,
      annotations,
      ownerReferences: [controllerReference(owner)],
    };
    return {
      writes: [create(kind, { metadata, spec }, { refusedAs: 'FailedCreatePodGroup' })],
      held: progressing,
    };
  }
  // Volcano's webhook or an administrator may have chosen the queue.
  const wanted = { ...group.spec, ...spec, queue: group.spec?.queue ?? spec['queue'] };
  const refresh = patch(kind, group, (draft) => Object.assign(draft, { spec: wanted }));
  return { writes: [refresh], held: podGroupWait(scheduler, group) };
}

/** Deletes a job's PodGroup, so that the scheduler frees what it has reserved. */
export function releasePodGroup(
  view: View,
  scheduler: GangScheduler,
  owner: KubeObject,
  name: string,
): Write[] {
  const group = view.notInstalled(scheduler.kind)
    ? undefined
    : ownPodGroup(view, scheduler, owner, name);
  const announce = [
    { type: 'Normal', reason: 'SuccessfulDeletePodGroup', message: `Deleted PodGroup ${name}.` },
  ] as const;
  return group
    ? [remove(scheduler.kind, group, { announce, refusedAs: 'FailedDeletePodGroup' })]
    : [];
}
