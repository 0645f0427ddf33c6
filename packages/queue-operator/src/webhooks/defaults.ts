// The labels that a new job gets if it has none.
import { LocalQueue, QueueLabel, WorkloadPriorityClass } from '@headway-k8s/api';
import { Pod, type AdmissionView, type Draft, type KubeObject } from '@headway-k8s/core';
import { asksForQueue, DEFAULT_QUEUE, queueNameOf, type Scope } from '../integrations/scope.js';

const DEFAULT_CLASS = 'default';

export function hasDefaultQueue(
  { kind, metadata: { namespace } }: KubeObject,
  view: AdmissionView,
): boolean {
  if (view.notInstalled(LocalQueue)) return false;
  // A `get` that misses the cache asks the API server, which would cost a request for every new Pod.
  if (kind !== Pod.kind) return !!view.get(LocalQueue, { namespace, name: DEFAULT_QUEUE });
  return view
    .list(LocalQueue, { namespace })
    .some(({ metadata }) => metadata.name === DEFAULT_QUEUE);
}

export function applyDefaults(job: Draft<KubeObject>, scope: Scope, view: AdmissionView): void {
  const { metadata } = job;
  if (queueNameOf(job) === undefined && hasDefaultQueue(job, view)) {
    metadata.labels = { ...metadata.labels, [QueueLabel.queueName]: DEFAULT_QUEUE };
  }
  const needsClass =
    scope.settings.defaultsPriorityClass &&
    asksForQueue(job, scope) &&
    !metadata.labels?.[QueueLabel.priorityClass];
  if (needsClass && view.get(WorkloadPriorityClass, { name: DEFAULT_CLASS })) {
    metadata.labels = { ...metadata.labels, [QueueLabel.priorityClass]: DEFAULT_CLASS };
  }
}
