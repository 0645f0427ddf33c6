// What is deleted once a RayJob has ended, and when.
import { RayJob } from '@headway-k8s/api';
import { elapsed, remove, settled, type Write } from '@headway-k8s/core';
import type { Attempt, RayJobDecision } from '../attempt/attempt.js';
import { deleteCluster, suspendWorkers } from '../children/cluster.js';
import { shrinkGang } from '../children/gang.js';
import { DELETION_POLICIES, type DeletionRule } from '../spec/deletion-strategy.js';
import { stopAbandoned } from './stop.js';

type DeletionPolicy = DeletionRule['policy'];

function planned({
  spec,
  status,
  ownsCluster,
  settings,
}: Attempt): [DeletionPolicy | undefined, number][] {
  const { deletionStrategy, shutdownAfterJobFinishes, ttlSecondsAfterFinished: ttl = 0 } = spec;
  const { jobStatus, jobDeploymentStatus } = status;
  if (deletionStrategy && settings.cluster.gates.RayJobDeletionPolicy) {
    const { deletionRules, onSuccess, onFailure } = deletionStrategy;
    if (!deletionRules) return [[(jobStatus === 'SUCCEEDED' ? onSuccess : onFailure)?.policy, ttl]];
    return deletionRules
      .filter(({ condition }) =>
        condition.jobStatus
          ? condition.jobStatus === jobStatus
          : condition.jobDeploymentStatus === jobDeploymentStatus,
      )
      .map(({ policy, condition }) => [policy, condition.ttlSeconds ?? 0]);
  }
  if (!shutdownAfterJobFinishes || !ownsCluster) return [];
  return [[settings.deletesSelf ? 'DeleteSelf' : 'DeleteCluster', ttl]];
}

function duePolicy(attempt: Attempt): DeletionPolicy {
  const due = planned(attempt)
    // A TTL edited to below zero must not keep a cluster for ever.
    .filter(([, seconds]) => elapsed(attempt.view, attempt.status.endTime, Math.max(0, seconds)))
    .map(([policy]) => policy);
  return DELETION_POLICIES.findLast((policy) => due.includes(policy)) ?? 'DeleteNone';
}

function applyDeletionPolicy(attempt: Attempt, policy: DeletionPolicy): Write[] {
  switch (policy) {
    case 'DeleteNone':
      return [];
    case 'DeleteWorkers':
      return suspendWorkers(attempt);
    case 'DeleteCluster':
      return deleteCluster(attempt);
    case 'DeleteSelf':
      return [remove(RayJob, attempt.job, { ifUnchanged: true })];
  }
}

/**
 * Cleans up after an ended RayJob. No deletion waits for Ray: a job that cannot be stopped goes
 * with its cluster.
 */
export function cleanUp(attempt: Attempt): RayJobDecision {
  const policy = duePolicy(attempt);
  const deletions = applyDeletionPolicy(attempt, policy);
  if (policy === 'DeleteSelf') return { outcome: settled, writes: deletions };
  const { outcome, writes = [] } = stopAbandoned(attempt);
  return { outcome, writes: [...deletions, ...writes, ...shrinkGang(attempt)] };
}
