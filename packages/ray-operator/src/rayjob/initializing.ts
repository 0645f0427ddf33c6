// From a name for the cluster to one that is ready for the job.
import { RayCluster } from '@headway-k8s/api';
import {
  blocker,
  isDeleting,
  isMalformed,
  Job,
  podTrouble,
  progressing,
  publishedWaits,
  trueCondition,
  waiting,
  type Outcome,
} from '@headway-k8s/core';
import { isReadyNow } from '../raycluster/pods.js';
import { keepJobGang } from '../scheduling/job-gang.js';
import type { Attempt, Step } from './attempt.js';
import { createCluster } from './children.js';
import { isHeld } from './finalizer.js';
import { createSubmitter, submitterSpecOf } from './submitter/manifests.js';
import { waitForPods } from './teardown.js';
import { enter, refuse } from './transitions.js';

const REFUSED_POD = /Pod "[^"]*" is invalid|cannot be handled as a Pod/;

/** What the API server refuses for good. No edit reaches the cluster, so to wait would be to hang. */
export function refuseMalformed(attempt: Attempt): Step | undefined {
  const { job, cluster, clusterName: name, ownsCluster, view } = attempt;
  const failure = ownsCluster
    ? trueCondition(cluster?.status?.conditions, 'ReplicaFailure')
    : undefined;
  const ofCluster = view.refusal(RayCluster, { ...job.metadata, name });
  const ofSubmitter = view.refusal(Job, job.metadata);
  const [fault] = [
    ...(failure && REFUSED_POD.test(failure.message ?? '')
      ? [`rayClusterSpec: ${failure.message ?? ''}`]
      : []),
    ...(ofCluster && isMalformed(ofCluster) ? [`rayClusterSpec: ${ofCluster.message}`] : []),
    ...(ofSubmitter && isMalformed(ofSubmitter)
      ? [`submitterPodTemplate: ${ofSubmitter.message}`]
      : []),
  ];
  return fault ? refuse(attempt, `spec.${fault}`, job.metadata.generation) : undefined;
}

/** What is wrong with the cluster or its Pods, if anything is known to be. */
export function clusterTrouble({ cluster, pods, view }: Attempt): Outcome | undefined {
  if (!cluster) return undefined;
  const passUp = ({ reason = 'ReplicaFailure', message = '' }) =>
    waiting(reason, `RayCluster ${cluster.metadata.name}: ${message}`, {
      blockers: [blocker(cluster)],
    });
  const failure = trueCondition(cluster.status?.conditions, 'ReplicaFailure');
  const [own] = publishedWaits(cluster);
  return failure ? passUp(failure) : (podTrouble(view, pods) ?? (own && passUp(own)));
}

function whyNotReady(attempt: Attempt, cluster: RayCluster): Outcome | undefined {
  const says = (reason: string, state: string) =>
    waiting(reason, `RayCluster ${cluster.metadata.name} ${state}.`, {
      blockers: [blocker(cluster)],
    });
  if (isDeleting(cluster)) return says('RayClusterTerminating', 'is being deleted');
  if (cluster.spec?.suspend) return says('RayClusterSuspended', 'is suspended');
  if (cluster.spec?.authOptions?.enableK8sTokenAuth)
    return says(
      'AuthNotSupported',
      'has authOptions.enableK8sTokenAuth, with which no RayJob can run',
    );
  if (cluster.status?.state !== 'ready' || !isReadyNow(cluster, attempt.pods))
    return clusterTrouble(attempt) ?? says('RayClusterNotReady', 'has Pods that are not ready yet');
  if (attempt.head.dashboard) return undefined;
  return says('NoDashboardPort', 'has no port named dashboard in its head Service');
}

function provide(attempt: Attempt): Step {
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

function handOver(attempt: Attempt, cluster: RayCluster): Step {
  const { job, mode, head, submitter } = attempt;
  const dashboardURL = head.dashboard;
  // A sidecar that has ended keeps its head unready for good.
  const isPastWaiting = submitter?.job ?? submitter?.exit;
  const notReady = isPastWaiting ? undefined : whyNotReady(attempt, cluster);
  if (notReady || !dashboardURL || !isHeld(job)) return { outcome: notReady ?? progressing };
  if (mode === 'K8sJobMode' && !submitter)
    return { outcome: progressing, writes: [createSubmitter(attempt, cluster, dashboardURL)] };
  return enter(mode === 'InteractiveMode' ? 'Waiting' : 'Running', { dashboardURL });
}

export function initialize(attempt: Attempt): Step {
  const { job, cluster, view, settings } = attempt;
  const gang = keepJobGang(
    job,
    'cluster-and-submitter',
    submitterSpecOf(attempt),
    view,
    settings.cluster,
  );
  if (gang.held) return { outcome: gang.held, writes: gang.writes };
  const step = cluster ? handOver(attempt, cluster) : provide(attempt);
  return { ...step, writes: [...gang.writes, ...(step.writes ?? [])] };
}
