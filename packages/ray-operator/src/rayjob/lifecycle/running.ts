// Getting the job to Ray, and following it there.
import {
  blocker,
  describeFieldErrors,
  progressing,
  waiting,
  type Outcome,
} from '@headway-k8s/core';
import type { Attempt, Step } from '../attempt/attempt.js';
import { rayWord, type Word } from '../attempt/job-lookup.js';
import { submit } from '../attempt/submission.js';
import { submitterTrouble } from '../attempt/submitter.js';
import { unreachable } from '../attempt/unreachable.js';
import { aboutHead, clusterTrouble, whileAsking } from '../attempt/waits.js';
import { createSubmitter, hasOwnCommand } from '../children/submitter.js';
import { enter } from './transitions.js';

function invalidEdit({ errors }: Attempt): Outcome | undefined {
  if (errors.length === 0) return undefined;
  const message = `This attempt goes on, but submits nothing and has no successor until the spec is valid again: ${describeFieldErrors(errors)}`;
  return waiting('InvalidRayJobSpec', message);
}

export function awaitJobId(attempt: Attempt): Step {
  const { spec, head, errors } = attempt;
  if (spec.jobId && errors.length === 0) return enter('Running', { jobId: spec.jobId });
  const message = `Submit the job to ${head.dashboard ?? 'the cluster'}, then put its id in spec.jobId.${aboutHead(attempt)}`;
  return { outcome: invalidEdit(attempt) ?? waiting('WaitingForJobId', message) };
}

function getSubmitted(attempt: Attempt, word: Word & { says: 'unknown' }): Step {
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
    return { outcome: notYet, writes: [submit(attempt, word.address, head.run.id)] };
  const trouble = submitter?.job
    ? submitterTrouble(view, job, submitter.job)
    : clusterTrouble(attempt);
  return { outcome: trouble ?? notYet };
}

function whileRunning(attempt: Attempt, { job }: Word): Outcome {
  const { exit, job: submitter } = attempt.submitter ?? {};
  if (job?.status === 'PENDING')
    return waiting('RayJobPending', `Ray has not started the job: ${job.message ?? ''}`);
  if (exit) {
    const message = `The submitter ${exit.account}, but Ray still runs the job.`;
    return waiting('SubmitterEnded', message, {
      blockers: submitter ? [blocker(submitter)] : [],
      since: Date.parse(exit.at ?? '') || undefined,
    });
  }
  return invalidEdit(attempt) ?? clusterTrouble(attempt) ?? progressing;
}

function followWord(attempt: Attempt, word: Word | undefined): Step {
  if (!word || word.says === 'ended') {
    const message = 'The job has ended in Ray, and its submitter has yet to.';
    return { outcome: waiting('SubmitterStillRunning', message) };
  }
  switch (word.says) {
    case 'nothing':
      return { outcome: whileAsking(attempt) };
    case 'error':
      return unreachable(attempt, word);
    case 'running':
      return { outcome: whileRunning(attempt, word) };
    case 'unknown': {
      const step = getSubmitted(attempt, word);
      return { ...step, status: { ...step.status, jobStatusCheckFailureStartTime: undefined } };
    }
  }
}

/** A new submitter picks up the job if Ray has it. One with the user's own command might not. */
function replaceSubmitter(attempt: Attempt, word: Word | undefined) {
  const { mode, submitter, cluster, head, errors, spec, wasSeen } = attempt;
  if (mode !== 'K8sJobMode' || submitter || errors.length > 0) return [];
  const isOfUse =
    word?.says === 'unknown' || (word?.says === 'running' && wasSeen && !hasOwnCommand(spec));
  return isOfUse && cluster && head.dashboard
    ? [createSubmitter(attempt, cluster, head.dashboard)]
    : [];
}

export function follow(attempt: Attempt): Step {
  const word = rayWord(attempt);
  const step = followWord(attempt, word);
  return { ...step, writes: [...(step.writes ?? []), ...replaceSubmitter(attempt, word)] };
}
