// How a submitter is doing, whether it is a Job or a container of the head.
import type { RayJob } from '@headway-k8s/api';
import {
  blocker,
  controllerOf,
  isControlledBy,
  Job,
  patch,
  Pod,
  podTrouble,
  trueCondition,
  waiting,
  warningsAbout,
  type Outcome,
  type View,
  type Write,
} from '@headway-k8s/core';
import { DEFAULT_SUBMITTER, exitBesideSidecars, exitOf } from '@headway-k8s/jobs';
import { isPodActive, stopSidecars } from '@headway-k8s/jobs';
import { variableOf } from '../../cluster-spec/spec.js';
import { originOf } from '../../common/children.js';

export const SUBMITTER = DEFAULT_SUBMITTER.name;
export const SUBMITTER_RETRIES = 2;
/** KubeRay and this operator both set this in the container that submits. */
export const SUBMISSION_ID_VARIABLE = 'RAY_JOB_SUBMISSION_ID';

interface SubmitterExit {
  readonly failed: boolean;
  readonly at: string | undefined;
  /** Completes "The submitter ...". */
  readonly description: string;
}

export interface Submitter {
  /** In K8sJobMode. */
  readonly job?: Job;
  /** Whether it may have reached Ray by now. */
  readonly hasStarted: boolean;
  readonly exit?: SubmitterExit;
}

/** The Pods of a RayJob's submitters, those of earlier attempts too. */
export function submitterPods(view: View, owner: RayJob): Pod[] {
  return view
    .list(Pod, { namespace: owner.metadata.namespace, labels: originOf(owner) })
    .filter((pod) => controllerOf(pod)?.kind === Job.kind);
}

const podsOfJob = (view: View, owner: RayJob, job: Job) =>
  submitterPods(view, owner).filter((pod) => isControlledBy(pod, job));

/** The name of the container that submits, before which a webhook may have put others. */
export function submitterContainerName({ spec: { containers } }: Pod): string | undefined {
  return (containers.find((one) => variableOf(one, SUBMISSION_ID_VARIABLE)) ?? containers[0])?.name;
}

const hiddenExit = (pod: Pod) => exitBesideSidecars(pod, submitterContainerName(pod));

function lastExit(pods: readonly Pod[]): string {
  const [last] = pods
    .flatMap((pod) => exitOf(pod, submitterContainerName(pod)) ?? [])
    .filter(({ exitCode }) => exitCode !== 0)
    .sort((a, b) => (b.finishedAt ?? '').localeCompare(a.finishedAt ?? ''));
  return last ? `, last with exit code ${last.exitCode}` : '';
}

/** How a Job has ended, if a sidecar keeps that from the Job controller. */
function exitInPods(
  { spec: { backoffLimit = 0 } }: Job,
  pods: readonly Pod[],
): SubmitterExit | undefined {
  const pod = pods.find(hiddenExit);
  const exit = pod && hiddenExit(pod);
  if (!pod || !exit) return undefined;
  const failed = exit.exitCode !== 0;
  const failures = pods.filter(({ status }) => status?.phase === 'Failed').length;
  if (failed && failures < backoffLimit) return undefined;
  const description = `in Pod ${pod.metadata.name} ended with exit code ${exit.exitCode}`;
  return { failed, at: exit.finishedAt, description };
}

export function jobSubmitter(view: View, owner: RayJob): Submitter | undefined {
  const job = view.get(Job, owner.metadata);
  if (!job || !isControlledBy(job, owner)) return undefined;
  const { conditions } = job.status ?? {};
  const failure = trueCondition(conditions, 'Failed');
  const end = failure ?? trueCondition(conditions, 'Complete');
  const description = failure
    ? `failed${lastExit(podsOfJob(view, owner, job))} (${failure.reason ?? ''}: ${failure.message ?? ''})`
    : 'completed';
  const exit = end && { failed: Boolean(failure), at: end.lastTransitionTime, description };
  return { job, hasStarted: true, exit: exit ?? exitInPods(job, podsOfJob(view, owner, job)) };
}

/** Stops the sidecars of failed submitters, so that their Job tries again or fails. */
export function stopFailedSubmitters(view: View, owner: RayJob, job: Job): Write[] {
  return podsOfJob(view, owner, job)
    .filter((pod) => hiddenExit(pod)?.exitCode)
    .flatMap((pod) => stopSidecars(view, pod, submitterContainerName(pod)));
}

/** Stops the sidecars of any ended submitter. The Job first loses its retries, or it would run another. */
export function stopEndedSubmitters(view: View, owner: RayJob, job: Job): Write[] {
  const stops = podsOfJob(view, owner, job).flatMap((pod) =>
    stopSidecars(view, pod, submitterContainerName(pod)),
  );
  // With a limit below its failures, the Job would fail at once, and delete the Pod with its logs.
  const failures = job.status?.failed ?? 0;
  if (stops.length === 0 || (job.spec.backoffLimit ?? 0) <= failures) return stops;
  return [patch(Job, job, ({ spec }) => (spec.backoffLimit = failures))];
}

export function sidecarSubmitter(head: Pod | undefined): Submitter | undefined {
  if (!head) return undefined;
  const isSubmitter = ({ name }: { name: string }) => name === SUBMITTER;
  const {
    state,
    lastState,
    restartCount = 0,
  } = head.status?.containerStatuses?.find(isSubmitter) ?? {};
  const hasStarted = Boolean(state?.running ?? state?.terminated ?? lastState?.terminated);
  const restarts = head.spec.containers.find(isSubmitter)?.restartPolicy === 'OnFailure';
  const isOutOfRetries = !restarts || restartCount >= SUBMITTER_RETRIES;
  const end = state?.terminated ?? (restarts ? lastState?.terminated : undefined);
  if (!end || (end.exitCode !== 0 && !isOutOfRetries)) return { hasStarted };
  const reason = end.exitCode !== 0 && end.reason ? ` (${end.reason})` : '';
  const after = restarts && end.exitCode !== 0 ? `, after ${restartCount} restarts` : '';
  const description = `in Pod ${head.metadata.name} ended with exit code ${end.exitCode}${reason}${after}`;
  return { hasStarted, exit: { failed: end.exitCode !== 0, at: end.finishedAt, description } };
}

/** Why a submitter Job has no Pod that runs. */
export function submitterTrouble(view: View, owner: RayJob, job: Job): Outcome | undefined {
  const pods = podsOfJob(view, owner, job);
  if (pods.some((pod) => isPodActive(pod) && !hiddenExit(pod))) return podTrouble(view, pods);
  const refusal = warningsAbout(view, job).find(({ reason }) => reason === 'FailedCreate');
  const cause = job.spec.suspend
    ? 'it is suspended.'
    : (job.status?.failed ?? 0) > 0 || pods.some((pod) => hiddenExit(pod)?.exitCode)
      ? `it has failed${lastExit(pods)}, and backs off before it tries again.`
      : (refusal?.message ?? 'the Job controller has made none.');
  const message = `The submitter, Job ${job.metadata.name}, has no Pod running: ${cause}`;
  return waiting('SubmitterNotRunning', message, { blockers: [blocker(job)] });
}
