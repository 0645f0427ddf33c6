// What `headway nodes` shows against a Node.
import type { NodeHistory } from '@headway-k8s/api';
import type { Node } from '@headway-k8s/core';
import { DEFAULT_SETTINGS } from '../config/settings.js';
import { failuresOf, isOpen, type Failure } from './failures.js';
import { problemsOf, type Problem } from './problems.js';

/** One thing that speaks against a Node. */
export interface NodeEvidence {
  readonly type: 'Failure' | 'Condition' | 'Taint';
  /** A whole sentence. */
  readonly message: string;
  readonly at?: string;
  /** The job that failed or stalled. */
  readonly job?: { readonly kind: string; readonly namespace: string; readonly name: string };
  /** Whether it counts against the Node. A failure counts once its job has done well elsewhere. */
  readonly counts: boolean;
}

const DISMISSALS = {
  NodeDidWell: 'A later Pod did well here.',
  Outage: 'Jobs failed on many Nodes at that time.',
};

function sequelOf(failure: Failure, history: NodeHistory): string {
  const { dismissed, retry } = failure;
  if (dismissed) return DISMISSALS[dismissed];
  if (!isOpen(failure, history)) return 'The Node has since been cleared or tried again.';
  if (!retry) return 'It has not done well elsewhere.';
  return retry.didWell ? `It then did well on ${retry.node}.` : `It now runs on ${retry.node}.`;
}

function ofFailure(failure: Failure, history: NodeHistory): NodeEvidence {
  const { kind, namespace, name } = failure.job;
  const { reason, exitCode, alsoOn = [] } = failure;
  const cause = exitCode === undefined ? reason : `${reason}, exit code ${exitCode}`;
  const where = ['here', ...alsoOn].join(' or on ');
  return {
    type: 'Failure',
    message: `${kind} ${namespace}/${name} failed ${where} (${cause}). ${sequelOf(failure, history)}`,
    at: failure.failedAt,
    job: { kind, namespace, name },
    counts: isOpen(failure, history) && (!!failure.retry?.didWell || !!history.status?.problems),
  };
}

function ofProblem({ type, name, message, since }: Problem, counts: boolean): NodeEvidence {
  const detail = message ? `: ${message.replace(/\.$/, '')}` : '';
  return { type, message: `It has the ${type.toLowerCase()} ${name}${detail}.`, at: since, counts };
}

/** A Node on which no job has failed has no history, so only the usual problems are known for it. */
export function evidenceAgainst(node: Node, history: NodeHistory | undefined): NodeEvidence[] {
  if (!history)
    return problemsOf(node, DEFAULT_SETTINGS.suspects.problems).map((one) => ofProblem(one, false));
  return [
    ...(history.status?.problems ?? []).map((problem) => ofProblem(problem, true)),
    ...failuresOf(history).map((failure) => ofFailure(failure, history)),
  ];
}
