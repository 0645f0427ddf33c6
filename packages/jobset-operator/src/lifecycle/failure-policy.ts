import type { JobSetStatus } from '@headway-k8s/api';
import { trueCondition } from '@headway-k8s/core';
import { isUnlimited, restartsOneJob, ruleFor } from '../spec/failure-rules.js';
import type { FailureRule, Spec } from '../spec/spec.js';
import type { Child } from '../state/replicated-jobs.js';
import type { JobSetStatusDraft } from '../state/status.js';

interface Verdict {
  readonly blamed: Child;
  readonly rule: FailureRule | undefined;
}

function failedAt({ job }: Child): number {
  return Date.parse(trueCondition(job.status?.conditions, 'Failed')?.lastTransitionTime ?? '') || 0;
}

/** The first rule that fits any of the failed Jobs, and the earliest failure that it fits. */
export function judge(spec: Spec, failed: readonly Child[]): Verdict | undefined {
  const rules = spec.failurePolicy?.rules ?? [];
  const rank = ({ rule }: Verdict) => (rule ? rules.indexOf(rule) : rules.length);
  return failed
    .map((blamed) => ({ blamed, rule: ruleFor(spec, blamed.replicated, blamed.job) }))
    .sort(
      (a, b) =>
        rank(a) - rank(b) ||
        failedAt(a.blamed) - failedAt(b.blamed) ||
        a.blamed.job.metadata.name.localeCompare(b.blamed.job.metadata.name),
    )[0];
}

function restartsUsed({ restartsCountTowardsMax = 0, replicatedJobsStatus = [] }: JobSetStatus) {
  return replicatedJobsStatus
    .flatMap(({ jobRestartsCountTowardsMax = [] }) => jobRestartsCountTowardsMax)
    .reduce((sum, count) => sum + count, restartsCountTowardsMax);
}

/** Changes only the status. Jobs are deleted by a later pass, which sees it stored. */
export function applyVerdict(
  status: JobSetStatusDraft,
  spec: Spec,
  { blamed, rule }: Verdict,
): void {
  const blaming = (text: string) => `${text} (first failed job: ${blamed.job.metadata.name})`;
  const policy = spec.failurePolicy;
  const action = rule?.action ?? 'RestartJobSet';
  const reason = `${action}FailurePolicyAction`;
  const message = blaming(`applying ${action} failure policy action`);
  const counted = !isUnlimited(action);

  if (!policy) {
    status.fail('FailedJobs', blaming('jobset failed due to one or more job failures'));
  } else if (action === 'FailJobSet') {
    status.fail(reason, message);
  } else if (counted && restartsUsed(status.fields) >= (policy.maxRestarts ?? 0)) {
    const exhausted = blaming('jobset failed due to reaching max number of restarts');
    status.fail('ReachedMaxRestarts', exhausted);
  } else if (restartsOneJob(action)) {
    status.restartJob(blamed, { counted });
    status.event('Warning', reason, message);
  } else {
    const cause = rule ? `FailurePolicy_${rule.name}` : 'DefaultFailurePolicy';
    status.restartAll(cause, message, { counted });
    status.event('Warning', reason, message);
  }
}
