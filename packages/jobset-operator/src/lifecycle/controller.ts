import { JobSet, JobSetLabel } from '@headway-k8s/api';
import {
  defineController,
  describeFieldErrors,
  hasLabel,
  isDeleting,
  Job,
  nodeReadiness,
  PersistentVolumeClaim,
  Pod,
  warningEvents,
  type Controller,
  type Decision,
  type View,
} from '@headway-k8s/core';
import {
  isSuspended,
  JOB_CONTROLS_USE,
  jobSetKind,
  managedElsewhere,
  resultOf,
  waitingForFix,
  withStopAwaited,
} from '@headway-k8s/jobs';
import { ClaimMetadata } from '../children/claims.js';
import { suspendJobs } from '../children/job-updates.js';
import { SERVICE_USE } from '../children/service.js';
import type { JobSetGates } from '../settings/gates.js';
import { readSpec } from '../spec/spec.js';
import { jobsOf } from '../state/replicated-jobs.js';
import { JobSetStatusDraft } from '../state/status.js';
import { specErrors } from '../validation/validate.js';
import { decideFinished, terminationOutcome } from './finished.js';
import { decideUnfinished } from './running.js';
import { jobSetControls } from './stalls.js';

export function jobSetController(gates: JobSetGates): Controller {
  const ours = hasLabel(JobSetLabel.name);
  return defineController<JobSet>({
    kind: JobSet,
    uses: [
      { kind: JobSet, verbs: ['delete'] },
      { kind: Job, watch: ours, verbs: ['create', 'patch', 'patchStatus', 'delete'] },
      { kind: Pod, watch: ours, verbs: ['patch', 'patchStatus', 'delete'] },
      nodeReadiness,
      SERVICE_USE,
      { kind: ClaimMetadata, watch: true },
      { kind: PersistentVolumeClaim, verbs: ['create'] },
      warningEvents,
      JOB_CONTROLS_USE,
    ],
    counters: ['replicatedJobsStatus'],
    decide: (jobSet, view) => withStopAwaited(jobSetKind, jobSet, decide(jobSet, view, gates)),
    job: jobSetControls,
  });
}

function decide(jobSet: JobSet, view: View, gates: JobSetGates): Decision<JobSet> {
  const elsewhere = managedElsewhere(jobSetKind, jobSet);
  if (elsewhere) return { outcome: elsewhere };

  const result = resultOf(jobSetKind, jobSet);
  const jobs = jobsOf(view, jobSet);
  if (isDeleting(jobSet)) return { outcome: terminationOutcome(view, jobSet, jobs) };
  if (result) return decideFinished(view, jobSet, jobs, result);

  // A JobSet that has begun is not validated again, as feature gates and releases change while it
  // runs.
  const begun = hasBegun(jobSet, jobs);
  const { spec, errors = [] } = readSpec(jobSet);
  if (spec && !begun) errors.push(...specErrors(jobSet.metadata, spec, gates));
  if (spec && errors.length === 0) return decideUnfinished({ jobSet, spec, gates, view }, jobs);

  if (begun) {
    const writes = isSuspended(jobSetKind, jobSet) ? suspendJobs(jobs) : [];
    return { outcome: waitingForFix('InvalidSpec', errors), writes };
  }
  const status = new JobSetStatusDraft(jobSet, view.now());
  status.fail('InvalidSpec', describeFieldErrors(errors));
  return status.decided();
}

function hasBegun({ status = {} }: JobSet, jobs: readonly Job[]): boolean {
  const { restarts = 0, replicatedJobsStatus = [] } = status;
  return (
    jobs.length > 0 ||
    restarts > 0 ||
    replicatedJobsStatus.some(({ succeeded, active, jobRestarts }) =>
      Boolean(succeeded || active || jobRestarts),
    )
  );
}
