// A queued job's Pods: whether they are ready or have stopped, and if not, why.
import {
  blocker,
  byName,
  isDeleting,
  Job,
  nodeReadiness,
  podTrouble,
  progressing,
  publishedWaits,
  trueCondition,
  waiting,
  warningEvents,
  warningsAbout,
  type KubeObject,
  type Outcome,
  type Pod,
  type Use,
  type View,
} from '@headway-k8s/core';
import { awaitsQuota, isSuspended, otherManagerOf, sidecarWait } from '@headway-k8s/jobs';
import { isElastic } from './elastic.js';
import { JOB_POD_USES, podsOfJob, type JobPod } from './job-pods.js';
import type { GenericJob, Scope } from './scope.js';

export const POD_USES: readonly Use[] = [...JOB_POD_USES, nodeReadiness, warningEvents];

const MAX_NAMED = 3;

/** The first few Pods, for a message and as its blockers. */
export function namePods(pods: readonly JobPod[]) {
  const named = pods
    .map(({ pod }) => pod)
    .sort(byName)
    .slice(0, MAX_NAMED);
  const more = pods.length > named.length ? ` and ${pods.length - named.length} more` : '';
  const names = named.map(({ metadata }) => metadata.name).join(', ') + more;
  return { names, blockers: named.map(blocker) };
}

export function waitingToStop(pods: readonly JobPod[], view: View): Outcome {
  const { names, blockers } = namePods(pods);
  const trouble = podTrouble(view, pods.map(({ pod }) => pod).filter(isDeleting));
  const cause = trouble?.state === 'waiting' ? ` ${trouble.message}` : '';
  const message = `Waiting for these Pods to stop, before which no quota is freed: ${names}.${cause}`;
  return waiting('PodsNotStopped', message, { blockers });
}

const podsOf = (job: KubeObject, scope: Scope, view: View) =>
  podsOfJob(job, scope, view)
    .map(({ pod }) => pod)
    .filter((pod) => !awaitsQuota(pod));
const isUnready = ({ status }: Pod) => !trueCondition(status?.conditions, 'Ready');

export function isReady(started: GenericJob, scope: Scope, view: View): boolean {
  if (isSuspended(started.jobKind, started.job)) return false;
  // An elastic job's own status counts the Pods that it has no quota for yet.
  const said = isElastic(started) ? undefined : started.jobKind.podsReady(started.job);
  if (said !== undefined) return said;
  const pods = podsOf(started.job, scope, view);
  return (
    pods.length > 0 &&
    !pods.some((pod) => isUnready(pod) && !(isElastic(started) && isDeleting(pod)))
  );
}

function refusedPod(job: KubeObject, view: View): string | undefined {
  const refusal = warningsAbout(view, job).find(({ reason }) => reason === 'FailedCreate');
  return refusal && `Its controller last said: ${refusal.message}`;
}

/** Why a job that holds quota is not using it. */
export function waitingToRun({ jobKind, job }: GenericJob, scope: Scope, view: View): Outcome {
  const pods = podsOf(job, scope, view);
  const ofSidecar = () => (jobKind.kind === Job ? sidecarWait(view, job as Job, pods) : undefined);
  if (pods.length > 0) return podTrouble(view, pods) ?? ofSidecar() ?? progressing;
  const manager = otherManagerOf(jobKind, job);
  const cause = refusedPod(job, view) ?? (manager ? `Its managedBy leaves it to ${manager}.` : '');
  return waiting('NoPods', `It is admitted but has no Pod. ${cause}`.trim());
}

/** Why a job is not ready, from its Pods, else its own operator, else its Events. */
export function whyNotReady(job: KubeObject, scope: Scope, view: View): string {
  const pods = podsOf(job, scope, view);
  const trouble = podTrouble(view, pods);
  if (trouble?.state === 'waiting') return trouble.message;
  const [unready] = pods.filter(isUnready).sort(byName);
  if (unready) return `Pod ${unready.metadata.name} was not ready.`;
  const theirs = publishedWaits(job).find(({ operator }) => operator !== 'queue');
  return theirs?.message ?? refusedPod(job, view) ?? `Only ${pods.length} of them existed.`;
}
