import { patch, type Write, type WriteOptions } from '../../decision/plan.js';
import { Pod } from '../../objects/built-in-kinds.js';
import { isDeleting } from '../../objects/object.js';
import { hasEnded } from './pod-status.js';

/** The shortest `activeDeadlineSeconds` that the API allows. */
export const MIN_DEADLINE_SECONDS = 1;

/** Whether a Pod is deleted, or its kubelet has been told to stop it. */
export function isPodStopping(pod: Pod): boolean {
  return isDeleting(pod) || pod.spec.activeDeadlineSeconds === MIN_DEADLINE_SECONDS;
}

/**
 * Has a Pod's kubelet stop it, within its grace period. Unlike a deletion, that keeps its logs. The
 * Pod ends as `Failed`, with the reason `DeadlineExceeded`.
 */
export function stopPod(pod: Pod, options?: WriteOptions): Write[] {
  if (isPodStopping(pod) || hasEnded(pod)) return [];
  return [
    patch(Pod, pod, ({ spec }) => (spec.activeDeadlineSeconds = MIN_DEADLINE_SECONDS), options),
  ];
}
