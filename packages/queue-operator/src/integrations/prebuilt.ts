// A job may name a Workload that somebody else has made for it.
import { QueueAnnotation, QueueLabel, Workload } from '@headway-k8s/api';
import {
  controllerOf,
  controllerReference,
  isDeleting,
  patch,
  progressing,
  waiting,
  type KubeObject,
  type Outcome,
  type View,
  type Write,
} from '@headway-k8s/core';
import { IN_USE } from '../model/metadata.js';
import { isElastic } from './elastic.js';
import type { GenericJob } from './scope.js';
import {
  desiredSpecOf,
  earlierSizings,
  generationAnnotation,
  isEquivalent,
  type DesiredSpec,
} from './workloads.js';

export function prebuiltNameOf({ metadata: { annotations, labels } }: KubeObject) {
  const key = QueueAnnotation.prebuiltWorkload;
  return [annotations?.[key], labels?.[key]].find(Boolean);
}

/**
 * Whether a prebuilt Workload matches its job. Its creator chose its queue, and may have set a time
 * limit or a topology that the job does not repeat.
 */
function coversJob(prebuilt: Workload, desired: DesiredSpec): boolean {
  const { queueName, maximumExecutionTimeSeconds: theirs } = prebuilt.spec ?? {};
  const maximumExecutionTimeSeconds = desired.maximumExecutionTimeSeconds ?? theirs;
  const podSets = desired.podSets.map((podSet, index) => ({
    ...podSet,
    topologyRequest: podSet.topologyRequest ?? prebuilt.spec?.podSets?.[index]?.topologyRequest,
  }));
  return isEquivalent(prebuilt, { podSets, queueName, maximumExecutionTimeSeconds });
}

/** A spec with the counts of a Workload, since an elastic job's own may differ while it runs. */
function sizedAs({ spec }: Workload, desired: DesiredSpec): DesiredSpec {
  const podSets = desired.podSets.map((podSet, index) => {
    const { count = podSet.count, minCount } = spec?.podSets?.[index] ?? {};
    return { ...podSet, count, minCount };
  });
  return { ...desired, podSets };
}

/** Whether a Workload is the one for a job. `job` must be as it was before admission. */
export function isMatchOf(
  workload: Workload,
  { jobKind, job }: GenericJob,
  {
    isRunning,
    desired = desiredSpecOf(jobKind, job),
  }: { isRunning: boolean; desired?: DesiredSpec },
): boolean {
  const prebuiltName = prebuiltNameOf(job);
  if (prebuiltName) {
    // Its creator need not know what the job's operator adds.
    const specs = [desired, desiredSpecOf(jobKind, job, 'withoutAdded')];
    return (
      workload.metadata.name === prebuiltName && specs.some((spec) => coversJob(workload, spec))
    );
  }
  const earlier = isRunning ? earlierSizings(workload) : [];
  const matches = (spec: DesiredSpec) =>
    isEquivalent(
      workload,
      isRunning && isElastic({ jobKind, job }) ? sizedAs(workload, spec) : spec,
    );
  return matches(desired) || earlier.some((sizing) => matches(desiredSpecOf(jobKind, job, sizing)));
}

export function adopt(
  job: KubeObject,
  name: string,
  view: View,
): { readonly outcome: Outcome; readonly writes?: readonly Write[] } {
  const { namespace, uid } = job.metadata;
  const details = { blockers: [{ kind: Workload.kind, namespace, name }] };
  const workload = view.get(Workload, { namespace, name });
  if (!workload || isDeleting(workload)) {
    const message = `Its prebuilt Workload ${name} does not exist.`;
    return { outcome: waiting('PrebuiltWorkloadNotFound', message, details) };
  }
  const owner = controllerOf(workload);
  if (owner && owner.uid !== uid) {
    const message = `Its prebuilt Workload ${name} belongs to ${owner.kind} ${owner.name}.`;
    return { outcome: waiting('PrebuiltWorkloadTaken', message, details) };
  }
  // The Workload of a job that was deleted without its Pods still holds their quota.
  if ((workload.metadata.labels?.[QueueLabel.jobUid] ?? uid) !== uid) {
    const message = `Its prebuilt Workload ${name} was made for another job.`;
    return { outcome: waiting('PrebuiltWorkloadTaken', message, details) };
  }
  const write = patch(Workload, workload, ({ metadata }) => {
    const others = (metadata.ownerReferences ?? []).filter((other) => other.uid !== uid);
    metadata.ownerReferences = [...others, controllerReference(job)];
    metadata.finalizers = [...new Set([...(metadata.finalizers ?? []), IN_USE.name])];
    (metadata.labels ??= {})[QueueLabel.jobUid] = uid;
    metadata.annotations = { ...metadata.annotations, ...generationAnnotation(job) };
  });
  return { outcome: progressing, writes: [write] };
}
