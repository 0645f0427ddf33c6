// The three calls to Ray's job API.
import type { RayJob } from '@headway-k8s/api';
import { stringifyJson, type Action, type OutsideCall, type Source } from '@headway-k8s/core';
import { recordedAnswer } from './recorded.js';
import { checkSubmitted, failureOf, readJob, isUnknownJob, type RayAnswer } from './replies.js';

export interface JobAddress {
  /** The dashboard: a URL, or a path on the API server. */
  readonly base: string;
  /** The RayCluster's UID. */
  readonly cluster: string;
  readonly id: string;
  readonly token?: string;
  /**
   * The state of the head and the submitter. A change makes a new question, so no answer is older
   * than it.
   */
  readonly since: unknown;
}

interface DashboardTiming {
  readonly intervalMs: number;
  readonly timeoutMs: number;
}

export interface JobSource extends Source<RayAnswer> {
  /** Whether this process has ever had Ray's answer about the job. It changes only with a reading. */
  hasAnswered(address: JobAddress): boolean;
}

/** How many answered jobs are remembered. The one answered longest ago is dropped first. */
const MAX_ANSWERED = 50_000;
/** A failed job's message alone holds 20,000 characters of its log. */
const MAX_REPLY_LENGTH = 4 * 1024 * 1024;
/** A shorter token is not redacted, as it could match the reply's own syntax. */
const MIN_HIDDEN_LENGTH = 8;

export const questionOf = (address: JobAddress): string => JSON.stringify(address);

async function send(call: OutsideCall, { base, token }: JobAddress, path: string, body?: object) {
  const { status, text } = await call.request({
    url: `${base}/api/jobs/${path}`,
    method: body ? 'POST' : 'GET',
    headers: {
      'Content-Type': 'application/json',
      // The API server's proxy keeps `Authorization` for itself.
      ...(token === undefined ? {} : { 'X-Ray-Authorization': `Bearer ${token}` }),
    },
    body: body && stringifyJson(body),
    longestReply: MAX_REPLY_LENGTH,
  });
  // A job's log or a proxy's error may repeat the token, and both end up on the RayJob.
  const canHide = token !== undefined && token.length >= MIN_HIDDEN_LENGTH;
  return { status, text: canHide ? text.replaceAll(token, '[token]') : text };
}

export function jobSource(timing: DashboardTiming): JobSource {
  const answered = new Set<string>();
  const keyOf = ({ cluster, id }: JobAddress) => `${cluster} ${id}`;
  return {
    name: 'ray-dashboard',
    ...timing,
    recall: (job: RayJob) => recordedAnswer(job),
    hasAnswered: (address) => answered.has(keyOf(address)),
    async ask(question, call) {
      const address = JSON.parse(question) as JobAddress;
      const answer = readJob(await send(call, address, encodeURIComponent(address.id)));
      const key = keyOf(address);
      answered.delete(key);
      const [oldest = key] = answered;
      if (answered.add(key).size > MAX_ANSWERED) answered.delete(oldest);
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
