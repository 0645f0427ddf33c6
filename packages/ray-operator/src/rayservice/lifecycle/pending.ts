// Names, creates and gives up the pending cluster.
import { isDeleting, progressing, type Outcome, type Write } from '@headway-k8s/core';
import { deletionWait } from '../clusters/retire.js';
import type { Target } from '../clusters/target.js';
import { createCluster } from '../clusters/writes.js';
import { hasOneCluster, type ValidContext } from '../state/context.js';
import type { Shares } from '../traffic/shares.js';

const SUFFIX_LENGTH = 5;

interface PendingStep {
  readonly writes?: readonly Write[];
  /** Set while a cluster is needed and does not exist yet. */
  readonly outcome?: Outcome;
}

/**
 * Whether the pending cluster must give its traffic back before it is given up. One that never had
 * any is given up at once.
 */
export function mustRollBack(
  { active, pending }: ValidContext,
  target: Target | undefined,
  shares: Shares | undefined,
): boolean {
  if (!active || !pending || !shares || target?.cluster === pending) return false;
  return shares.pending.traffic > 0 || shares.active.capacity < 100;
}

/** A name is stored before its cluster is created, so that no crash leaves a cluster unnamed. */
export function reconcilePending(context: ValidContext, target: Target | undefined): PendingStep {
  const { service, view, status, clusters, active, pending } = context;
  if (pending && pending === target?.cluster) return {};
  if (target || (active && hasOneCluster(context))) {
    status.assign('pending');
    return {};
  }
  const name = status.of('pending').rayClusterName;
  if (!name || clusters.some(({ metadata }) => metadata.name === name)) {
    status.assign('pending', `${service.metadata.name}-${view.random(SUFFIX_LENGTH)}`);
    return { outcome: progressing };
  }
  status.assign('pending', name);
  const [earlier] = hasOneCluster(context) ? clusters : [];
  if (earlier) return { outcome: isDeleting(earlier) ? deletionWait(earlier) : progressing };
  return { outcome: progressing, writes: [createCluster(context, name)] };
}
