// The Pods of a batch Job, which the Job controller takes to run for as long as any sidecar does.
import {
  blocker,
  byName,
  gracePeriodMs,
  isPodSteady,
  stopPod,
  timeOf,
  waiting,
} from '@headway-k8s/core';
import type { Job, Outcome, Pod, View, Write } from '@headway-k8s/core';
import { mainContainersOf } from './main-containers.js';
import { isPodActive } from './missing-pods.js';

type Names = readonly (string | undefined)[];

export function exitOf({ status }: Pod, container: string | undefined) {
  return status?.containerStatuses?.find(({ name }) => name === container)?.state?.terminated;
}

/**
 * How a Pod's main containers ended, if none will restart and sidecars keep the Pod running. That is
 * a failure if there is one, or else the last exit.
 */
export function exitBesideSidecars(pod: Pod, ...mains: Names) {
  if (isPodSteady(pod)) return undefined;
  const { containers, restartPolicy } = pod.spec;
  if (containers.length <= mains.length || !isPodActive(pod)) return undefined;
  const exits = mains.flatMap((main) => exitOf(pod, main) ?? []);
  if (exits.length < mains.length) return undefined;
  const failure = exits.find(({ exitCode }) => exitCode !== 0);
  if (failure) return restartPolicy === 'Never' ? failure : undefined;
  return exits.sort((a, b) => timeOf(b.finishedAt) - timeOf(a.finishedAt))[0];
}

function hasOutlivedGrace(view: View, pod: Pod, mains: Names): boolean {
  const finishedAt = exitBesideSidecars(pod, ...mains)?.finishedAt;
  return finishedAt !== undefined && view.reached(timeOf(finishedAt) + gracePeriodMs(pod));
}

/** Stops such a Pod once its sidecars have had its grace period. The Job counts it as failed. */
export function stopSidecars(view: View, pod: Pod, ...mains: Names): Write[] {
  return hasOutlivedGrace(view, pod, mains) ? stopPod(pod) : [];
}

/** Stops the Pods whose work has failed beside a sidecar, so that their Job sees the failure. */
export function stopFailedPods(view: View, job: Job, pods: readonly Pod[]): Write[] {
  const mains = mainContainersOf(job.spec.template);
  return pods
    .filter((pod) => exitBesideSidecars(pod, ...mains)?.exitCode)
    .flatMap((pod) => stopSidecars(view, pod, ...mains));
}

/** The wait of a Job whose work has succeeded beside a sidecar. To stop that Pod would fail it. */
export function sidecarWait(view: View, job: Job, pods: readonly Pod[]): Outcome | undefined {
  const mains = mainContainersOf(job.spec.template);
  const [pod] = pods
    .filter((one) => exitBesideSidecars(one, ...mains)?.exitCode === 0)
    .filter((one) => hasOutlivedGrace(view, one, mains))
    .sort(byName);
  const sidecar = pod?.status?.containerStatuses?.find(({ state }) => !state?.terminated);
  if (!pod || !sidecar) return undefined;
  const message = `Container ${mains.join(' and ')} of Pod ${pod.metadata.name} has succeeded, but ${sidecar.name} runs on, so Job ${job.metadata.name} cannot complete.`;
  return waiting('SidecarNotEnding', message, { blockers: [blocker(pod)] });
}
