import type { JobSet } from '@headway-k8s/api';
import {
  draftOf,
  findCondition,
  setCondition,
  trueCondition,
  type Condition,
} from '@headway-k8s/core';
import { NO_JOBS, StatusDraft, type ReplicatedJobStatus } from '@headway-k8s/jobs';
import type { JobPosition } from '../spec/spec.js';

const RESTARTING = 'RestartingJobSet';
const STARTING = 'StartupPolicyInProgress';
const STARTED = 'StartupPolicyCompleted';
const COMPLETED = 'jobset completed successfully';

export class JobSetStatusDraft extends StatusDraft<JobSet> {
  constructor(jobSet: JobSet, now: number) {
    super(jobSet, now);
    this.fields.restarts ??= 0;
  }

  count(counts: readonly ReplicatedJobStatus[]): void {
    if (counts.length === 0) return;
    this.fields.replicatedJobsStatus = draftOf(counts).sort((a, b) => (a.name < b.name ? 1 : -1));
  }

  complete(): void {
    this.set('Completed', 'True', 'AllJobsCompleted', COMPLETED);
    this.set(RESTARTING, 'False', 'JobSetCompleted', COMPLETED);
    this.finish('Completed', 'jobset_completed_total', 'JobSets that have completed.');
  }

  fail(reason: string, message: string): void {
    this.set('Failed', 'True', reason, message, 'Warning');
    this.set(RESTARTING, 'False', 'JobSetFailed', 'jobset failed');
    this.finish('Failed', 'jobset_failed_total', 'JobSets that have failed.');
  }

  restartAll(reason: string, message: string, { counted }: { counted: boolean }): void {
    const { fields } = this;
    fields.restarts = (fields.restarts ?? 0) + 1;
    if (counted) fields.restartsCountTowardsMax = (fields.restartsCountTowardsMax ?? 0) + 1;
    // The counts are reset in the same write, or the old successes would be credited to the new
    // attempt.
    for (const counts of fields.replicatedJobsStatus ?? []) Object.assign(counts, NO_JOBS);
    this.set(RESTARTING, 'True', reason, message, 'Warning');
  }

  restartJob({ replicated, index }: JobPosition, { counted }: { counted: boolean }): void {
    const counts = this.fields.replicatedJobsStatus?.find(({ name }) => name === replicated.name);
    if (!counts) return;
    const raised = (before: readonly number[] = []) =>
      Array.from({ length: replicated.replicas }, (_, i) => (before[i] ?? 0) + Number(i === index));
    counts.failed -= 1;
    counts.jobRestarts = raised(counts.jobRestarts);
    if (counted) counts.jobRestartsCountTowardsMax = raised(counts.jobRestartsCountTowardsMax);
  }

  allReady(): void {
    this.set(RESTARTING, 'False', 'JobsReady', 'all jobs are ready');
  }

  suspend(): void {
    this.set('Suspended', 'True', 'SuspendedJobs', 'jobset is suspended');
    this.set(RESTARTING, 'False', 'JobSetSuspended', 'jobset is suspended');
  }

  resume(): void {
    this.set('Suspended', 'False', 'ResumeJobs', 'jobset is resumed');
  }

  startingInOrder(): void {
    const message = 'in order startup policy is in progress';
    this.set(STARTING, 'True', 'InOrderStartupPolicyInProgress', message);
    this.markFalse(STARTED);
  }

  startedInOrder(): void {
    const message = 'in order startup policy has completed';
    this.set(STARTED, 'True', 'InOrderStartupPolicyCompleted', message);
    this.markFalse(STARTING);
  }

  private finish(state: string, counter: string, help: string): void {
    const { name, namespace = '' } = this.object.metadata;
    this.fields.terminalState = state;
    this.announce.push({ counter, help, labels: { jobset_name: name, namespace } });
  }

  /**
   * Sets a condition, with an Event for each change. A condition is first added only when it is
   * true.
   */
  private set(
    type: string,
    status: 'True' | 'False',
    reason: string,
    message: string,
    severity: 'Normal' | 'Warning' = 'Normal',
  ): void {
    const current = findCondition(this.fields.conditions, type);
    if (!current && status === 'False') return;
    if (current?.status === status && current.reason === reason && current.message === message) {
      return;
    }
    this.store({ type, status, reason, message });
    this.event(severity, reason, message);
  }

  private markFalse(type: string): void {
    const current = trueCondition(this.fields.conditions, type);
    if (current) this.store({ ...current, status: 'False' });
  }

  private store(condition: Omit<Condition, 'lastTransitionTime'>): void {
    this.fields.conditions = [...setCondition(this.fields.conditions, condition, this.now)];
  }
}
