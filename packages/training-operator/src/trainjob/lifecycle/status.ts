import type { TrainJob } from '@headway-k8s/api';
import { findCondition, setCondition, type Condition } from '@headway-k8s/core';
import { NO_JOBS, resultOf, StatusDraft, trainJobKind, type JobResult } from '@headway-k8s/jobs';
import type { TrainJobContext } from './context.js';

export class TrainJobStatusDraft extends StatusDraft<TrainJob> {
  constructor({ job, view, jobSet, rendered }: TrainJobContext) {
    super(job, view.now());
    const counts = jobSet?.status?.replicatedJobsStatus;
    const stored = this.fields.jobsStatus;
    if (counts) {
      this.fields.jobsStatus = counts.map(
        ({ name, ready, succeeded, failed, active, suspended }) => ({
          ...{ name, ready, succeeded, failed, active, suspended },
        }),
      );
    } else if (resultOf(trainJobKind, job)) {
      this.fields.jobsStatus = stored?.map((one) => ({ ...one, ready: 0, active: 0 }));
    } else if (stored ?? (!job.spec?.suspend && this.is('Suspended'))) {
      // A queue takes a job with no counts to have no JobSet that could start Pods.
      const names = stored ?? rendered.jobSet?.spec.replicatedJobs;
      this.fields.jobsStatus = names?.map(({ name }) => ({ name, ...NO_JOBS }));
    }
  }

  /** When the time that `activeDeadlineSeconds` limits began. */
  get activeSince(): string {
    const suspended = findCondition(this.fields.conditions, 'Suspended');
    return suspended?.lastTransitionTime ?? this.object.metadata.creationTimestamp;
  }

  suspend(): void {
    const message = 'TrainJob is suspended';
    this.set({ type: 'Suspended', status: 'True', reason: 'Suspended', message });
  }

  /**
   * Kubeflow's SDK never calls a job that has any condition Running, so the condition goes. It stays
   * for a deadline, which Trainer too counts from its time.
   */
  resume(): void {
    if (this.object.spec?.activeDeadlineSeconds === undefined) this.dropCondition('Suspended');
    else
      this.set({
        type: 'Suspended',
        status: 'False',
        reason: 'Resumed',
        message: 'TrainJob is resumed',
      });
  }

  fail(reason: string, message: string): void {
    this.end({ succeeded: false, reason, message });
  }

  end({ succeeded, reason, message }: JobResult): void {
    const type = succeeded ? 'Complete' : 'Failed';
    this.set({ type, status: 'True', reason: reason || type, message });
    this.event(succeeded ? 'Normal' : 'Warning', reason || type, message);
  }

  private set(condition: Omit<Condition, 'lastTransitionTime'>): void {
    this.fields.conditions = [...setCondition(this.fields.conditions, condition, this.now)];
  }
}
