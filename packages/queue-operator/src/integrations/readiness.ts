// Whether a started job's Pods are ready, and if not, why.
import {
  byName,
  podTrouble,
  progressing,
  publishedWaits,
  trueCondition,
  waiting,
  warningsAbout,
  type KubeObject,
  type Outcome,
  type Pod,
  type View,
} from '@headway-k8s/core';
import { isSuspended } from '@headway-k8s/jobs';
import type { DescribedJob } from './described-job.js';
import { livePods } from './pods.js';

const podsOf = ({ metadata }: KubeObject, view: View) =>
  livePods(metadata.namespace, metadata.uid, view);
const isUnready = ({ status }: Pod) => !trueCondition(status?.conditions, 'Ready');

export function isReady(started: DescribedJob, view: View): boolean {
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

/** The best account that the Pods, the job's own operator or its Events give. */
export function whyNotReady(job: KubeObject, view: View): string {
  const pods = podsOf(job, view);
  const trouble = podTrouble(view, pods);
  if (trouble?.state === 'waiting') return trouble.message;
  const [unready] = pods.filter(isUnready).sort(byName);
  if (unready) return `Pod ${unready.metadata.name} was not ready.`;
  const theirs = publishedWaits(job).find(({ operator }) => operator !== 'queue');
  return theirs?.message ?? refusedPod(job, view) ?? `Only ${pods.length} of them existed.`;
}
