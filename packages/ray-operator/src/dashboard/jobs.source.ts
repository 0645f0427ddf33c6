// The three calls to Ray's job API.
import type { RayJob } from '@headway-k8s/api';
import type { Action, OutsideCall, Source } from '@headway-k8s/core';
import {
  callDashboard,
  remember,
  type DashboardAddress,
  type DashboardTiming,
} from './call.source.js';
import { recordedAnswer } from './recorded.js';
import { checkSubmitted, failureOf, readJob, isUnknownJob, type RayAnswer } from './replies.js';

export interface JobAddress extends DashboardAddress {
  readonly id: string;
  /**
   * The state of the head and the submitter. A change makes a new question, so no answer is older
   * than it.
   */
  readonly since: unknown;
}

export interface JobSource extends Source<RayAnswer> {
  /** Whether this process has ever had Ray's answer about the job. It changes only with a reading. */
  hasAnswered(address: JobAddress): boolean;
}

/** A failed job's message alone holds 20,000 characters of its log. */
const MAX_REPLY_LENGTH = 4 * 1024 * 1024;

export const questionOf = (address: JobAddress): string => JSON.stringify(address);

const send = (call: OutsideCall, address: JobAddress, path: string, body?: object) =>
  callDashboard(call, address, {
    path: `/api/jobs/${path}`,
    method: body ? 'POST' : 'GET',
    body,
    longestReply: MAX_REPLY_LENGTH,
  });

export function jobSource(timing: DashboardTiming): JobSource {
  const answered = new Map<string, true>();
  const keyOf = ({ cluster, id }: JobAddress) => `${cluster} ${id}`;
  return {
    name: 'ray-dashboard',
    ...timing,
    recall: (job: RayJob) => recordedAnswer(job),
    hasAnswered: (address) => answered.has(keyOf(address)),
    async ask(question, call) {
      const address = JSON.parse(question) as JobAddress;
      const answer = readJob(await send(call, address, encodeURIComponent(address.id)));
      remember(answered, keyOf(address), true);
      return answer;
    },
  };
}

export function submitAction(source: Source<RayAnswer>, address: JobAddress, job: object): Action {
  return {
    description: `submit job ${address.id} to Ray`,
    source,
    question: questionOf(address),
    async run(call) {
      checkSubmitted(await send(call, address, '', { ...job, submission_id: address.id }));
    },
  };
}

/** Ray answers before the job has stopped, so only a later reading shows that it has. */
export function stopAction(source: Source<RayAnswer>, address: JobAddress): Action {
  return {
    description: `stop job ${address.id} in Ray`,
    source,
    question: questionOf(address),
    async run(call) {
      const reply = await send(call, address, `${encodeURIComponent(address.id)}/stop`, {});
      if (reply.status !== 200 && !isUnknownJob(reply)) throw failureOf(reply);
    },
  };
}
