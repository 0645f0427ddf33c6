import {
  describeReason,
  OPERATOR_REASONS,
  POD_REASONS,
  STALL_REASONS,
  WRITE_REASONS,
  type ReasonIn,
  type Reasons,
} from '@headway-k8s/core';
import { INSPECTION_REASONS } from './inspection.js';
import { JOBSET_REASONS } from './jobset.js';
import { INACTIVE_QUEUE_REASONS, QUOTA_REASONS, WORKLOAD_REASONS } from './queue.js';
import { RAY_REASONS } from './ray.js';
import { JOB_REASONS } from './shared.js';
import { TRAINING_REASONS } from './training.js';

/** Every table of reasons, under its heading in docs/troubleshooting.md. */
export const REASON_TABLES = {
  'Quota and queues': QUOTA_REASONS,
  'Workloads and their jobs': WORKLOAD_REASONS,
  'Queues that admit nothing': INACTIVE_QUEUE_REASONS,
  Pods: POD_REASONS,
  'Jobs of several kinds': JOB_REASONS,
  JobSet: JOBSET_REASONS,
  Training: TRAINING_REASONS,
  Ray: RAY_REASONS,
  'The stall policy': STALL_REASONS,
  'Refused writes': WRITE_REASONS,
  'The operator and the cluster': OPERATOR_REASONS,
  'Causes that only the commands find': INSPECTION_REASONS,
} as const satisfies Readonly<Record<string, Reasons>>;

type Tables = typeof REASON_TABLES;

export type Reason = { [Title in keyof Tables]: ReasonIn<Tables[Title]> }[keyof Tables];

/**
 * All the reasons. Each operator is given them all, so that one stall policy file suits all four.
 */
export const WAIT_REASONS: Reasons = Object.fromEntries(
  Object.values<Reasons>(REASON_TABLES).flatMap((table) => Object.entries(table)),
);

/** Whether a wait with this reason stalls a job that holds Pods or quota. */
export function isStallReason(reason: string): boolean {
  return Boolean(describeReason(WAIT_REASONS, reason)?.stall);
}
