// Kubernetes' Job controller.
import { conditionOf, controllerOf, hasStopped, isDeleting, ownedBy } from '../model/objects.js';
import type { Condition, Stored } from '../model/objects.js';
import type { World } from '../world.js';

const BY = 'job-controller';
const INDEX = 'batch.kubernetes.io/job-completion-index';
const BACKOFF_MS = 4000;

/** What the real Job controller tracks in Pod finalizers and the Job's status. */
interface JobProgress {
  readonly counted: Set<string>;
  readonly done: Set<number>;
  failed: number;
  pausedUntil: number;
}

const indexOf = ({ metadata }: Stored) => Number(metadata.annotations?.[INDEX]);

export function runJobController(world: World): void {
  const { store, time } = world;
  const progressByUid = new Map<string, JobProgress>();
  const progressOf = ({ metadata: { uid } }: Stored): JobProgress => {
    const progress = progressByUid.get(uid) ?? {
      counted: new Set(),
      done: new Set(),
      failed: 0,
      pausedUntil: 0,
    };
    progressByUid.set(uid, progress);
    return progress;
  };

  function createPod(job: Stored, index: number): void {
    const { name, namespace } = job.metadata;
    const { metadata, spec } = job.spec?.template ?? {};
    const annotations = { ...metadata?.annotations, [INDEX]: String(index) };
    const generateName =
      job.spec?.['completionMode'] === 'Indexed' ? `${name}-${index}-` : `${name}-`;
    const own = { generateName, namespace, ownerReferences: ownedBy(job) };
    store.create('Pod', { metadata: { labels: metadata?.labels, annotations, ...own }, spec }, BY);
  }

  function failureOf(
    job: Stored,
    { failed }: JobProgress,
  ): Omit<Condition, 'type' | 'status'> | undefined {
    const { backoffLimit = 0, activeDeadlineSeconds: seconds, suspend } = job.spec ?? {};
    const age = time.now - Date.parse(job.status?.startTime ?? '');
    const isOverdue = typeof seconds === 'number' && !suspend && age >= seconds * 1000;
    if (typeof seconds === 'number' && !isOverdue && !suspend)
      world.soon(1000, 1000, () => sync(job));
    const reason = failed > backoffLimit ? 'BackoffLimitExceeded' : isOverdue && 'DeadlineExceeded';
    return conditionOf(job, 'FailureTarget') ?? (reason ? { reason, message: reason } : undefined);
  }

  const sync = world.batching(5, 400, (job) => {
    if (conditionOf(job, 'Complete') ?? conditionOf(job, 'Failed')) return;
    const { suspend, parallelism = 1, completions = parallelism, completionMode } = job.spec ?? {};
    const progress = progressOf(job);
    const failure = failureOf(job, progress);
    const live = () =>
      world.dependents(job, 'Pod').filter((pod) => controllerOf(pod) && !hasStopped(pod));
    const active = () => live().filter((pod) => !isDeleting(pod));

    // The real controller neither suspends nor scales a Job that is being deleted.
    const wanted = failure ? 0 : isDeleting(job) ? Infinity : suspend ? 0 : parallelism;
    for (const pod of active().slice(wanted)) {
      progress.counted.add(pod.metadata.uid);
      store.delete(pod, {}, BY);
    }
    if (wanted > 0 && time.elapsed >= progress.pausedUntil && !isDeleting(job)) {
      for (let index = 0; index < completions && active().length < parallelism; index++)
        if (!progress.done.has(index) && !active().some((pod) => indexOf(pod) === index))
          createPod(job, index);
    }

    let conditions = job.status?.conditions ?? [];
    const set = (type: string, status: string, more: Partial<Condition> = {}) => {
      if ((conditions.find((one) => one.type === type)?.status ?? 'False') === status) return;
      const fresh = {
        reason: type,
        message: type,
        ...more,
        type,
        status,
        lastTransitionTime: time.stamp(),
      };
      conditions = [...conditions.filter((one) => one.type !== type), fresh];
    };
    const isStarting = !suspend && (!job.status?.startTime || conditionOf(job, 'Suspended'));
    if (failure) set('FailureTarget', 'True', failure);
    else set('Suspended', suspend ? 'True' : 'False');
    if (live().length === 0 && (failure ?? progress.done.size >= completions))
      set(failure ? 'Failed' : 'Complete', 'True', failure);
    const status = {
      conditions: conditions.length > 0 ? conditions : null,
      startTime: isStarting ? time.stamp() : undefined,
      active: active().length || null,
      ready: active().filter((pod) => conditionOf(pod, 'Ready')).length,
      terminating: live().length - active().length,
      succeeded: progress.done.size || null,
      failed: progress.failed || null,
      completedIndexes: (completionMode === 'Indexed' && [...progress.done].sort().join()) || null,
    };
    store.patch(job, { status }, BY, { ofStatus: true });
  });

  store.listeners.add(({ before, after, by }) => {
    if (after.kind === 'Job' && by !== BY) sync(after);
    const job = after.kind === 'Pod' ? world.ownerOf(before ?? after) : undefined;
    if (job?.kind !== 'Job') return;
    const progress = progressOf(job);
    const hasLeft = controllerOf(after) && (hasStopped(after) || isDeleting(after));
    if (hasLeft && !progress.counted.has(after.metadata.uid)) {
      progress.counted.add(after.metadata.uid);
      if (after.status?.phase === 'Succeeded') {
        progress.done.add(indexOf(after));
      } else {
        progress.failed++;
        progress.pausedUntil = time.elapsed + BACKOFF_MS;
        world.soon(BACKOFF_MS, BACKOFF_MS, () => sync(job));
      }
    }
    sync(job);
  });
}
