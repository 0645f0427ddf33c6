import {
  blocker,
  byName,
  create,
  isDeleting,
  isMalformed,
  Pod,
  remove,
  Service,
  timestamp,
  waiting,
} from '@headway-k8s/core';
import type { Outcome, Write } from '@headway-k8s/core';
import { removeChildren } from './children.js';
import type { Pass } from './context.js';
import { podManifest, serviceManifest } from './manifests.js';
import { replacementTime } from './next-record.js';
import { accountOf, type Slot } from './replica-state.js';

const lacksPod = ({ state, failure }: Slot) => state.is === 'absent' && failure !== 'new';
const lacksService = ({ framework, children }: Pass, { name, state }: Slot) =>
  framework.port !== undefined && !children.services.has(name) && state.is !== 'succeeded';

/** Set while replacements are held back. The failed Pod is kept meanwhile, for its logs. */
export function replacementDelay({ slots, record, view }: Pass): Outcome | undefined {
  const first = slots.find(({ failure }) => failure === 'counted');
  const due = replacementTime(record);
  if (!first || view.reached(due)) return undefined;
  const message = `${accountOf(first)}. After ${record.rounds} replacements in a row, the next waits until ${timestamp(due)}.`;
  return waiting('RestartBackoff', message, { blockers: first.pod ? [blocker(first.pod)] : [] });
}

/** Deletes the failed Pods that the record has counted. */
export function removeSpent({ slots }: Pass): Write[] {
  return slots.flatMap(({ pod, failure, name }) => {
    const announce = [
      { type: 'Normal', reason: 'SuccessfulDeletePod', message: `Deleted Pod ${name}.` },
    ] as const;
    return pod && failure === 'counted'
      ? [remove(Pod, pod, { announce, refusedAs: 'FailedDeletePod' })]
      : [];
  });
}

export function removeSurplus({ slots, children }: Pass): Write[] {
  const wanted = new Set(slots.map(({ name }) => name));
  return removeChildren(children, (name) => !wanted.has(name));
}

/** Lazily, as a pass sends only so many. */
export function* creations(pass: Pass, { delayed }: { delayed: boolean }): Generator<Write> {
  for (const slot of pass.slots) {
    if (lacksService(pass, slot))
      yield create(Service, serviceManifest(pass, slot), { refusedAs: 'FailedCreateService' });
    if (lacksPod(slot) && !(delayed && slot.failure))
      yield create(Pod, podManifest(pass, slot), { refusedAs: 'FailedCreatePod' });
  }
}

/** Why some type's Pods or Services can never be created, in the API server's words. */
export function whyHopeless(pass: Pass): string | undefined {
  const { job, slots, view } = pass;
  const { namespace } = job.object.metadata;
  for (const group of job.groups) {
    const ofGroup = slots.filter((slot) => slot.group === group);
    // Creates stop at the first refusal, so only the first that is missing can have one.
    const firsts = [
      [Pod, ofGroup.find(lacksPod)],
      [Service, ofGroup.find((slot) => lacksService(pass, slot))],
    ] as const;
    for (const [kind, slot] of firsts) {
      const refusal = slot && view.refusal(kind, { namespace, name: slot.name });
      if (refusal && isMalformed(refusal)) return `${group.path}.template: ${refusal.message}`;
    }
  }
  return undefined;
}

/** A replica's name is fixed, so its next Pod waits for the last one to go. */
export function departureWait(pods: Iterable<Pod>): Outcome | undefined {
  const [pod] = [...pods].filter(isDeleting).sort(byName);
  if (!pod) return undefined;
  const message = `Pod ${pod.metadata.name} is still stopping, and has until ${pod.metadata.deletionTimestamp ?? ''}.`;
  return waiting('PodTerminating', message, { blockers: [blocker(pod)] });
}
