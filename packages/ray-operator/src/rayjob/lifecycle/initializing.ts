// The Initializing state: creates the cluster, and waits until it is ready for the job.
import { RayCluster, RayManager } from '@headway-k8s/api';
import {
  blocker,
  isDeleting,
  Job,
  progressing,
  trueCondition,
  waiting,
  type Outcome,
  type WaitReason,
} from '@headway-k8s/core';
import { permanentRefusal } from '@headway-k8s/jobs';
import { hasAutoscalingMinimum, isReadyNow } from '../../raycluster/pods/pod-state.js';
import type { Attempt, RayJobDecision } from '../attempt/attempt.js';
import { clusterTrouble } from '../attempt/waits.js';
import { createCluster } from '../children/cluster.js';
import { reconcileGang } from '../children/gang.js';
import { createSubmitter } from '../children/submitter.js';
import { JOB_FINALIZER } from '../spec/metadata.js';
import { waitForPods } from './teardown.js';
import { enter, refuse } from './transitions.js';

const REFUSED_POD = /Pod "[^"]*" is invalid|cannot be handled as a Pod/;

/**
 * Fails validation if the API server permanently refuses a child. No edit reaches the cluster, so a
 * wait would never end.
 */
export function refuseMalformed(attempt: Attempt): RayJobDecision | undefined {
  const { job, cluster, clusterName: name, ownsCluster, view } = attempt;
  const failure = ownsCluster
    ? trueCondition(cluster?.status?.conditions, 'ReplicaFailure')
    : undefined;
  const ofCluster = permanentRefusal(view, RayCluster, { ...job.metadata, name });
  const ofSubmitter = permanentRefusal(view, Job, job.metadata);
  const ofPod = failure && REFUSED_POD.test(failure.message) ? failure : undefined;
  const inCluster = ofPod ?? ofCluster;
  const fault = inCluster
    ? `rayClusterSpec: ${inCluster.message}`
    : ofSubmitter && `submitterPodTemplate: ${ofSubmitter.message}`;
  return fault ? refuse(attempt, `spec.${fault}`, job.metadata.generation) : undefined;
}

function noDashboard({ head, clusterName }: Attempt): Outcome | undefined {
  if (head.dashboard) return undefined;
  return waiting('NoDashboardPort', `RayCluster ${clusterName}: ${head.fault ?? ''}.`);
}

function whyNotReady(attempt: Attempt, cluster: RayCluster): Outcome | undefined {
  const waitFor = (reason: WaitReason, state: string) =>
    waiting(reason, `RayCluster ${cluster.metadata.name} ${state}.`, {
      blockers: [blocker(cluster)],
    });
  if (isDeleting(cluster)) return waitFor('RayClusterTerminating', 'is being deleted');
  if (cluster.spec?.suspend) return waitFor('RayClusterSuspended', 'is suspended');
  if (cluster.spec?.managedBy === RayManager.multiKueue)
    return waitFor(
      'RayClusterNotReady',
      `is left to ${RayManager.multiKueue} by its spec.managedBy`,
    );
  if (cluster.spec?.authOptions?.enableK8sTokenAuth)
    return waitFor(
      'AuthNotSupported',
      'has authOptions.enableK8sTokenAuth, with which no RayJob can run',
    );
  const isReady = cluster.status?.state === 'ready' && isReadyNow(cluster, attempt.pods);
  if (!isReady && !hasAutoscalingMinimum(cluster, attempt.pods))
    return (
      clusterTrouble(attempt) ?? waitFor('RayClusterNotReady', 'has Pods that are not ready yet')
    );
  return noDashboard(attempt);
}

function provisionCluster(attempt: Attempt): RayJobDecision {
  const { job, spec, clusterName, ownsCluster, pods } = attempt;
  if (!ownsCluster || !spec.rayClusterSpec) {
    const blockers = [
      { kind: RayCluster.kind, name: clusterName, namespace: job.metadata.namespace },
    ];
    return {
      outcome: waiting('RayClusterNotFound', `RayCluster ${clusterName} does not exist.`, {
        blockers,
      }),
    };
  }
  const earlier = waitForPods(attempt, pods);
  return {
    outcome: earlier ?? progressing,
    writes: earlier ? [] : [createCluster(attempt, spec.rayClusterSpec)],
  };
}

function startSubmission(attempt: Attempt, cluster: RayCluster): RayJobDecision {
  const { job, mode, head, submitter } = attempt;
  const dashboardURL = head.dashboard;
  // A sidecar that has ended keeps its head unready for good.
  const isPastWaiting = submitter?.job ?? submitter?.exit;
  const notReady = isPastWaiting ? noDashboard(attempt) : whyNotReady(attempt, cluster);
  if (notReady || !dashboardURL || !JOB_FINALIZER.isOn(job))
    return { outcome: notReady ?? progressing };
  if (mode === 'K8sJobMode' && !submitter)
    return { outcome: progressing, writes: [createSubmitter(attempt, cluster, dashboardURL)] };
  return enter(mode === 'InteractiveMode' ? 'Waiting' : 'Running', { dashboardURL });
}

export function initialize(attempt: Attempt): RayJobDecision {
  const { cluster } = attempt;
  const gang = reconcileGang(attempt);
  if (gang.held) return { outcome: gang.held, writes: gang.writes };
  const decision = cluster ? startSubmission(attempt, cluster) : provisionCluster(attempt);
  return { ...decision, writes: [...(gang.writes ?? []), ...(decision.writes ?? [])] };
}
