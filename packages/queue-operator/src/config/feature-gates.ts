import type { FieldError } from '@headway-k8s/core';

/** Each can be turned either way. */
export interface Gates {
  readonly DisableWaitForPodsReady: boolean;
  readonly LocalQueueMetrics: boolean;
  readonly ReclaimablePods: boolean;
}

const names = (text: string) => new Set(text.trim().split(/\s+/));

/** What the operator always does. */
const ALWAYS_ON = names(`
  AdmissionGatedBy AssignQueueLabelsForPods FairSharingPreemptWithinNominal
  FairSharingPrioritizeNonBorrowing FinishOrphanedWorkloads FlavorFungibility HierarchicalCohorts
  ManagedJobsNamespaceSelectorAlwaysRespected ObjectRetentionPolicies PartialAdmission
  PrioritySortingWithinCohort PropagateBatchJobLabelsToWorkload QuotaCheckStrategy
  RemoveFinalizersWithStrictPatch SchedulingEquivalenceHashing SkipAncestorCheckForDeletedWorkloads
  ValidateRayAndSparkJobUpdates WorkloadIdentifierAnnotations
  WorkloadValidateResourcesAreNonNegative
`);

/** What it never does. */
const ALWAYS_OFF = names(`
  AdmissionFairSharing CleanupProvisioningRequestsOnEviction ConcurrentAdmission CustomMetricLabels
  DeferRayServiceFinalizationForRedisCleanup ElasticJobsViaWorkloadSlices
  ElasticJobsViaWorkloadSlicesWithTAS FailureRecoveryPolicy FastQuotaReleaseInPodIntegration
  FlavorFungibilityPreserveScanProgress LWSImmutableGroupSize
  MetricForWorkloadCreationLatency MetricsForCohorts PodIntegrationValidateGroupOwner
  PrioritizePreemptorWorkloads PriorityBoost RecomputeAssignmentUponPreemptionTargetsOverlap
  RejectUpdatesToCQWithInvalidOnFlavors SchedulerLibraryIntegration SchedulerLongRequeueInterval
  SchedulerTimestampPreemptionBuffer ShortWorkloadNames SkipFinalizersForPodsSuspendedByParent
  SkipReassignmentForPodOwnedWorkloads SparkApplicationIntegration TopologyAwareScheduling
  UnadmittedWorkloadsExplicitStatus UnadmittedWorkloadsObservability VectorizedResourceRequests
  VisibilityOnDemand WorkloadPriorityClassDefaulting WorkloadRequestUseMergePatch
  WorkloadValidationForPodSetMetadata
`);
const OF_ABSENT_FEATURE = /^(TAS|MultiKueue|KueueDRA)/;

function faultOf(gate: string, isOn: boolean): string | undefined {
  if (ALWAYS_ON.has(gate)) return isOn ? undefined : 'cannot be turned off';
  if (ALWAYS_OFF.has(gate) || OF_ABSENT_FEATURE.test(gate)) {
    return isOn ? 'is not supported' : undefined;
  }
  return 'is not a known feature gate';
}

export function readGates(given: Readonly<Record<string, boolean>>, errors: FieldError[]): Gates {
  const {
    DisableWaitForPodsReady = false,
    LocalQueueMetrics = true,
    ReclaimablePods = true,
    ...fixed
  } = given;
  for (const [gate, isOn] of Object.entries(fixed)) {
    const message = faultOf(gate, isOn);
    if (message) errors.push({ field: `featureGates.${gate}`, message });
  }
  return { DisableWaitForPodsReady, LocalQueueMetrics, ReclaimablePods };
}
