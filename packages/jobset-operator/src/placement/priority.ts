// The label by which a leader keeps out of the domains of other JobSets' Pods of its priority.
import { patch, Pod, timeOf, type Draft, type View, type Write } from '@headway-k8s/core';
import { isPodActive } from '@headway-k8s/jobs';
import { NODE_SELECTOR_STRATEGY } from '../spec/exclusive-placement.js';

export const PRIORITY = 'jobset.sigs.k8s.io/priority';

function priorityOf({ metadata, spec: { priority } }: Pod): string | undefined {
  if (priority === undefined || NODE_SELECTOR_STRATEGY in (metadata.annotations ?? {}))
    return undefined;
  // A label value cannot start with a minus sign.
  return priority < 0 ? `minus${priority}` : String(priority);
}

export function labelPriority(pod: Draft<Pod>): void {
  const value = priorityOf(pod);
  if (value !== undefined) pod.metadata.labels = { ...pod.metadata.labels, [PRIORITY]: value };
}

/** Labels the Pods that were created while the operator, and so its webhook, was down. */
export function labelPriorities(view: View, pods: readonly Pod[]): Write[] {
  // Creation times are rounded down to seconds.
  const before = (view.watchedSince() ?? 0) - 1000;
  return pods
    .filter((pod) => pod.metadata.labels?.[PRIORITY] === undefined)
    .filter((pod) => timeOf(pod.metadata.creationTimestamp) <= before)
    .filter((pod) => isPodActive(pod) && priorityOf(pod) !== undefined)
    .map((pod) => patch(Pod, pod, labelPriority));
}
