import { hasCode, messageOf, NoAnswer } from '@headway-k8s/core/internal';
import type { Problem } from '../protocol.js';

export class ProblemError extends Error {
  constructor(
    readonly kind: Problem['kind'],
    message: string,
  ) {
    super(message);
  }
}

export const STATUS = {
  refused: 400,
  signedOut: 401,
  forbidden: 403,
  notFound: 404,
  disconnected: 502,
} as const;

/** `inspect` writes its errors for people, so the kind of most is told from how they begin or end. */
function kindOf(error: unknown, message: string): Problem['kind'] {
  if (error instanceof ProblemError) return error.kind;
  const cause = (error instanceof Error && error.cause) || error;
  if (hasCode(cause, 401)) return 'signedOut';
  if (hasCode(cause, 403) || /: forbidden(;|$)|" is forbidden: User/.test(message))
    return 'forbidden';
  if (cause instanceof NoAnswer || hasCode(cause, 502, 503, 504)) return 'disconnected';
  if (/^cannot reach the cluster|^cannot list .*the cluster: /.test(message)) return 'disconnected';
  return /^(there is no|the cluster has no kind) /.test(message) ? 'notFound' : 'refused';
}

export function problemOf(error: unknown): Problem {
  const message = messageOf(error);
  return { kind: kindOf(error, message), message };
}
