// A job that has no Workload and no parent runs outside the queue, unless it got past the webhook or
// has lost its parent.
import { LocalQueue, QueueLabel } from '@headway-k8s/api';
import {
  controllerOf,
  isDeleting,
  patch,
  progressing,
  settled,
  waiting,
  type Draft,
  type Index,
  type KubeObject,
  type View,
} from '@headway-k8s/core';
import {
  coversLeftovers,
  isSuspended,
  resultOf,
  setAt,
  setSuspended,
  valueAt,
  waitingForFix,
} from '@headway-k8s/jobs';
import { hasOrphans, isSparedCleanup, workloadFor } from '../../integrations/job-pods.js';
import {
  asksForQueue,
  DEFAULT_QUEUE,
  type GenericJob,
  type Scope,
} from '../../integrations/scope.js';
import { jobErrors, unqueuedJobErrors } from '../../integrations/validation.js';
import { suspend, type JobDecision } from './context.js';

/** When each namespace's default LocalQueue was made. Its changes of status wake nobody. */
const defaultQueues: Index<LocalQueue, { createdAt?: string }> = {
  kind: LocalQueue,
  keys: ({ metadata }) => (metadata.name === DEFAULT_QUEUE ? [metadata.namespace ?? ''] : []),
  empty: () => ({}),
  add: (bucket, { metadata }) => (bucket.createdAt = metadata.creationTimestamp),
  remove: (bucket) => (bucket.createdAt = undefined),
  equals: (a, b) => a.createdAt === b.createdAt,
};

/** Whether a job was made under a default LocalQueue, so that it is queued with or without a label. */
export function isUnderDefaultQueue({ jobKind, job }: GenericJob, view: View): boolean {
  const { namespace = '', creationTimestamp } = job.metadata;
  if (jobKind.borrowsPodsBy?.(job) || view.notInstalled(LocalQueue)) return false;
  // Outside the operator an index lists every namespace, which a user may not be allowed to.
  const createdAt =
    view.watchedSince() === undefined
      ? view.get(LocalQueue, { namespace, name: DEFAULT_QUEUE })?.metadata.creationTimestamp
      : view.bucket(defaultQueues, namespace).createdAt;
  return createdAt !== undefined && createdAt < creationTimestamp;
}

/** The UID of the job that all of this one's templates were started for. */
function startedFor({ jobKind, job }: GenericJob): string | undefined {
  const label = ['metadata', 'labels', QueueLabel.podJobUid];
  const [uid, ...others] = jobKind
    .podSets(job)
    .map(({ path }) => valueAt(job, [...path, ...label]));
  return typeof uid === 'string' && others.every((other) => other === uid) ? uid : undefined;
}

/** Gives a job the label and the suspension that the webhook would have. */
function enqueue(genericJob: GenericJob, queue: string, why: string): JobDecision {
  const { jobKind, job } = genericJob;
  const label = ['metadata', 'labels', QueueLabel.queueName];
  const edit = (draft: Draft<KubeObject>) => {
    setAt(draft, label, queue);
    setSuspended(jobKind, draft, true);
  };
  const labels = { ...job.metadata.labels, [QueueLabel.queueName]: queue };
  const errors = jobErrors(jobKind, { ...job, metadata: { ...job.metadata, labels } });
  if (errors.length > 0) {
    const mayStop = !isSuspended(jobKind, job) && !jobKind.whyNotSuspendable?.(job);
    return mayStop ? suspend(genericJob, why) : { outcome: waitingForFix('InvalidJob', errors) };
  }
  const message = `${why} It is queued in LocalQueue ${queue}.`;
  const announce = [{ type: 'Warning', reason: 'Queued', message }] as const;
  return {
    outcome: progressing,
    writes: [patch(jobKind.kind, job, edit, { announce, refusedAs: 'FailedToStop' })],
  };
}

/** Undefined for a job that should have been queued, and has ended or is being deleted. */
export function decideUnqueued(
  genericJob: GenericJob,
  scope: Scope,
  view: View,
): JobDecision | undefined {
  const { jobKind, job } = genericJob;
  if (resultOf(jobKind, job) || isDeleting(job)) {
    return isUnderDefaultQueue(genericJob, view) ? undefined : { outcome: settled };
  }
  const uid = isSuspended(jobKind, job) ? undefined : startedFor(genericJob);
  const former = workloadFor(uid, job.metadata.namespace, view);
  if (former?.spec?.queueName && hasOrphans(former, scope, view)) {
    if (coversLeftovers(former, view)) return { outcome: settled, runsFor: uid };
    const why = 'The deleted job that it belonged to is no longer admitted.';
    return { ...enqueue(genericJob, former.spec.queueName, why), confirm: true };
  }
  if (isUnderDefaultQueue(genericJob, view)) {
    const why = 'It has no queue label, in a namespace that has a default LocalQueue.';
    // A job that has just lost its owner may be an orphan, which the caches do not show yet.
    return { ...enqueue(genericJob, DEFAULT_QUEUE, why), confirm: uid !== undefined };
  }
  const errors = unqueuedJobErrors(genericJob, scope);
  return { outcome: errors.length > 0 ? waitingForFix('InvalidJob', errors) : settled };
}

/**
 * The garbage collector soon deletes most such jobs, or takes the reference off. Undefined for one
 * that has ended or is being deleted, which no suspension would stop.
 */
export function decideWithOwnerMissing(
  genericJob: GenericJob,
  scope: Scope,
  view: View,
): JobDecision | undefined {
  const { jobKind, job } = genericJob;
  const uid = startedFor(genericJob);
  const isDue =
    uid !== undefined || asksForQueue(job, scope) || isUnderDefaultQueue(genericJob, view);
  if (!isDue || isSparedCleanup(genericJob, scope, view)) return { outcome: settled };
  const former = workloadFor(uid, job.metadata.namespace, view);
  if (former && coversLeftovers(former, view)) return { outcome: settled, runsFor: uid };
  if (resultOf(jobKind, job) || isDeleting(job)) return undefined;

  const { kind = '', name = '' } = controllerOf(job) ?? {};
  const message = `No Workload covers it: it belongs to ${kind} ${name}, which is no queued job that exists.`;
  if (isSuspended(jobKind, job)) return { outcome: waiting('OwnerNotFound', message) };
  // Confirm with live reads, as the cache may be late to show the owner.
  return { ...suspend(genericJob, message), confirm: true };
}
