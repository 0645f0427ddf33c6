// A job's history, from what its objects store and from its Events, which last about an hour.
import type { Workload } from '@headway-k8s/api';
import {
  containerStatusesOf,
  timestamp,
  trueCondition,
  type KubeObject,
  type Pod,
} from '@headway-k8s/core';
import { stallRecordOf } from '@headway-k8s/core/internal';
import { isStallReason, type StoredWait } from '@headway-k8s/jobs';
import { describeResult, resultOfAny } from '../objects/job-state.js';
import type { JobEvent } from './events.js';
import type { Parts } from './parts.js';

/** In the order in which they usually follow each other within one second. */
const STEPS = [
  'Created',
  'Queued',
  'Resumed',
  'Admitted',
  'Started',
  'Stalled',
  'Restarted',
  'Preempted',
  'Evicted',
  'Suspended',
  'Succeeded',
  'Failed',
] as const;
type Step = (typeof STEPS)[number];

export interface Moment {
  readonly at: string;
  readonly step: Step;
  readonly message: string;
  /** How often it had happened by then, where that is known. */
  readonly count?: number;
}

/** An object and an Event record one thing at times that are this close. */
const SAME_MOMENT_MS = 2000;
const MAX_MOMENTS = 100;
/** Two of these in a row are one moment, which two sources have dated differently. */
const NEVER_TWICE: ReadonlySet<Step> = new Set(['Admitted', 'Started']);

const moment = (step: Step, at: unknown, message = ''): Moment[] =>
  typeof at === 'string' && Date.parse(at) ? [{ step, at, message }] : [];

function ofJob(job: KubeObject): Moment[] {
  const result = resultOfAny(job);
  const { action } = stallRecordOf(job);
  const taken = action?.take === 'Retry' ? 'Restarted' : 'Suspended';
  return [
    ...moment('Created', job.metadata.creationTimestamp),
    ...(action && action.take !== 'Fail'
      ? moment(taken, timestamp(action.at), action.message)
      : []),
    ...(result
      ? moment(result.succeeded ? 'Succeeded' : 'Failed', result.at, describeResult(result))
      : []),
  ];
}

function ofWorkload({ metadata, spec, status }: Workload): Moment[] {
  const admitted = trueCondition(status?.conditions, 'Admitted');
  const evicted = trueCondition(status?.conditions, 'Evicted');
  const requeued = trueCondition(status?.conditions, 'Requeued');
  const step =
    evicted?.reason === 'Preempted'
      ? 'Preempted'
      : evicted?.reason.startsWith('Deactivated')
        ? 'Suspended'
        : 'Evicted';
  return [
    ...moment('Queued', metadata.creationTimestamp, `In LocalQueue ${spec?.queueName ?? ''}.`),
    ...moment('Admitted', admitted?.lastTransitionTime, admitted?.message),
    ...(requeued?.reason === 'Reactivated'
      ? moment('Resumed', requeued.lastTransitionTime, requeued.message)
      : []),
    ...moment(step, evicted?.lastTransitionTime, evicted?.message),
  ];
}

/** The first start among the Pods that exist, and their latest restart in place. */
function ofPods(pods: readonly Pod[]): Moment[] {
  const starts = pods.flatMap(({ metadata, status }) =>
    (status?.containerStatuses ?? []).flatMap(({ state, lastState, restartCount }) => {
      const run = lastState?.terminated ?? state?.running ?? state?.terminated;
      // A container's status has only its last two runs.
      const at = restartCount > 1 ? status?.startTime : run?.startedAt;
      return moment('Started', at, `Pod ${metadata.name} was the first.`);
    }),
  );
  const restarts = pods.flatMap((pod) =>
    containerStatusesOf(pod).flatMap(({ name, restartCount, lastState: { terminated } = {} }) => {
      if (!terminated || restartCount === 0) return [];
      const ending = `${terminated.reason ?? 'an error'} (exit code ${terminated.exitCode})`;
      const message = `Container ${name} of Pod ${pod.metadata.name} ended with ${ending}.`;
      return moment('Restarted', terminated.finishedAt, message).map((one) => ({
        ...one,
        count: restartCount,
      }));
    }),
  );
  return [...starts.sort(inOrder).slice(0, 1), ...restarts.sort(inOrder).slice(-1)];
}

