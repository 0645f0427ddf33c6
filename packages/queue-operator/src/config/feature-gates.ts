const names = (text: string) => text.trim().split(/\s+/);

/** Kueue's feature gates. */
export const GATES = {
  defaults: {
    DisableWaitForPodsReady: false,
    LocalQueueMetrics: true,
    ReclaimablePods: true,
    RejectUpdatesToCQWithInvalidOnFlavors: true,
  },
  alwaysOn: names(`
    AdmissionGatedBy AssignQueueLabelsForPods FairSharingPreemptWithinNominal
    FairSharingPrioritizeNonBorrowing FinishOrphanedWorkloads FlavorFungibility HierarchicalCohorts
    ManagedJobsNamespaceSelectorAlwaysRespected ObjectRetentionPolicies PartialAdmission
    PrioritySortingWithinCohort PropagateBatchJobLabelsToWorkload QuotaCheckStrategy
    RemoveFinalizersWithStrictPatch SchedulingEquivalenceHashing
    SkipAncestorCheckForDeletedWorkloads ValidateRayAndSparkJobUpdates WorkloadIdentifierAnnotations
    WorkloadValidateResourcesAreNonNegative
  `),
  alwaysOff: names(`
    AdmissionFairSharing CleanupProvisioningRequestsOnEviction ConcurrentAdmission
    CustomMetricLabels DeferRayServiceFinalizationForRedisCleanup ElasticJobsViaWorkloadSlices
    ElasticJobsViaWorkloadSlicesWithTAS FailureRecoveryPolicy FastQuotaReleaseInPodIntegration
    FlavorFungibilityPreserveScanProgress LWSImmutableGroupSize MetricForWorkloadCreationLatency
    MetricsForCohorts PodIntegrationValidateGroupOwner PrioritizePreemptorWorkloads PriorityBoost
    RecomputeAssignmentUponPreemptionTargetsOverlap
    SchedulerLibraryIntegration SchedulerLongRequeueInterval SchedulerTimestampPreemptionBuffer
    ShortWorkloadNames SkipFinalizersForPodsSuspendedByParent SkipReassignmentForPodOwnedWorkloads
    SparkApplicationIntegration TopologyAwareScheduling UnadmittedWorkloadsExplicitStatus
    UnadmittedWorkloadsObservability VectorizedResourceRequests VisibilityOnDemand
    WorkloadPriorityClassDefaulting WorkloadRequestUseMergePatch WorkloadValidationForPodSetMetadata
    TAS… MultiKueue… KueueDRA…
  `),
};
