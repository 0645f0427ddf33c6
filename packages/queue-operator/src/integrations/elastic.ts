// The size of an elastic job, which may change while it runs. Its new Pods wait behind a gate.
import { QueueLabel } from '@headway-k8s/api';
import { isControlledBy, type Pod, type View } from '@headway-k8s/core';
import { isMarkedElastic, JOB_KINDS, podSetNameOf, type PodSetSource } from '@headway-k8s/jobs';
import { groupOf } from './pod-group.js';
import type { GenericJob } from './scope.js';

export function isElastic({ jobKind: { scaling }, job }: GenericJob): boolean {
  return !!scaling && (isMarkedElastic(job) || !!scaling.isAutomatic?.(job));
}

/** The pod sets as the job's autoscaler has left them, which for some kinds is in a child. */
export function scaledPodSets({ jobKind, job }: GenericJob, view: View): readonly PodSetSource[] {
  const own = jobKind.podSets(job);
  const { kind, name = '' } = jobKind.scaling?.scaledChild?.(job) ?? {};
  const childKind = JOB_KINDS.find((one) => one.kind === kind);
  const child = childKind && view.get(childKind.kind, { namespace: job.metadata.namespace, name });
  if (!childKind || !child || !isControlledBy(child, job)) return own;
  const counts = new Map(
    childKind.podSets(child).map((source) => [podSetNameOf(source), source.count]),
  );
  return own.map((source) => ({
    ...source,
    count: counts.get(podSetNameOf(source)) ?? source.count,
  }));
}

/** Returns the function that gives the pod set of each of a job's Pods. */
export function podSetNamer(owner: GenericJob | undefined): (pod: Pod) => string | undefined {
  return (
    (owner && groupOf(owner.job))?.podSetOf ??
    (({ metadata }) => metadata.labels?.[QueueLabel.podSet])
  );
}
