import type { JobSetStatus } from '@headway-k8s/api';
import { timeOf, trueCondition } from '@headway-k8s/core';
import { isUnlimited, restartsOneJob, ruleFor } from '../spec/failure-rules.js';
import type { DefaultedSpec, FailureRule } from '../spec/spec.js';
import type { ChildJob } from '../state/replicated-jobs.js';
import type { JobSetStatusDraft } from '../state/status.js';

interface FailureMatch {
  readonly failedJob: ChildJob;
  readonly rule: FailureRule | undefined;
}

/** A Job that only its Pods show to have failed is the latest to fail. */
function failedAt({ job: { status } }: ChildJob): number {
  const failure =
    trueCondition(status?.conditions, 'Failed') ??
    trueCondition(status?.conditions, 'FailureTarget');
  return failure ? timeOf(failure.lastTransitionTime) : Number.MAX_SAFE_INTEGER;
}

/** The first rule that matches any failed Job, and the earliest failure that it matches. */
export function matchFailureRule(
  spec: DefaultedSpec,
  failed: readonly ChildJob[],
): FailureMatch | undefined {
  const rules = spec.failurePolicy?.rules ?? [];
  const rank = ({ rule }: FailureMatch) => (rule ? rules.indexOf(rule) : rules.length);
  return failed
    .map((failedJob) => ({ failedJob, rule: ruleFor(spec, failedJob.replicated, failedJob.job) }))
    .sort(
      (a, b) =>
        rank(a) - rank(b) ||
        failedAt(a.failedJob) - failedAt(b.failedJob) ||
        a.failedJob.job.metadata.name.localeCompare(b.failedJob.job.metadata.name),
    )[0];
}

function restartsUsed({ restartsCountTowardsMax = 0, replicatedJobsStatus = [] }: JobSetStatus) {
  return replicatedJobsStatus
    .flatMap(({ jobRestartsCountTowardsMax = [] }) => jobRestartsCountTowardsMax)
    .reduce((sum, count) => sum + count, restartsCountTowardsMax);
}

/**
 * Applies the failure policy to the status alone. A later pass deletes the Jobs, once that is
 * stored.
 */
export function applyFailurePolicy(
  status: JobSetStatusDraft,
  spec: DefaultedSpec,
  { failedJob, rule }: FailureMatch,
): void {
  const withFailedJob = (text: string) =>
    `${text} (first failed job: ${failedJob.job.metadata.name})`;
  const policy = spec.failurePolicy;
  const action = rule?.action ?? 'RestartJobSet';
  const reason = `${action}FailurePolicyAction`;
  const message = withFailedJob(`applying ${action} failure policy action`);
  const counted = !isUnlimited(action);

  if (!policy) {
    status.fail('FailedJobs', withFailedJob('jobset failed due to one or more job failures'));
  } else if (action === 'FailJobSet') {
    status.fail(reason, message);
  } else if (counted && restartsUsed(status.fields) >= (policy.maxRestarts ?? 0)) {
    const exhausted = withFailedJob('jobset failed due to reaching max number of restarts');
    status.fail('ReachedMaxRestarts', exhausted);
  } else if (restartsOneJob(action)) {
    status.restartJob(failedJob, { counted });
    status.event('Warning', reason, message);
  } else {
    const cause = rule ? `FailurePolicy_${rule.name}` : 'DefaultFailurePolicy';
    status.restartAll(cause, message, { counted });
    status.event('Warning', reason, message);
  }
}
