// What the scan cannot tell by itself. An entry that no longer matches the source is refused too.
import type { Reason } from './catalogue.js';

/** By package: the reasons of conditions, Events and endings that are built like a wait's. */
// prettier-ignore
export const NOT_WAITS: Readonly<Record<string, readonly string[]>> = {
  core: ['FieldValueInvalid', 'Invalid', 'ifShort(event.reason)'],
  'jobset-operator': [
    'AllJobsCompleted', 'DefaultFailurePolicy', 'FailedJobs', 'InOrderStartupPolicyCompleted',
    'InOrderStartupPolicyInProgress', 'JobSetCompleted', 'JobSetFailed', 'JobSetSuspended',
    'JobsReady', 'ReachedMaxRestarts', 'ResumeJobs', 'Stalled', 'SuspendedJobs',
    '`${action}FailurePolicyAction`', '`FailurePolicy_${rule.name}`',
  ],
  'queue-operator': [
    'AdmissionCheck', 'Admitted', 'Failed', 'Inadmissible', 'InClusterQueue', 'InCohortFairSharing',
    'InCohortReclaimWhileBorrowing', 'InCohortReclamation', 'MaximumExecutionTimeExceeded',
    'NoReservation', 'OutOfSync', 'Outgrown', 'OwnerNotFound', 'Pending', 'PodsReadyTimeout',
    'QuotaReserved', 'Reactivated', 'Ready', 'Recovered', 'RequeuingLimitExceeded', 'Started',
    'Succeeded', 'UnsatisfiedChecks', 'WaitForRecovery', 'WaitForStart', 'Waiting', 'Withdrawn',
    '`${kind}Stopped`', '`DeactivatedDueTo${target.reason}`', 'REQUEUED_AFTER.get(requeued.reason)',
  ],
  'ray-operator': [
    'AllPodRunningAndReadyFirstTime', 'AppFailed', 'DeadlineExceeded', 'ForceDeletedStuckCluster',
    'InvalidRayJobMetadata', 'JobDeploymentStatusTransitionGracePeriodExceeded',
    'JobStatusCheckTimeoutExceeded', 'PreRunningDeadlineExceeded', 'RayClusterPodsProvisioning',
    'RedisCleanupFailed', 'RedisCleanupSkipped', 'Stalled', 'SubmissionFailed', 'ValidationFailed',
    '` (${end.reason})`', 'type',
  ],
  'training-operator': [
    'DeprecatedField', 'ExitedWithCode', 'PodLost', 'SchedulingPolicyUnused',
    'SetPodTemplateRestartPolicy', 'SetPodTemplateSchedulerName', 'this.situation.object.kind + cause',
  ],
};

/** By their source: the reasons that are put together, and what they come to. */
export const COMPUTED: Readonly<Record<string, readonly Reason[]>> = {
  '`FailedTo${verb}${noun}`': ['FailedToCreate…', 'FailedToUpdate…', 'FailedToDelete…'],
  "write.refusedAs.replace('FailedTo', 'Failed')": [
    'FailedCreate…',
    'FailedUpdate…',
    'FailedDelete…',
  ],
  '`${child.kind}Terminating`': ['RayClusterTerminating', 'JobTerminating'],
  '`${first.kind}NotFound`': [
    'SecretNotFound',
    'ConfigMapNotFound',
    'PersistentVolumeClaimNotFound',
  ],
};
