// What the operator runs with, whichever version of the Configuration file it came from.
import type { LabelSelector } from '@headway-k8s/core';
import type { ConfiguredKind } from './job-kinds.js';

export type PreemptionStrategy = 'LessThanOrEqualToFinalShare' | 'LessThanInitialShare';

export interface ResourceTransformation {
  readonly input: string;
  /** `Retain` unless said. */
  readonly strategy?: 'Retain' | 'Replace';
  readonly multiplyBy?: string;
  /** Quantities, for each unit of the input. */
  readonly outputs?: Readonly<Record<string, string | number>>;
}

/** The pause before a Workload that failed to get going is queued again. It doubles each time. */
export interface Backoff {
  readonly baseSeconds: number;
  readonly maxSeconds: number;
  /** After this many pauses, the next failure deactivates it. */
  readonly limitCount?: number;
}

export interface WaitForPodsReady {
  readonly timeoutSeconds: number;
  /** Undefined if Pods that were once ready may take for ever to be so again. */
  readonly recoveryTimeoutSeconds: number | undefined;
  readonly blockAdmission: boolean;
  readonly requeuingTimestamp: 'Eviction' | 'Creation';
}

export interface QueueSettings {
  readonly fairSharing?: { readonly preemptionStrategies: readonly PreemptionStrategy[] };
  readonly waitForPodsReady?: WaitForPodsReady;
  readonly backoff: Backoff;
  readonly resources: {
    readonly excludeResourcePrefixes: readonly string[];
    readonly transformations: readonly ResourceTransformation[];
    readonly quotaCheckStrategy: 'BlockUndeclared' | 'IgnoreUndeclared';
  };
  /** Never queued, whatever the selector says. */
  readonly exemptNamespaces: readonly string[];
  readonly manageJobsWithoutQueueName: boolean;
  readonly managedJobsNamespaceSelector?: LabelSelector;
  /** Undefined turns on every jobKind. */
  readonly frameworks?: readonly string[];
  /** Kinds of job whose Workloads another controller makes. */
  readonly externalFrameworks: readonly { readonly group: string; readonly kind: string }[];
  readonly jobKinds: readonly ConfiguredKind[];
  readonly labelKeysToCopy: readonly string[];
  readonly reclaimablePods: boolean;
  /** Whether to serve the gauges of each ClusterQueue's resources. */
  readonly resourceMetrics?: boolean;
  readonly localQueueMetrics: boolean;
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
    quotaCheckStrategy: 'BlockUndeclared',
  },
  exemptNamespaces: ['kube-system'],
  manageJobsWithoutQueueName: false,
  externalFrameworks: [],
  jobKinds: [],
  labelKeysToCopy: [],
  reclaimablePods: true,
  localQueueMetrics: true,
  retention: {},
};
