// How a RayJob fails, restarts and suspends when the stall policy says so.
import type { RayJob } from '@headway-k8s/api';
import { controllerOf, Job, timeOf, type JobControls, type Pod } from '@headway-k8s/core';
import { jobControls, rayJobKind } from '@headway-k8s/jobs';
import { isUsable } from '../../raycluster/lifecycle/stalls.js';
import { isHead, rayContainerName } from '../../raycluster/pods/pod-state.js';
import type { Attempt, JobDeploymentStatus } from '../attempt/attempt.js';
import { SUBMITTER, submitterContainerName, submitterPods } from '../attempt/submitter.js';
import { deleteCluster } from '../children/cluster.js';
import { end, enter } from './transitions.js';

const REASON = 'Stalled';
const UNDER_WAY: readonly JobDeploymentStatus[] = [
  'Initializing',
  'Waiting',
  'Running',
  'Retrying',
];

const isSubmitterPod = (pod: Pod) => controllerOf(pod)?.kind === Job.kind;

/** Only a submitter copies the job's output into a Pod's log. */
function logsOf({ mode }: Attempt): JobControls['logsTo'] {
  if (mode === 'K8sJobMode')
    return (container, pod) => isSubmitterPod(pod) && container === submitterContainerName(pod);
  if (mode === 'SidecarMode') return (container, pod) => isHead(pod) && container === SUBMITTER;
  return `in ${mode} the job's output goes to no Pod's log`;
}

export function rayJobControls(attempt: Attempt): JobControls<RayJob> {
  const { job, status, state, mode, cluster, pods, ownsCluster, wasReported, view } = attempt;
  const mayRestart = ownsCluster && mode !== 'InteractiveMode';
  const ownPods = () => [...(ownsCluster ? pods : []), ...submitterPods(view, job)];
  const mainOf = (pod: Pod) =>
    isSubmitterPod(pod) ? submitterContainerName(pod) : rayContainerName(pod, cluster);
  const controls = jobControls(rayJobKind, job, view, ownPods);
  return {
    ...controls,
    // A job that is new or resumed holds nothing until its attempt starts.
    phase:
      controls.phase === 'running' && !UNDER_WAY.includes(state) ? 'suspended' : controls.phase,
    tolerates: () =>
      state === 'Running' && status.jobStatus === 'RUNNING' && !!cluster && isUsable(cluster, pods),
    // Until the job runs, every container counts, as it is submitted only once the Pods are ready.
    isMain: (container, pod) => status.jobStatus !== 'RUNNING' || container === mainOf(pod),
    logsTo: logsOf(attempt),
    attempt: {
      startedAt: timeOf(status.startTime),
      failure: state === 'Retrying' && status.reason !== REASON ? status.reason : undefined,
    },
    fail({ message }) {
      const jobStatus = wasReported ? 'FAILED' : undefined;
      return end(attempt, { state: 'Failed', reason: REASON, message, jobStatus, isLast: true });
    },
    // The cluster is deleted whatever `shutdownAfterJobFinishes` says.
    release: () => deleteCluster(attempt),
    restart: mayRestart
      ? ({ message }) =>
          state === 'Retrying' ? undefined : enter('Retrying', { reason: REASON, message })
      : undefined,
  };
}
