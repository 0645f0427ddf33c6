// This folder reads Kueue's Configuration file (apis/config). These are the settings that result,
// whichever its version.
import { readFlags, type FlagValues, type LabelSelector } from '@headway-k8s/core';
import { SUSPECT_FLAGS } from './flags.js';
import type { ConfiguredKind } from './job-kinds.js';

export type PreemptionStrategy = 'LessThanOrEqualToFinalShare' | 'LessThanInitialShare';

interface ResourceTransformation {
  readonly input: string;
  /** The default is `Retain`. */
  readonly strategy?: 'Retain' | 'Replace';
  readonly multiplyBy?: string;
  /** Quantities, for each unit of the input. */
  readonly outputs?: Readonly<Record<string, string | number>>;
}

/**
 * The delay before a Workload that failed to start or get ready is queued again. It doubles each
 * time.
 */
export interface RequeueBackoff {
  readonly baseSeconds: number;
  readonly maxSeconds: number;
  /** After this many delays, the next failure deactivates the Workload. */
  readonly limitCount?: number;
}

interface WaitForPodsReady {
  readonly timeoutSeconds: number;
  /** Undefined if Pods that were once ready may take for ever to be so again. */
  readonly recoveryTimeoutSeconds: number | undefined;
  readonly blockAdmission: boolean;
  readonly requeuingTimestamp: 'Eviction' | 'Creation';
}

export interface AdmissionFairSharing {
  readonly halfLifeSeconds: number;
  readonly samplingSeconds: number;
  /** A resource that is not listed has a weight of 1. */
  readonly resourceWeights: Readonly<Record<string, number>>;
}

export type SuspectSettings = FlagValues<typeof SUSPECT_FLAGS>;

export interface QueueSettings {
  readonly admissionFairSharing?: AdmissionFairSharing;
  readonly fairSharing?: { readonly preemptionStrategies: readonly PreemptionStrategy[] };
  readonly waitForPodsReady?: WaitForPodsReady;
  readonly backoff: RequeueBackoff;
  readonly resources: {
    readonly excludeResourcePrefixes: readonly string[];
    readonly transformations: readonly ResourceTransformation[];
    /** The resource that the devices of each class are charged as. */
    readonly deviceClassMappings: readonly {
      readonly name: string;
      readonly deviceClassNames: readonly string[];
    }[];
    readonly quotaCheckStrategy: 'BlockUndeclared' | 'IgnoreUndeclared';
  };
  /** The namespaces whose jobs are never queued, whatever the selector says. */
  readonly exemptNamespaces: readonly string[];
  readonly manageJobsWithoutQueueName: boolean;
  readonly managedJobsNamespaceSelector?: LabelSelector;
  /** The built-in kinds to queue. Undefined means all of them. */
  readonly frameworks?: readonly string[];
  /** Kinds of job whose Workloads another controller makes. */
  readonly externalFrameworks: readonly { readonly group: string; readonly kind: string }[];
  readonly jobKinds: readonly ConfiguredKind[];
  readonly labelKeysToCopy: readonly string[];
  readonly reclaimablePods: boolean;
  /** Whether a preemptor's Secrets are looked up, like the other objects that its Pods need. */
  readonly checksSecrets: boolean;
  /** Whether an edit of a ClusterQueue must also correct an `onFlavors` that was already wrong. */
  readonly refusesOldOnFlavors: boolean;
  /** Whether to serve the gauges of each ClusterQueue's resources. */
  readonly resourceMetrics?: boolean;
  readonly localQueueMetrics: boolean;
  /** Whether `QuotaReserved` has the reasons of Kueue v0.20, in place of `Pending` and its like. */
  readonly hasPreciseReasons: boolean;
  /** Whether a job that names no WorkloadPriorityClass gets the one called `default`. */
  readonly defaultsPriorityClass: boolean;
  readonly servesVisibility: boolean;
  /** Undefined if no flavor is to have a topology. */
  readonly topology?: {
    /** Whether a pod set that asks for no level fills the fullest Nodes first. */
    readonly fillsGaps: boolean;
    readonly replacesNodes: boolean;
  };
  readonly suspects: SuspectSettings;
  readonly retention: {
    readonly afterFinishedSeconds?: number;
    readonly afterDeactivatedSeconds?: number;
  };
}

export const DEFAULT_READY_TIMEOUT_SECONDS = 1800;

export const DEFAULT_SETTINGS: QueueSettings = {
  waitForPodsReady: {
    timeoutSeconds: DEFAULT_READY_TIMEOUT_SECONDS,
    recoveryTimeoutSeconds: DEFAULT_READY_TIMEOUT_SECONDS,
    blockAdmission: false,
    requeuingTimestamp: 'Eviction',
  },
  backoff: { baseSeconds: 60, maxSeconds: 3600 },
  resources: {
    excludeResourcePrefixes: [],
    transformations: [],
    deviceClassMappings: [],
    quotaCheckStrategy: 'BlockUndeclared',
  },
  exemptNamespaces: ['kube-system'],
  manageJobsWithoutQueueName: false,
  externalFrameworks: [],
  jobKinds: [],
  labelKeysToCopy: [],
  reclaimablePods: true,
  checksSecrets: true,
  refusesOldOnFlavors: true,
  localQueueMetrics: true,
  hasPreciseReasons: false,
  defaultsPriorityClass: false,
  servesVisibility: true,
  topology: { fillsGaps: true, replacesNodes: true },
  suspects: readFlags(
    SUSPECT_FLAGS,
    { flags: {}, fields: {}, featureGates: {}, ownNamespace: '' },
    [],
  ),
  retention: {},
};
