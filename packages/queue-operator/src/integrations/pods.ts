// A queued job's Pods: whether they are ready or have stopped, and if not, why.
import { QueueLabel } from '@headway-k8s/api';
import {
  blocker,
  byName,
  hasEnded,
  hasLabel,
  isDeleting,
  nodeReadiness,
  Pod,
  podTrouble,
  progressing,
  publishedWaits,
  trueCondition,
  waiting,
  warningEvents,
  warningsAbout,
  type KubeObject,
  type Outcome,
  type Use,
  type View,
} from '@headway-k8s/core';
import { isSuspended } from '@headway-k8s/jobs';
import type { GenericJob } from './scope.js';

export const POD_USES: readonly Use[] = [
  { kind: Pod, watch: hasLabel(QueueLabel.podJobUid) },
  nodeReadiness,
  warningEvents,
];

const MAX_NAMED = 3;

/**
 * A job's Pods that have not ended. A terminating Pod counts, as it still has its Node's resources.
 */
export function livePods(namespace: string | undefined, jobUid: string, view: View): Pod[] {
  return view
    .list(Pod, { namespace, labels: { [QueueLabel.podJobUid]: jobUid } })
    .filter((pod) => !hasEnded(pod));
}

export function waitingToStop(pods: readonly Pod[], view: View): Outcome {
  const named = pods.toSorted(byName).slice(0, MAX_NAMED);
  const names = named.map(({ metadata }) => metadata.name).join(', ');
  const more = pods.length > named.length ? ` and ${pods.length - named.length} more` : '';
  const trouble = podTrouble(view, pods.filter(isDeleting));
  const cause = trouble?.state === 'waiting' ? ` ${trouble.message}` : '';
  const message = `Waiting for these Pods to stop, before which no quota is freed: ${names}${more}.${cause}`;
  return waiting('PodsNotStopped', message, { blockers: named.map(blocker) });
}

const podsOf = ({ metadata }: KubeObject, view: View) =>
  livePods(metadata.namespace, metadata.uid, view);
const isUnready = ({ status }: Pod) => !trueCondition(status?.conditions, 'Ready');

export function isReady(started: GenericJob, view: View): boolean {
  if (isSuspended(started.jobKind, started.job)) return false;
  const said = started.jobKind.podsReady(started.job);
  if (said !== undefined) return said;
  const pods = podsOf(started.job, view);
  return pods.length > 0 && !pods.some(isUnready);
}

function refusedPod(job: KubeObject, view: View): string | undefined {
  const refusal = warningsAbout(view, job).find(({ reason }) => reason === 'FailedCreate');
  return refusal && `Its controller last said: ${refusal.message}`;
}

/** Why a job that holds quota is not using it. */
export function waitingToRun(job: KubeObject, view: View): Outcome {
  const pods = podsOf(job, view);
  if (pods.length > 0) return podTrouble(view, pods) ?? progressing;
  return waiting('NoPods', `It is admitted but has no Pod. ${refusedPod(job, view) ?? ''}`.trim());
}

/** Why a job is not ready, from its Pods, else its own operator, else its Events. */
export function whyNotReady(job: KubeObject, view: View): string {
  const pods = podsOf(job, view);
  const trouble = podTrouble(view, pods);
  if (trouble?.state === 'waiting') return trouble.message;
  const [unready] = pods.filter(isUnready).sort(byName);
  if (unready) return `Pod ${unready.metadata.name} was not ready.`;
  const theirs = publishedWaits(job).find(({ operator }) => operator !== 'queue');
  return theirs?.message ?? refusedPod(job, view) ?? `Only ${pods.length} of them existed.`;
}
