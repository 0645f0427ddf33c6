// The Pods of a batch Job, which the Job controller takes to run for as long as any sidecar does.
import { elapsed, stopPod, type Pod, type View, type Write } from '@headway-k8s/core';
import { isPodActive } from '@headway-k8s/jobs';

const DEFAULT_GRACE_SECONDS = 30;

export function exitOf({ status }: Pod, container: string | undefined) {
  return status?.containerStatuses?.find(({ name }) => name === container)?.state?.terminated;
}

/** The exit of a Pod's main container, if it will not restart and sidecars keep the Pod running. */
export function exitBesideSidecars(pod: Pod, main: string | undefined) {
  const { containers, restartPolicy } = pod.spec;
  const exit = isPodActive(pod) && containers.length > 1 ? exitOf(pod, main) : undefined;
  return exit?.exitCode === 0 || restartPolicy === 'Never' ? exit : undefined;
}

/**
 * Stops such a Pod once its sidecars have had its grace period. Unlike a deletion, a deadline keeps
 * its logs. The Job counts it as failed.
 */
export function stopSidecars(view: View, pod: Pod, main: string | undefined): Write[] {
  const { terminationGracePeriodSeconds: seconds = DEFAULT_GRACE_SECONDS } = pod.spec;
  if (!elapsed(view, exitBesideSidecars(pod, main)?.finishedAt, seconds)) return [];
  return stopPod(pod);
}
