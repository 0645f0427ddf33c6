export {
  gangOfJobs,
  hasLostRanks,
  isLive,
  jobPhaseOf,
  podsByJob,
  toleratedByJobs,
} from './batch/job-state.js';
export { certainResultOf } from './batch/certain-result.js';
export type { JobPhase } from './batch/job-state.js';
export { isPodActive, missingPods } from './batch/missing-pods.js';
export { isEnding, isJobReady, runsInBatches } from './batch/progress.js';
export { exitBesideSidecars, exitOf, sidecarWait } from './batch/sidecars.js';
export { stopFailedPods, stopSidecars } from './batch/sidecars.js';
export {
  ensurePodGroup,
  gangUse,
  ownPodGroup,
  partlyScheduled,
  podGroupWait,
  releasePodGroup,
} from './gang/pod-group.js';
export { gangResources, notationsOf, totalOf } from './gang/resources.js';
export type { GangMembers } from './gang/resources.js';
export { gangScheduler } from './gang/schedulers.js';
export type { GangRequest, GangScheduler } from './gang/schedulers.js';
export { defineJobKind } from './kinds/job-kind.js';
export type {
  ChildKind,
  Ending,
  JobKind,
  PodRanks,
  PodSetSource,
  StatusTest,
} from './kinds/job-kind.js';
export { batchJobKind, JOB_NAME_LABEL, jobSelector } from './kinds/job.js';
export { jobSetKind, jobSetSelector, NO_JOBS, storedCounts } from './kinds/jobset.js';
export type { ReplicatedJobStatus } from './kinds/jobset.js';
export {
  KUBECTL_DELIVERY_REQUESTS,
  kubeflowKinds,
  mpiLauncherName,
  PYTORCH_INIT_REQUESTS,
  trainingJobSelector,
  TRAINING_RECORD,
} from './kinds/kubeflow.js';
export type { KubeflowKind } from './kinds/kubeflow.js';
export {
  annotationField,
  countIn,
  fieldName,
  isContainer,
  labelField,
  setAt,
  valueAt,
} from './json/paths.js';
export type { Path } from './json/paths.js';
export {
  autoscalerResources,
  boundedReplicas,
  rayClusterKind,
  rayClusterSelector,
  REDIS_CLEANUP_DEADLINE_SECONDS,
  REDIS_CLEANUP_REQUESTS,
  REDIS_CLEANUP_SECONDS,
  usesRedis,
} from './kinds/ray-cluster.js';
export {
  borrowsCluster,
  DEFAULT_SUBMITTER,
  rayJobKind,
  submissionModeOf,
} from './kinds/ray-job.js';
export { mayBeIdle, troubleUnlessIdle } from './operator/serve-workers.js';
export { clusterNamesOf, rayServiceKind } from './kinds/ray-service.js';
export {
  frameworkName,
  isOfKind,
  JOB_KINDS,
  JOB_KINDS_BY_NAME,
  jobKindOf,
  ownVersionOf,
} from './kinds/registry.js';
export {
  isSuspended,
  otherManagerOf,
  passes,
  podSetNameOf,
  resultOf,
  setSuspended,
  templateAt,
} from './kinds/state.js';
export {
  Deployment,
  GATED_KINDS,
  LeaderWorkerSet,
  LeaderWorkerSetLabel,
  StatefulSet,
} from './kinds/serving.js';
export type { JobResult } from './kinds/state.js';
export { renderTrainJob, trainJobKind } from './kinds/train-job.js';
export type { RenderedTrainJob } from './kinds/train-job.js';
export { permanentRefusal, Role, RoleBinding, roleBindingContent } from './operator/children.js';
export { restrictedSecurityContext, stoppableScript } from './operator/containers.js';
export type { EnvVar } from './operator/containers.js';
export { JOB_CONTROLS_USE, jobControls, withStopAwaited } from './operator/controls.js';
export { Finalizer } from './operator/finalizer.js';
export { waitingForFix } from './operator/invalid.js';
export { managedElsewhere } from './operator/managed-by.js';
export { SERVICE_SELECTORS, unselectedPod } from './operator/services.js';
export { Shape, shapeErrors } from './json/shapes.js';
export { sizeLimitErrors } from './operator/size-limits.js';
export { StatusDraft } from './operator/status-draft.js';
export { combineSteps } from './operator/step.js';
export type { Step } from './operator/step.js';
export { isStallReason, REASON_TABLES, WAIT_REASONS } from './reasons/registry.js';
export { findRuntime, RUNTIME_KINDS, RUNTIME_USES } from './trainjob/find-runtime.js';
export {
  runtimeKindOf,
  RuntimeSnapshot,
  SNAPSHOT_KEY,
  snapshotNameOf,
} from './trainjob/find-runtime.js';
export type { FoundRuntime } from './trainjob/find-runtime.js';
export { ancestorOf, INITIALIZERS, mainContainerOf, NODE, TRAINER } from './trainjob/names.js';
export { jobPatchesOf, mergeInto, patchesOf, upsert } from './trainjob/patches.js';
export { containerOf, podPatchesOf } from './trainjob/render.js';
export { readRuntime } from './trainjob/runtime-spec.js';
export type {
  CheckedReplicatedJob,
  CheckedRuntime,
  JobSetTemplate,
} from './trainjob/runtime-spec.js';
export { gateErrors, GATES_FIELD, gatesOf } from './workload/gates.js';
export { gpusHeld, reservedByWorkload } from './workload/gpus-held.js';
export { isMarkedElastic, podsGranted, podsReserved, replacedNameOf } from './workload/slices.js';
export {
  attemptOf,
  checksIn,
  coversLeftovers,
  deactivationTargetOf,
  evictionOf,
  finishOf,
  forcedDeactivationOf,
  heldAdmission,
  isAdmissible,
  isAdmitted,
  isCurrent,
  isDeactivated,
  isOnHold,
  localQueueKey,
  mayRun,
  podsNeeded,
  replacementWaitOf,
  unhealthyNodesOf,
  reservationTimeOf,
  VERDICT,
} from './workload/state.js';
export type {
  Admission,
  CheckState,
  PodSet,
  WorkloadSpec,
  WorkloadStatus,
} from './workload/state.js';
export { waitForChecks, waitForQuota } from './workload/stored-waits.js';
export type { StoredWait } from './workload/stored-waits.js';
export { awaitsQuota, groupNameOf, hasGate, hasQueueGate } from './kinds/gated-pods.js';
export { accrue, advance, emptyAccount } from './workload/accounting/account.js';
export type { Account } from './workload/accounting/account.js';
export { GPU_USAGE, recordOf, usageRecordOf } from './workload/accounting/record.js';
export { currentAccount, totalsSince } from './workload/accounting/replay.js';
export { gpuTimeOf } from './workload/accounting/summary.js';
export type { GpuTime } from './workload/accounting/summary.js';
export { addTo, combine, GPU_SECONDS, LOST_GPU_SECONDS } from './workload/accounting/tally.js';
export { sumOf, tallyKey, tallyParts } from './workload/accounting/tally.js';
export type { Tally } from './workload/accounting/tally.js';
export { gpuGrantsOf, timelineOf } from './workload/accounting/timeline.js';
export { ACTIVATION_REQUEST, activationRequestFor } from './workload/activation-request.js';
export { asksToToggle } from './workload/activation-request.js';
export { QUOTA_SUBRESOURCE } from './workload/visibility.js';
