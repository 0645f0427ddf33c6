import { JobSetLabel, type JobSet } from '@headway-k8s/api';
import {
  byName,
  isControlledBy,
  isDeleting,
  Job,
  type Kind,
  type KubeObject,
  type View,
} from '@headway-k8s/core';
import { isJobReady } from '@headway-k8s/jobs';
import type { Gates } from '../settings/gates.js';
import type { Replicated, Slot, Spec } from '../spec/spec.js';
import { stateOf, type JobState } from './job-state.js';
import { storedCounts, type Counts } from './status.js';
import { recordedSuccesses, vanishedSuccesses } from './success-record.js';

/** What every step of one decision works from. */
export interface Pass {
  readonly jobSet: JobSet;
  readonly spec: Spec;
  readonly gates: Gates;
  readonly view: View;
}

export interface Child extends Slot {
  readonly job: Job;
  readonly state: JobState;
}

/** One replicated job, as it stands. */
export interface Crew {
  readonly replicated: Replicated;
  /** Jobs of the current attempt. */
  readonly current: readonly Child[];
  /** Jobs that a restart has left behind. */
  readonly old: readonly Child[];
  /** Indexes that have succeeded in this attempt, whether or not their Jobs still exist. */
  readonly succeeded: ReadonlySet<number>;
  /** Indexes that need no new Job, or whose name is not free yet. */
  readonly taken: ReadonlySet<number>;
  readonly counts: Counts;
}

export function labelledFor<T extends KubeObject>(view: View, kind: Kind<T>, jobSet: JobSet) {
  const { name, namespace } = jobSet.metadata;
  return view.list(kind, { namespace, labels: { [JobSetLabel.name]: name } });
}

/** In order of name, so that a message about one of them stays the same from pass to pass. */
export function jobsOf(view: View, jobSet: JobSet): Job[] {
  return labelledFor(view, Job, jobSet)
    .filter((job) => isControlledBy(job, jobSet))
    .sort(byName);
}

/** The number is in three places, so one edited label does not cost a running Job. */
function attemptOf({ metadata, spec }: Job, key: string): number | undefined {
  const copies = [metadata.labels, metadata.annotations, spec.template.metadata?.labels];
  const text = copies.map((copy) => copy?.[key]).find((value) => /^\d+$/.test(value ?? ''));
  return text === undefined ? undefined : Number(text);
}

function crewOf(jobSet: JobSet, replicated: Replicated, children: readonly Child[]): Crew {
  const stored = storedCounts(jobSet, replicated.name);
  const isOld = ({ job, index }: Child) =>
    (attemptOf(job, JobSetLabel.restartAttempt) ?? -1) < (jobSet.status?.restarts ?? 0) ||
    (attemptOf(job, JobSetLabel.jobRestartAttempt) ?? 0) < (stored.jobRestarts?.[index] ?? 0);
  const current = children.filter((child) => !isOld(child));
  const inState = (wanted: JobState) => current.filter(({ state }) => state === wanted);

  const present = new Set(children.map(({ index }) => index));
  const succeeded = new Set([
    ...inState('succeeded').map(({ index }) => index),
    ...recordedSuccesses(jobSet, replicated).filter((index) => !present.has(index)),
  ]);
  for (const index of vanishedSuccesses(stored, replicated, present, succeeded)) {
    succeeded.add(index);
  }

  const unfinished = inState('unfinished').map(({ job }) => job);
  const counts = {
    ...stored,
    ready: unfinished.filter((job) => isJobReady(job) && !isDeleting(job)).length,
    succeeded: succeeded.size,
    failed: inState('failed').length,
    active: unfinished.filter(({ status }) => status?.active).length,
    suspended: unfinished.filter(({ spec }) => spec.suspend).length,
  };
  const taken = new Set([...present, ...succeeded]);
  return { replicated, current, old: children.filter(isOld), succeeded, taken, counts };
}

/** Sorts Jobs by their names, which unlike labels cannot be edited. The cost is per existing Job. */
export function rosterOf(jobSet: JobSet, spec: Spec, jobs: readonly Job[]): Crew[] {
  const crews = new Map(
    spec.replicatedJobs.map((replicated) => [
      `${jobSet.metadata.name}-${replicated.name}`,
      { replicated, children: [] as Child[] },
    ]),
  );
  for (const job of jobs) {
    const [, prefix = '', digits] = /^(.*)-(0|[1-9]\d*)$/.exec(job.metadata.name) ?? [];
    const crew = crews.get(prefix);
    const index = Number(digits);
    if (!crew || index >= crew.replicated.replicas) continue;
    crew.children.push({ job, index, replicated: crew.replicated, state: stateOf(job) });
  }
  return [...crews.values()].map(({ replicated, children }) =>
    crewOf(jobSet, replicated, children),
  );
}
