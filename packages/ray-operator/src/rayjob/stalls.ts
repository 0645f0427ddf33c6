// How a RayJob fails, restarts and suspends when the stall policy says so.
import { RayJob } from '@headway-k8s/api';
import { parking } from '@headway-k8s/api/internal';
import { controllerOf, Job, patch, type JobControls } from '@headway-k8s/core';
import { isHead } from '../raycluster/pods.js';
import { isUsable } from '../raycluster/stalls.js';
import type { Attempt, State } from './attempt.js';
import { deleteCluster } from './children.js';
import { SUBMITTER } from './submitter/manifests.js';
import { submitterPods } from './submitter/state.js';
import { end, enter } from './transitions.js';

const REASON = 'Stalled';
const UNDER_WAY: readonly State[] = ['Initializing', 'Waiting', 'Running', 'Retrying'];

function phaseOf({ state, spec }: Attempt): JobControls['phase'] {
  if (state === 'Failed') return 'failed';
  if (state === 'Complete' || state === 'ValidationFailed') return 'other';
  return UNDER_WAY.includes(state) && !spec.suspend ? 'running' : 'suspended';
}

/** Only a submitter copies the job's output into a Pod's log. */
function logsOf({ mode }: Attempt): JobControls['logsTo'] {
  if (mode === 'K8sJobMode') return (_, pod) => controllerOf(pod)?.kind === Job.kind;
  if (mode === 'SidecarMode') return (container, pod) => isHead(pod) && container === SUBMITTER;
  return `in ${mode} the job's output goes to no Pod's log`;
}

/** With `spec.suspend` such a job is invalid, and one that runs would run on. */
function whyNoSuspend({ ownsCluster, spec }: Attempt): string | undefined {
  if (!ownsCluster) return 'it has a clusterSelector';
  return spec.shutdownAfterJobFinishes ? undefined : 'shutdownAfterJobFinishes is false';
}

export function rayJobControls(attempt: Attempt): JobControls<RayJob> {
  const { job, status, state, mode, cluster, pods, ownsCluster, wasSeen, view } = attempt;
  const mayRestart = ownsCluster && mode !== 'InteractiveMode';
  return {
    phase: phaseOf(attempt),
    failedAt: status.endTime,
    pods: () => [...(ownsCluster ? pods : []), ...submitterPods(view, job)],
    copes: () =>
      state === 'Running' && status.jobStatus === 'RUNNING' && !!cluster && isUsable(cluster, pods),
    // It starts only once whole Pods are ready.
    isMain: status.jobStatus === 'RUNNING' ? undefined : () => true,
    logsTo: logsOf(attempt),
    fail({ message }) {
      const jobStatus = wasSeen ? 'FAILED' : undefined;
      return end(attempt, { state: 'Failed', reason: REASON, message, jobStatus, isLast: true });
    },
    // Whatever shutdownAfterJobFinishes says.
    release: () => deleteCluster(attempt),
    restart: mayRestart
      ? ({ message }) =>
          state === 'Retrying' ? undefined : enter('Retrying', { reason: REASON, message })
      : undefined,
    whyNoSuspend: whyNoSuspend(attempt),
    ...parking(job, view, () =>
      patch(RayJob, job, ({ spec }) => Object.assign(spec ?? {}, { suspend: true })),
    ),
  };
}
