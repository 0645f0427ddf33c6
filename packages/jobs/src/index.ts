export { missingPods } from './batch/missing-pods.js';
export { isJobReady, podsWanted, runsInBatches } from './batch/progress.js';
export {
  ensurePodGroup,
  gangUse,
  ownPodGroup,
  podGroupWait,
  releasePodGroup,
} from './gang/pod-group.js';
export { gangResources, notationsOf, totalOf } from './gang/resources.js';
export type { GangMembers } from './gang/resources.js';
export { gangScheduler } from './gang/schedulers.js';
export type { GangRequest, GangScheduler, ResourceList } from './gang/schedulers.js';
export { defineJobKind } from './kinds/job-kind.js';
export type { Ending, JobKind, PodSetSource, StatusTest } from './kinds/job-kind.js';
export { batchJobKind, jobSelector } from './kinds/job.js';
export { jobSetKind } from './kinds/jobset.js';
export {
  annotationField,
  countIn,
  fieldName,
  isContainer,
  labelField,
  setAt,
  valueAt,
} from './kinds/paths.js';
export type { Path } from './kinds/paths.js';
export { rayClusterKind } from './kinds/ray-cluster.js';
export { rayJobKind } from './kinds/ray-job.js';
export { frameworkName, isOfKind, JOB_KINDS, jobKindOf } from './kinds/registry.js';
export * from './kinds/state.js';
export { restrictedSecurityContext } from './operator/containers.js';
export { JOB_CONTROLS_USE, jobControls } from './operator/controls.js';
export { Finalizer } from './operator/finalizer.js';
export { managedElsewhere } from './operator/managed-by.js';
export { sizeLimitErrors } from './operator/size-limits.js';
export { StatusDraft } from './operator/status-draft.js';
export { combineSteps } from './operator/step.js';
export type { Step } from './operator/step.js';
export { isStallReason, REASON_TABLES, WAIT_REASONS } from './reasons/registry.js';
export * from './workload/gates.js';
export * from './workload/gpus-held.js';
export * from './workload/state.js';
export * from './workload/stored-waits.js';

export { isPodActive } from './batch/missing-pods.js';
export { JOB_NAME_LABEL } from './kinds/job.js';
export { jobSetSelector, NO_JOBS, storedCounts, type ReplicatedJobStatus } from './kinds/jobset.js';
export { kubeflowKinds, trainingJobSelector, type KubeflowKind } from './kinds/kubeflow.js';
export {
  boundedReplicas,
  rayClusterSelector,
  REDIS_CLEANUP_REQUESTS,
  usesRedis,
} from './kinds/ray-cluster.js';
export { borrowsCluster, DEFAULT_SUBMITTER } from './kinds/ray-job.js';
export { permanentRefusal, Role, RoleBinding, roleBindingContent } from './operator/children.js';
export type { EnvVar } from './operator/containers.js';
export { Shape, shapeErrors } from './operator/shapes.js';
