import { elapsed, trueCondition } from '@headway-k8s/core';
import type { JobContext, ReplicaContext } from '../replicas/context.js';
import { nextRecord } from '../replicas/next-record.js';
import { describeReplica, type ReplicaState } from '../replicas/replica-state.js';

interface Termination {
  /** Undefined for a success. */
  readonly failure?: string;
  /**
   * When it happened. The earliest applies, so a late pass gives the same result as a prompt one.
   */
  readonly at: number;
}

const timeOf = ({ state }: ReplicaState, otherwise: number) =>
  'at' in state ? state.at : otherwise;

function success({ framework, job, replicas }: ReplicaContext): Termination | undefined {
  const deciders = replicas.filter(({ decidesSuccess }) => decidesSuccess);
  const times = deciders
    .flatMap(({ state }) => (state.is === 'succeeded' ? [state.at] : []))
    .sort((a, b) => a - b);
  const at = framework.success(job).needs === 'any' ? times[0] : times[deciders.length - 1];
  return at === undefined ? undefined : { at };
}

function podFailure({ framework, job, replicas }: ReplicaContext): Termination | undefined {
  const final = replicas.filter(({ failure }) => failure === 'final');
  const isOver = (replica: ReplicaState) =>
    replica.failure === 'final' || replica.state.is === 'succeeded';
  // A job goes on without a failed replica, if it may, only while its peers have work to finish.
  const isFatal = ({ group, decidesSuccess }: ReplicaState) =>
    !framework.tolerates?.(job, group) ||
    (decidesSuccess && replicas.filter((replica) => replica.group === group).every(isOver));
  const [first] = final.filter(isFatal).sort((a, b) => timeOf(a, 0) - timeOf(b, 0));
  if (!first) return undefined;
  return {
    failure: `${describeReplica(first)}, and its restart policy is ${first.group.restartPolicy}`,
    at: timeOf(first, 0),
  };
}

function backoffLimit(context: ReplicaContext): Termination | undefined {
  const { backoffLimit: limit } = context.job.runPolicy;
  if (limit === undefined) return undefined;
  const { failures, restarts } = nextRecord(context);
  if (failures + restarts < Math.max(limit, 1)) return undefined;
  const last = context.replicas.find(({ failure }) => failure === 'new');
  const cause = last ? describeReplica(last) : 'Its containers keep restarting';
  // It is dated just after now, so that a success seen in the same pass takes precedence.
  return {
    failure: `it has reached its backoff limit of ${limit}. ${cause}`,
    at: context.view.now() + 1,
  };
}

export function deadline({ object: { spec, status }, view }: JobContext): Termination | undefined {
  const seconds = spec?.runPolicy?.activeDeadlineSeconds ?? 0;
  const startTime = status?.startTime ?? '';
  if (trueCondition(status?.conditions, 'Suspended')) return undefined;
  if (!elapsed(view, status?.startTime, spec?.runPolicy?.activeDeadlineSeconds)) return undefined;
  return {
    failure: `it was active longer than its deadline of ${seconds} s`,
    at: Date.parse(startTime) + seconds * 1000,
  };
}

/** How the job ends, if it does. In a tie, a failure takes precedence. */
export function terminationOf(context: ReplicaContext): Termination | undefined {
  return [podFailure, backoffLimit, deadline, success]
    .flatMap((check) => check(context) ?? [])
    .sort((a, b) => a.at - b.at)[0];
}
