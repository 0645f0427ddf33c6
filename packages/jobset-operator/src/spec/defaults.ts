import type { JobSetSpec } from '@headway-k8s/api';
import type { Draft } from '@headway-k8s/core';

/** Sets the defaults, in place, on a spec whose templates have the right shape. */
export function applyDefaults(spec: Draft<JobSetSpec>): void {
  spec.successPolicy ??= { operator: 'All' };
  spec.startupPolicy ??= { startupPolicyOrder: 'AnyOrder' };
  spec.network ??= {};
  spec.network.enableDNSHostnames ??= true;
  spec.network.publishNotReadyAddresses ??= true;

  for (const replicated of spec.replicatedJobs ?? []) {
    replicated.replicas ??= 1;
    replicated.groupName ??= 'default';
    const job = replicated.template.spec;
    if (job) job.completionMode ??= 'Indexed';
    if (job?.template.spec) job.template.spec.restartPolicy ||= 'OnFailure';
  }

  if (spec.failurePolicy) spec.failurePolicy.restartStrategy ??= 'Recreate';
  for (const [index, rule] of spec.failurePolicy?.rules?.entries() ?? []) {
    rule.name ||= `failurePolicyRule${index}`;
  }

  for (const policy of spec.volumeClaimPolicies ?? []) {
    policy.retentionPolicy ??= {};
    policy.retentionPolicy.whenDeleted ??= 'Delete';
  }
}
