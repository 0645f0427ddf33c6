// The three calls to Ray's job API.
import type { Action, OutsideCall, Source } from '@headway-k8s/core';
import { checkSubmitted, failureOf, readJob, isUnknownJob, type RayAnswer } from './replies.js';

export interface JobAddress {
  /** The dashboard: a URL, or a path on the API server. */
  readonly base: string;
  readonly id: string;
  readonly token?: string;
  /** What is known so far. When it changes Ray is asked anew, so no answer predates it. */
  readonly since: unknown;
}

export interface DashboardTiming {
  readonly intervalMs: number;
  readonly timeoutMs: number;
}

/** A failed job's message alone holds 20,000 characters of its log. */
const LONGEST_REPLY = 4 * 1024 * 1024;

export const questionOf = (address: JobAddress): string => JSON.stringify(address);

function send(call: OutsideCall, { base, token }: JobAddress, path: string, body?: object) {
  return call.request({
    url: `${base}/api/jobs/${path}`,
    method: body ? 'POST' : 'GET',
    headers: {
      'Content-Type': 'application/json',
      // The API server's proxy keeps `Authorization` for itself.
      ...(token === undefined ? {} : { 'X-Ray-Authorization': `Bearer ${token}` }),
    },
    body: body && JSON.stringify(body),
    longestReply: LONGEST_REPLY,
  });
}

export function jobSource(timing: DashboardTiming): Source<RayAnswer> {
  return {
    name: 'ray-dashboard',
    ...timing,
    async ask(question, call) {
      const address = JSON.parse(question) as JobAddress;
      return readJob(await send(call, address, encodeURIComponent(address.id)));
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
