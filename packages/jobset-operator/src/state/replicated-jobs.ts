import { JobSetLabel, type JobSet } from '@headway-k8s/api';
import {
  byName,
  isControlledBy,
  isDeleting,
  Job,
  Pod,
  type Kind,
  type KubeObject,
  type View,
} from '@headway-k8s/core';
import {
  podsByJob,
  type JobPhase,
  isJobReady,
  jobSetSelector,
  storedCounts,
} from '@headway-k8s/jobs';
import type { ReplicatedJobStatus } from '@headway-k8s/jobs';
import type { DefaultedReplicatedJob, DefaultedSpec, JobPosition } from '../spec/spec.js';
import type { PhaseOf, PodsOf } from './job-phases.js';
import { inferredSuccesses, recordedSuccesses } from './success-record.js';

export interface ChildJob extends JobPosition {
  readonly job: Job;
  readonly phase: JobPhase;
}

/** The observed state of one replicated job. */
export interface ReplicatedJobState {
  readonly replicated: DefaultedReplicatedJob;
  /** Jobs of the current attempt. */
  readonly current: readonly ChildJob[];
  /** Jobs of earlier attempts. */
  readonly old: readonly ChildJob[];
  /** Indexes that have succeeded in this attempt, whether or not their Jobs still exist. */
  readonly succeeded: ReadonlySet<number>;
  /** Indexes that need no new Job, or whose name is not free yet. */
  readonly taken: ReadonlySet<number>;
  readonly counts: ReplicatedJobStatus;
}

export function labelledFor<T extends KubeObject>(view: View, kind: Kind<T>, jobSet: JobSet) {
  const { metadata } = jobSet;
  return view.list(kind, { namespace: metadata.namespace, labels: jobSetSelector(metadata) });
}

/** A JobSet's Jobs, sorted by name so that a message about one stays the same from pass to pass. */
export function jobsOf(view: View, jobSet: JobSet): Job[] {
  return labelledFor(view, Job, jobSet)
    .filter((job) => isControlledBy(job, jobSet))
    .sort(byName);
}

/** Gives each Job's Pods. They are read when the first Job is asked about. */
export function podsOfJobs(view: View, jobSet: JobSet): PodsOf {
  let pods: ReturnType<typeof podsByJob> | undefined;
  return ({ metadata }) =>
    (pods ??= podsByJob(labelledFor(view, Pod, jobSet))).get(metadata.uid) ?? [];
}

/**
 * A Job's restart attempt. It is read from three places, so that one edited label does not get a
 * running Job replaced.
 */
function attemptOf({ metadata, spec }: Job, key: string): number | undefined {
  const copies = [metadata.labels, metadata.annotations, spec.template.metadata?.labels];
  const text = copies.map((copy) => copy?.[key]).find((value) => /^\d+$/.test(value ?? ''));
  return text === undefined ? undefined : Number(text);
}

function replicatedJobState(
  jobSet: JobSet,
  replicated: DefaultedReplicatedJob,
  children: readonly ChildJob[],
): ReplicatedJobState {
  const stored = storedCounts(jobSet, replicated.name);
  const isOld = ({ job, index }: ChildJob) =>
    (attemptOf(job, JobSetLabel.restartAttempt) ?? -1) < (jobSet.status?.restarts ?? 0) ||
    (attemptOf(job, JobSetLabel.jobRestartAttempt) ?? 0) < (stored.jobRestarts?.[index] ?? 0);
  const current = children.filter((child) => !isOld(child));
  const inPhase = (wanted: JobPhase) => current.filter(({ phase }) => phase === wanted);

  const present = new Set(children.map(({ index }) => index));
  const succeeded = new Set([
    ...inPhase('succeeded').map(({ index }) => index),
    ...recordedSuccesses(jobSet, replicated).filter((index) => !present.has(index)),
  ]);
  for (const index of inferredSuccesses(stored, replicated, present, succeeded)) {
    succeeded.add(index);
  }

  const unfinished = inPhase('unfinished').map(({ job }) => job);
  const counts = {
    ...stored,
    ready: unfinished.filter((job) => isJobReady(job) && !isDeleting(job)).length,
    succeeded: succeeded.size,
    failed: inPhase('failed').length,
    active: unfinished.filter(({ status }) => status?.active).length,
    suspended: unfinished.filter(({ spec }) => spec.suspend).length,
  };
  const taken = new Set([...present, ...succeeded]);
  return { replicated, current, old: children.filter(isOld), succeeded, taken, counts };
}

/** Groups Jobs by replicated job. It goes by their names, which unlike labels cannot be edited. */
export function replicatedJobStates(
  jobSet: JobSet,
  spec: DefaultedSpec,
  jobs: readonly Job[],
  phaseOf: PhaseOf,
): ReplicatedJobState[] {
  const byNamePrefix = new Map(
    spec.replicatedJobs.map((replicated) => [
      `${jobSet.metadata.name}-${replicated.name}`,
      { replicated, children: [] as ChildJob[] },
    ]),
  );
  for (const job of jobs) {
    const [, prefix = '', digits] = /^(.*)-(0|[1-9]\d*)$/.exec(job.metadata.name) ?? [];
    const found = byNamePrefix.get(prefix);
    const index = Number(digits);
    if (!found || index >= found.replicated.replicas) continue;
    found.children.push({ job, index, replicated: found.replicated, phase: phaseOf(job) });
  }
  return [...byNamePrefix.values()].map(({ replicated, children }) =>
    replicatedJobState(jobSet, replicated, children),
  );
}
