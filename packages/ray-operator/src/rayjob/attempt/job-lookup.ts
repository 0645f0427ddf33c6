// Looks up an attempt's job in Ray's dashboard.
import type { Reading } from '@headway-k8s/core';
import { questionOf, type JobAddress } from '../../dashboard/jobs.source.js';
import { isFinal, type JobReport, type RayAnswer } from '../../dashboard/replies.js';
import { tokenOf } from '../../raycluster/owner/token.js';
import { isJobId } from '../spec/request.js';
import type { Attempt } from './attempt.js';

export type JobLookup =
  /** No answer has come yet. One will, within the dashboard's timeout. */
  | { readonly state: 'unanswered'; readonly job?: undefined }
  /** Without `address`, no question could be sent. */
  | {
      readonly state: 'error';
      readonly job?: undefined;
      readonly error: string;
      readonly address?: JobAddress;
      /** Set for `headway why`, which knows of the outage only from the RayJob's status. */
      readonly isRecalledOutage?: true;
    }
  | { readonly state: 'notFound'; readonly job?: undefined; readonly address: JobAddress }
  | { readonly state: 'running' | 'ended'; readonly job: JobReport; readonly address: JobAddress };

const UNANSWERED: JobLookup = { state: 'unanswered' };
const cannotAsk = (error: string): JobLookup => ({ state: 'error', error });

function lookupOf(reading: Reading<RayAnswer>, address: JobAddress, lack = ''): JobLookup {
  if (!reading.ok) return { state: 'error', error: `${reading.error}${lack}`, address };
  const { job, outage } = reading.answer;
  if (outage) {
    const error = `the operator's last question about it failed${lack}`;
    return { state: 'error', error, address, isRecalledOutage: true };
  }
  if (!job) return { state: 'notFound', address };
  return { state: isFinal(job.status) ? 'ended' : 'running', job, address };
}

/**
 * Polls Ray for the job. The answer is newer than the last change of the head or the submitter, and
 * than `after`.
 */
export function lookUpJob(attempt: Attempt, after?: number): JobLookup {
  const { head, cluster, childNames, jobId: id, submitter, view, settings } = attempt;
  if (!cluster || !head.base) return cannotAsk(head.fault ?? 'there is no cluster');
  if (!isJobId(id)) return cannotAsk(`${JSON.stringify(id)} is not a job id`);
  const { token, lack } = tokenOf(view, { ...cluster, childNames }, settings.cluster);
  const since = [head.run?.id, submitter?.job?.metadata.uid, submitter?.exit !== undefined];
  const address = { base: head.base, cluster: cluster.metadata.uid, id, token, since };
  const reading = view.poll(settings.source, questionOf(address), { askedAfter: after });
  if (!reading || reading.askedAt < (after ?? 0)) return UNANSWERED;
  return lookupOf(reading, address, lack);
}

/** Whether Ray may have the job by now. */
export function mayBeSubmitted({ state, submitter, wasReported }: Attempt): boolean {
  return state === 'Running' || wasReported || Boolean(submitter?.hasStarted);
}

/** As `lookUpJob`, but Ray is not asked before the job can be there, or once its end is stored. */
export function lookUpIfActive(attempt: Attempt, after?: number): JobLookup | undefined {
  const isOpen = attempt.cluster && mayBeSubmitted(attempt) && !isFinal(attempt.status.jobStatus);
  return isOpen ? lookUpJob(attempt, after) : undefined;
}
