import {
  blocker,
  byName,
  create,
  isDeleting,
  Pod,
  remove,
  Service,
  timestamp,
  waiting,
} from '@headway-k8s/core';
import type { Outcome, Write } from '@headway-k8s/core';
import { permanentRefusal } from '@headway-k8s/jobs';
import { removeChildren } from './children.js';
import type { ReplicaContext } from './context.js';
import { podManifest, serviceManifest } from './manifests.js';
import { replacementTime } from './next-record.js';
import { describeReplica, type ReplicaState } from './replica-state.js';

const lacksPod = ({ state, failure }: ReplicaState) => state.is === 'absent' && failure !== 'new';
const lacksService = ({ framework, children }: ReplicaContext, { name, state }: ReplicaState) =>
  framework.port !== undefined && !children.services.has(name) && state.is !== 'succeeded';

/** Set while replacements are held back. The failed Pod is kept meanwhile, for its logs. */
export function replacementDelay({ replicas, record, view }: ReplicaContext): Outcome | undefined {
  const first = replicas.find(({ failure }) => failure === 'counted');
  const due = replacementTime(record);
  if (!first || view.reached(due)) return undefined;
  const message = `${describeReplica(first)}. After ${record.rounds} replacements in a row, the next waits until ${timestamp(due)}.`;
  return waiting('RestartBackoff', message, { blockers: first.pod ? [blocker(first.pod)] : [] });
}

/** Deletes the failed Pods that the record has counted. */
export function removeFailedPods({ replicas }: ReplicaContext): Write[] {
  return replicas.flatMap(({ pod, failure, name }) => {
    const announce = [
      { type: 'Normal', reason: 'SuccessfulDeletePod', message: `Deleted Pod ${name}.` },
    ] as const;
    return pod && failure === 'counted'
      ? [remove(Pod, pod, { announce, refusedAs: 'FailedDeletePod' })]
      : [];
  });
}

export function removeSurplus({ replicas, children }: ReplicaContext): Write[] {
  const wanted = new Set(replicas.map(({ name }) => name));
  return removeChildren(children, (name) => !wanted.has(name));
}

/**
 * Creates the missing Pods and Services. It is lazy, as a pass sends a limited number of writes.
 */
export function* creations(
  context: ReplicaContext,
  { delayed }: { delayed: boolean },
): Generator<Write> {
  for (const replica of context.replicas) {
    if (lacksService(context, replica))
      yield create(Service, serviceManifest(context, replica), {
        refusedAs: 'FailedCreateService',
      });
    if (lacksPod(replica) && !(delayed && replica.failure))
      yield create(Pod, podManifest(context, replica), { refusedAs: 'FailedCreatePod' });
  }
}

/** Why some type's Pods or Services can never be created, in the API server's words. */
export function permanentCreateError(context: ReplicaContext): string | undefined {
  const { job, replicas, view } = context;
  const { namespace } = job.object.metadata;
  for (const group of job.groups) {
    const ofGroup = replicas.filter((replica) => replica.group === group);
    // Creates stop at the first refusal, so only the first that is missing can have one.
    const firsts = [
      [Pod, ofGroup.find(lacksPod)],
      [Service, ofGroup.find((replica) => lacksService(context, replica))],
    ] as const;
    for (const [kind, replica] of firsts) {
      const refusal = replica && permanentRefusal(view, kind, { namespace, name: replica.name });
      if (refusal) return `${group.path}.template: ${refusal.message}`;
    }
  }
  return undefined;
}

/** A replica's name is fixed, so its next Pod waits for the last one to go. */
export function terminationWait(pods: Iterable<Pod>): Outcome | undefined {
  const [pod] = [...pods].filter(isDeleting).sort(byName);
  if (!pod) return undefined;
  const message = `Pod ${pod.metadata.name} is still stopping, and has until ${pod.metadata.deletionTimestamp ?? ''}.`;
  return waiting('PodTerminating', message, { blockers: [blocker(pod)] });
}
