import type { KubeObject } from '../objects/object.js';

interface OutsideRequest {
  /**
   * A whole URL, or a path on the API server such as a Service's proxy. Redirects are not followed.
   */
  readonly url: string;
  readonly method?: 'GET' | 'POST' | 'PUT';
  readonly headers?: Readonly<Record<string, string>>;
  readonly body?: string;
  /** The most characters to accept. A longer reply is an error. */
  readonly longestReply: number;
}

export interface OutsideCall {
  /** Aborted at the timeout. */
  readonly signal: AbortSignal;
  /** Resolves for any HTTP status. It rejects only on a timeout or a broken connection. */
  request(request: OutsideRequest): Promise<{ readonly status: number; readonly text: string }>;
}

/** A system other than the API server, which the runtime polls on a decision's behalf. */
export interface Source<Answer> {
  readonly name: string;
  readonly intervalMs: number;
  readonly timeoutMs: number;
  /**
   * Must return plain JSON, so that an unchanged answer can be recognised and wakes nobody.
   * `previous` is this process's last answer to the question, unless that was an error.
   */
  ask(question: string, call: OutsideCall, previous?: Answer): Promise<Answer>;
  /**
   * Rebuilds the last answer from what the object records, for `headway why`, which polls nothing.
   */
  recall?(object: KubeObject, question: string): PollResult<Answer>;
}

type PollResult<Answer> =
  | { readonly ok: true; readonly answer: Answer }
  | { readonly ok: false; readonly error: string };

export type Reading<Answer> = PollResult<Answer> & {
  readonly askedAt: number;
  /** When this answer first came, if it has not changed since. */
  readonly sameSince?: number;
};

/** A call that changes an outside system. It may run more than once, so it must be idempotent. */
export interface Action<Answer = unknown> {
  /** Such as "submit job x". It names the action in waits, and tells one action from another. */
  readonly description: string;
  /**
   * The source and question that show the action's effect. They are polled again as soon as it
   * ends.
   */
  readonly source: Source<Answer>;
  readonly question: string;
  run(call: OutsideCall): Promise<void>;
}
