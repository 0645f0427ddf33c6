// What follows a race or the order of a Go map, and so may differ between two runs of one operator.
import { without } from '../conformance/compare.js';
import { conditionOf, K } from '../conformance/queue/objects.js';

const byType = (a, b) => a.type.localeCompare(b.type);

function forgetRacesOf(workload) {
  const { metadata, status, fate } = workload;
  // Several writers share the list.
  status?.conditions?.sort(byType);
  // Pods that end together may or may not be counted before the job's end.
  if (conditionOf(workload, 'Finished')) delete status.reclaimablePods;
  // Its last writes race the garbage collector.
  if (fate === 'deleted') {
    delete workload.status;
    Object.assign(metadata, { annotations: {}, finalizers: [] });
  }
}

export function withoutChance(original) {
  const object = structuredClone(original);
  const { kind, metadata, spec, status } = object;
  // It has how long things took.
  metadata.annotations = without(metadata.annotations, /^stall\.headway\.dev\/record$/);
  if (kind === 'Service') spec.ports?.sort((a, b) => a.port - b.port);
  if (kind === 'Workload') forgetRacesOf(object);
  if (status?.completionTime)
    for (const counts of Object.values(status.replicaStatuses ?? {})) delete counts.selector;
  // A sidecar's exit both ends its RayJob and unreadies the head, so the job's last copy may miss that.
  if (spec?.submissionMode === 'SidecarMode' && status?.endTime)
    delete status.rayClusterStatus.conditions;
  // Either queue suspends the cluster of a RayJob that has ended, unless its deletion comes first.
  const isQueued = spec?.headGroupSpec?.template.metadata?.labels?.[`${K}podset`];
  if (isQueued && object.fate && metadata.ownerReferences) {
    delete spec.suspend;
    delete object.status;
  }
  return object;
}
