import { readGates, type FieldError, type OperatorSettings } from '@headway-k8s/core';

const names = (text: string) => text.trim().split(/\s+/);

/** Kueue's feature gates. */
export const GATES = {
  defaults: {
    DisableWaitForPodsReady: false,
    LocalQueueMetrics: true,
    ReclaimablePods: true,
    RejectUpdatesToCQWithInvalidOnFlavors: true,
    TASFailedNodeReplacement: true,
    TASProfileMixed: true,
    TopologyAwareScheduling: true,
    UnadmittedWorkloadsObservability: false,
    VisibilityOnDemand: true,
    WorkloadPriorityClassDefaulting: false,
  },
  alwaysOn: names(`
    AdmissionFairSharing AdmissionGatedBy AssignQueueLabelsForPods
    CleanupProvisioningRequestsOnEviction ElasticJobsViaWorkloadSlices FairSharingPreemptWithinNominal
    FairSharingPrioritizeNonBorrowing FinishOrphanedWorkloads FlavorFungibility HierarchicalCohorts
    KueueDRAIntegration KueueDRAIntegrationExtendedResource LWSImmutableGroupSize
    ManagedJobsNamespaceSelectorAlwaysRespected ObjectRetentionPolicies PartialAdmission
    PodIntegrationValidateGroupOwner PrioritySortingWithinCohort PropagateBatchJobLabelsToWorkload
    QuotaCheckStrategy RemoveFinalizersWithStrictPatch SchedulingEquivalenceHashing
    SkipAncestorCheckForDeletedWorkloads SkipFinalizersForPodsSuspendedByParent
    ValidateRayAndSparkJobUpdates WorkloadIdentifierAnnotations WorkloadValidateResourcesAreNonNegative
  `),
  alwaysOff: names(`
    ConcurrentAdmission CustomMetricLabels FailureRecoveryPolicy
    FastQuotaReleaseInPodIntegration KueueDRAIntegrationConsumableCapacity
    MetricForWorkloadCreationLatency MetricsForCohorts PrioritizePreemptorWorkloads PriorityBoost
    SchedulerLibraryIntegration SchedulerLongRequeueInterval SchedulerTimestampPreemptionBuffer
    ShortWorkloadNames TASBalancedPlacement TASReplaceNodeDueToNotReadyOverFixedTime
    TASRespectNodeAffinityPreferred UnadmittedWorkloadsExplicitStatus
    WaitForPodsReadyUnscheduledTimeout
  `),
  // These choose between Kueue's implementations, or only allow a field that is judged by itself.
  immaterial: names(`
    DeferRayServiceFinalizationForRedisCleanup FlavorFungibilityPreserveScanProgress
    KueueDRAIntegrationPartitionableDevices KueueDRARejectWorkloadsWhenDRADisabled
    RecomputeAssignmentUponPreemptionTargetsOverlap SkipReassignmentForPodOwnedWorkloads
    SparkApplicationIntegration TLSOptions VectorizedResourceRequests WorkloadRequestUseMergePatch
    WorkloadValidationForPodSetMetadata MultiKueue… ElasticJobsViaWorkloadSlicesWithTAS TAS…
  `),
};

/** A gate is known if it can be set one way or the other. */
function isKnown(gate: string): boolean {
  return [true, false].some((isOn) => {
    const errors: FieldError[] = [];
    readGates(GATES, { featureGates: { [gate]: isOn } }, errors);
    return errors.length === 0;
  });
}

/** Each release of Kueue adds gates, and a file written for a later one must not stop the operator. */
export const knownGates = ({ featureGates }: OperatorSettings) =>
  Object.fromEntries(Object.entries(featureGates).filter(([gate]) => isKnown(gate)));

export function unknownGateWarnings({ featureGates }: OperatorSettings): FieldError[] {
  return Object.keys(featureGates)
    .filter((gate) => !isKnown(gate))
    .map((gate) => ({
      field: `featureGates.${gate}`,
      message: 'is not known to this release, and has no effect',
    }));
}
