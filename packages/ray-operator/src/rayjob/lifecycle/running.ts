// The Waiting and Running states: submits the job to Ray, and follows it there.
import {
  blocker,
  describeFieldErrors,
  progressing,
  waiting,
  type Outcome,
} from '@headway-k8s/core';
import type { Attempt, RayJobDecision } from '../attempt/attempt.js';
import { lookUpIfActive, type JobLookup } from '../attempt/job-lookup.js';
import { submit } from '../attempt/submission.js';
import { stopFailedSubmitters, submitterTrouble } from '../attempt/submitter.js';
import { unreachable } from '../attempt/unreachable.js';
import { clusterTrouble, headTroubleText, whileUnanswered } from '../attempt/waits.js';
import { createSubmitter, hasOwnCommand } from '../children/submitter.js';
import { enter } from './transitions.js';

function invalidEdit({ errors }: Attempt): Outcome | undefined {
  if (errors.length === 0) return undefined;
  const message = `This attempt goes on, but submits nothing and has no successor until the spec is valid again: ${describeFieldErrors(errors)}`;
  return waiting('InvalidRayJobSpec', message);
}

export function awaitJobId(attempt: Attempt): RayJobDecision {
  const { spec, head, errors } = attempt;
  if (spec.jobId && errors.length === 0) return enter('Running', { jobId: spec.jobId });
  const message = `Submit the job to ${head.dashboard ?? 'the cluster'}, then put its id in spec.jobId.${headTroubleText(attempt)}`;
  return { outcome: invalidEdit(attempt) ?? waiting('WaitingForJobId', message) };
}

function getSubmitted(attempt: Attempt, lookup: JobLookup & { state: 'notFound' }): RayJobDecision {
  const { job, spec, mode, head, submitter, jobId, view } = attempt;
  const invalid = invalidEdit(attempt);
  if (invalid) return { outcome: invalid };
  if (mode === 'InteractiveMode') {
    if (spec.jobId && spec.jobId !== jobId)
      return { outcome: progressing, status: { jobId: spec.jobId } };
    return {
      outcome: waiting(
        'RayJobNotFound',
        `Ray has no job ${jobId}. Submit it, or correct spec.jobId.`,
      ),
    };
  }
  const notYet = waiting('JobNotSubmitted', `Job ${jobId} has not been submitted to Ray yet.`);
  if (mode === 'HTTPMode' && head.run)
    return { outcome: notYet, writes: [submit(attempt, lookup.address, head.run.id)] };
  const trouble = submitter?.job
    ? submitterTrouble(view, job, submitter.job)
    : clusterTrouble(attempt);
  return { outcome: trouble ?? notYet };
}

function whileRunning(attempt: Attempt, { job }: JobLookup): Outcome {
  const { exit, job: submitter } = attempt.submitter ?? {};
  if (job?.status === 'PENDING')
    return waiting('RayJobPending', `Ray has not started the job: ${job.message ?? ''}`);
  if (exit) {
    const message = `The submitter ${exit.description}, but Ray still runs the job.`;
    return waiting('SubmitterEnded', message, {
      blockers: submitter ? [blocker(submitter)] : [],
      since: Date.parse(exit.at ?? '') || undefined,
    });
  }
  return invalidEdit(attempt) ?? clusterTrouble(attempt) ?? progressing;
}

function followLookup(attempt: Attempt, lookup: JobLookup | undefined): RayJobDecision {
  if (!lookup || lookup.state === 'ended') {
    const message = 'The job has ended in Ray, and its submitter has yet to.';
    return { outcome: waiting('SubmitterStillRunning', message) };
  }
  switch (lookup.state) {
    case 'unanswered':
      return { outcome: whileUnanswered(attempt) };
    case 'error':
      return unreachable(attempt, lookup);
    case 'running':
      return { outcome: whileRunning(attempt, lookup) };
    case 'notFound': {
      const decision = getSubmitted(attempt, lookup);
      return {
        ...decision,
        status: { ...decision.status, jobStatusCheckFailureStartTime: undefined },
      };
    }
  }
}

/**
 * Recreates a missing submitter, which follows the job if Ray has it. One with the user's own
 * command might submit it again.
 */
function replaceSubmitter(attempt: Attempt, lookup: JobLookup | undefined) {
  const { mode, submitter, cluster, head, errors, spec, wasReported } = attempt;
  if (mode !== 'K8sJobMode' || submitter || errors.length > 0) return [];
  const isOfUse =
    lookup?.state === 'notFound' ||
    (lookup?.state === 'running' && wasReported && !hasOwnCommand(spec));
  return isOfUse && cluster && head.dashboard
    ? [createSubmitter(attempt, cluster, head.dashboard)]
    : [];
}

export function follow(attempt: Attempt): RayJobDecision {
  const { job, submitter, view } = attempt;
  const lookup = lookUpIfActive(attempt);
  const decision = followLookup(attempt, lookup);
  const stops = submitter?.job ? stopFailedSubmitters(view, job, submitter.job) : [];
  return {
    ...decision,
    writes: [...(decision.writes ?? []), ...replaceSubmitter(attempt, lookup), ...stops],
  };
}
