import {
  containerStatusesOf,
  gpusOf,
  hasEnded,
  isDeleting,
  isPodReady,
  type Pod,
} from '@headway-k8s/core';
import { containerNames, loggedRun, whyNoLog } from '../logs/containers.js';
import { defaultContainer } from '../objects/pods.js';

export interface PodDetails {
  readonly name: string;
  /** As in the STATUS of `kubectl get pods`, such as `Running` or `ImagePullBackOff`. */
  readonly status: string;
  readonly health: 'ready' | 'unready' | 'succeeded' | 'failed';
  readonly node?: string;
  readonly gpus: number;
  readonly restarts: number;
  readonly created: string;
  /** The main container is first. */
  readonly containers: readonly { readonly name: string; readonly whyNoLog?: string }[];
}

function statusOf(pod: Pod): string {
  if (isDeleting(pod)) return 'Terminating';
  const { phase = 'Pending', reason, conditions } = pod.status ?? {};
  const unscheduled = conditions?.find(
    (one) => one.type === 'PodScheduled' && one.status === 'False',
  );
  const ofContainer = containerStatusesOf(pod)
    .map(
      ({ state }) =>
        state?.waiting?.reason ??
        (state?.terminated?.exitCode ? state.terminated.reason : undefined),
    )
    .find((one) => one && one !== 'PodInitializing');
  return reason ?? unscheduled?.reason ?? (phase === 'Succeeded' ? phase : (ofContainer ?? phase));
}

function healthOf(pod: Pod): PodDetails['health'] {
  if (hasEnded(pod)) return pod.status?.phase === 'Succeeded' ? 'succeeded' : 'failed';
  return isPodReady(pod) ? 'ready' : 'unready';
}

export function podDetailsOf(pod: Pod): PodDetails {
  const main = defaultContainer(pod);
  return {
    name: pod.metadata.name,
    status: statusOf(pod),
    health: healthOf(pod),
    node: pod.spec.nodeName,
    gpus: gpusOf(pod.spec),
    restarts: containerStatusesOf(pod).reduce((sum, one) => sum + one.restartCount, 0),
    created: pod.metadata.creationTimestamp,
    containers: containerNames(pod)
      .sort((a, b) => Number(b === main) - Number(a === main))
      .map((name) => ({ name, whyNoLog: loggedRun(pod, name) ? undefined : whyNoLog(pod, name) })),
  };
}