/** Operators keep upstream's reasons, which differ by kind, such as `ResumeJobs` and `TFJobResumed`. */
function stepOf({ reason, message, isWarning }: JobEvent, isQueued: boolean): Step | undefined {
  if (reason === 'Stalled' || isStallReason(reason)) return 'Stalled';
  // As a Warning, it only reports the wait that follows.
  if (reason === 'Preempted') return isWarning ? undefined : reason;
  if (reason === 'Started') return 'Admitted';
  if (reason === 'Stopped' && !message.startsWith('Preempted'))
    return message.includes('deactivated') ? 'Suspended' : 'Evicted';
  if (/^JobsReady$|JobRunning$/.test(reason)) return 'Started';
  if (/^Restart\w+Action$|Restart(ing|ed)$/.test(reason)) return 'Restarted';
  // A queue holds and starts its jobs by suspending and resuming them.
  if (isQueued) return undefined;
  return reason.includes('Suspended')
    ? 'Suspended'
    : reason.includes('Resume')
      ? 'Resumed'
      : undefined;
}

function ofEvent(event: JobEvent, isQueued: boolean): Moment[] {
  const step = stepOf(event, isQueued);
  if (!step) return [];
  // Repeats share one Event, which has only the times of the first and the last.
  const last = moment(step, event.last, event.message).map((one) => ({
    ...one,
    count: event.count,
  }));
  return [...last, ...moment(step, event.first, event.message)];
}

const inOrder = (a: Moment, b: Moment) =>
  Date.parse(a.at) - Date.parse(b.at) || STEPS.indexOf(a.step) - STEPS.indexOf(b.step);

const isClose = (a: Moment, b: Moment) =>
  Math.abs(Date.parse(a.at) - Date.parse(b.at)) <= SAME_MOMENT_MS;

const isSame = (a: Moment, b: Moment) => a.step === b.step && isClose(a, b);

/** A job is resumed, or admitted again, only after one of these. */
const STOPS_BEFORE: Partial<Record<Step, readonly Step[]>> = {
  Resumed: ['Suspended'],
  Admitted: ['Preempted', 'Evicted', 'Suspended'],
};

/** Times have whole seconds, so a stop and the return from it can sort the wrong way round. */
function withStopsFirst(sorted: readonly Moment[]): Moment[] {
  const left = [...sorted];
  const ordered: Moment[] = [];
  for (let next = left.shift(); next; next = left.shift()) {
    const one = next;
    const isStop = ({ step }: Moment) => STOPS_BEFORE[one.step]?.includes(step);
    const last = ordered.findLast((other) => other.step === one.step || isStop(other));
    const lacksStop = last ? !isStop(last) : one.step === 'Resumed';
    const index = lacksStop ? left.findIndex((other) => isStop(other) && isClose(one, other)) : -1;
    const stops = index < 0 ? [] : left.splice(index, 1);
    ordered.push(...stops.map((stop) => ({ ...stop, at: one.at })), one);
  }
  return ordered;
}

/** The oldest first. Where two sources tell of one moment, the stored object is believed. */
export function timelineOf(
  { job, workloads, pods }: Pick<Parts, 'job' | 'workloads' | 'pods'>,
  waits: readonly StoredWait[],
  events: readonly JobEvent[],
): Moment[] {
  const stalls = waits.filter(({ reason }) => isStallReason(reason));
  const isToldBetter = ({ reason, last }: JobEvent) =>
    (reason === 'ContainerRestarted' && pods.length > 0) ||
    stalls.some((stall) => stall.reason === reason && Date.parse(last) >= Date.parse(stall.since));
  const told = [
    ...ofJob(job),
    ...workloads.flatMap(ofWorkload),
    ...ofPods(pods),
    ...stalls.flatMap(({ since, message }) => moment('Stalled', since, message)),
    ...events
      .filter((event) => !isToldBetter(event))
      .flatMap((event) => ofEvent(event, workloads.length > 0)),
  ].slice(0, MAX_MOMENTS);
  const distinct = told.filter(
    (one, index) => told.findIndex((other) => isSame(one, other)) === index,
  );
  return withStopsFirst(distinct.sort(inOrder)).filter(
    (one, index, all) => !NEVER_TWICE.has(one.step) || all[index - 1]?.step !== one.step,
  );
}
