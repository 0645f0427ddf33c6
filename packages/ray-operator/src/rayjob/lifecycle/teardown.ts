// Deletes an attempt's children, so that none of them overlaps the next attempt.
import {
  blocker,
  hasEnded,
  isDeleting,
  Job,
  podTrouble,
  progressing,
  publishedWaits,
  remove,
  waiting,
} from '@headway-k8s/core';
import type { Outcome, Pod } from '@headway-k8s/core';
import { eventOptions } from '../../common/children.js';
import type { Attempt, RayJobDecision } from '../attempt/attempt.js';
import { submitterPods } from '../attempt/submitter.js';
import { publishedWait } from '../attempt/waits.js';
import { deleteCluster } from '../children/cluster.js';

export function waitForPods({ view }: Attempt, pods: readonly Pod[]): Outcome | undefined {
  const live = pods.filter((pod) => !hasEnded(pod));
  const [first] = live;
  if (!first) return undefined;
  const message = `The last attempt's Pods have not all stopped: ${first.metadata.name} is one of ${live.length}.`;
  return (
    podTrouble(view, live.filter(isDeleting)) ??
    waiting('PodsTerminating', message, { blockers: [blocker(first)] })
  );
}

function teardownWait(attempt: Attempt): Outcome | undefined {
  const { job, cluster, ownsCluster, pods, submitter, view } = attempt;
  const stopping = waitForPods(attempt, [
    ...(ownsCluster ? pods : []),
    ...submitterPods(view, job),
  ]);
  const child = (ownsCluster ? cluster : undefined) ?? submitter?.job;
  if (stopping || !child) return stopping;
  if (!isDeleting(child)) return progressing;
  const { name, finalizers = [] } = child.metadata;
  const [wait] = publishedWaits(child);
  const cause = wait?.message ?? `it has the finalizer ${finalizers.join(', ')}.`;
  return waiting(
    child === cluster ? 'RayClusterTerminating' : 'JobTerminating',
    `${child.kind} ${name} is still being deleted: ${cause}`,
    {
      blockers: [blocker(child)],
    },
  );
}

/** Deletes the cluster and the submitter. Undefined once they, and their Pods, are gone. */
export function tearDown(attempt: Attempt): RayJobDecision | undefined {
  const { submitter: { job } = {} } = attempt;
  const outcome = teardownWait(attempt);
  if (!outcome) return undefined;
  const options = eventOptions(
    'Delete',
    'RayJobSubmitter',
    `Deleted the submitter, Job ${attempt.job.metadata.name}.`,
  );
  // An Event keeps the cause of a retry, but only the status says what makes a spec invalid.
  const wait = attempt.state === 'ValidationFailed' ? undefined : publishedWait(attempt);
  return {
    outcome,
    status: wait && { message: wait.message },
    writes: [...deleteCluster(attempt), ...(job ? [remove(Job, job, options)] : [])],
  };
}
