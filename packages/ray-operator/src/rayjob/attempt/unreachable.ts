// A dashboard that does not answer fails its job only if the fault is known to be Ray's. Otherwise a
// network that keeps this operator out would fail every job that it took over.
import { RayJob } from '@headway-k8s/api';
import {
  blocker,
  isPodReady,
  ownAnnotation,
  patch,
  podTrouble,
  timestamp,
  waiting,
  type Write,
} from '@headway-k8s/core';
import Type from 'typebox';
import { NEVER_REACHED } from '../../dashboard/recorded.js';
import { BY_PROXY } from '../../dashboard/route.js';
import { rayStatusOf } from '../../raycluster/pods/pod-state.js';
import type { Attempt, RayJobDecision } from './attempt.js';
import type { JobLookup } from './job-lookup.js';
import { headTroubleText } from './waits.js';

type FailedLookup = JobLookup & { state: 'error' };

/** Tells the next leader that the dashboard had answered before this outage. */
const ANNOTATION = 'ray.headway.dev/dashboard-outage';
const outage = Type.Object({ uid: Type.String(), version: Type.Literal(1), since: Type.String() });

/** Whether the annotation confirms the outage. The time in the status may be another operator's. */
function isRecorded({ job, status }: Attempt): boolean {
  const since = ownAnnotation(job, ANNOTATION, outage)?.since;
  return since !== undefined && since === status.jobStatusCheckFailureStartTime;
}

const hasAnswered = ({ settings }: Attempt, { address }: FailedLookup) =>
  address !== undefined && settings.source.hasAnswered(address);

/**
 * Whether Ray is down in the head. The Pod's readiness is not enough, as a sidecar submitter also
 * affects it.
 */
function headIsDown({ head: { pod, run }, cluster, view }: Attempt): boolean {
  if (!pod || !run) return true;
  if (isPodReady(pod)) return false;
  const trouble = podTrouble(view, [pod]);
  const isLost = trouble?.state === 'waiting' && trouble.reason === 'NodeLost';
  return isLost || !rayStatusOf(pod, cluster)?.ready;
}

/** Whether the failure counts towards `--status-check-timeout`. */
export function isTimed(attempt: Attempt, failure: FailedLookup): boolean {
  return (
    hasAnswered(attempt, failure) ||
    isRecorded(attempt) ||
    headIsDown(attempt) ||
    failure.isRecalledOutage === true
  );
}

function recordOutage(attempt: Attempt, failure: FailedLookup): Write[] {
  const { job, status } = attempt;
  const since = status.jobStatusCheckFailureStartTime;
  if (!since || isRecorded(attempt) || !hasAnswered(attempt, failure)) return [];
  const write = patch(RayJob, job, ({ metadata }) => {
    (metadata.annotations ??= {})[ANNOTATION] = JSON.stringify({
      uid: metadata.uid,
      version: 1,
      since,
    });
  });
  return [write];
}

function neverReached({ clusterName, settings }: Attempt, { error }: FailedLookup): string {
  const check =
    settings.route === BY_PROXY
      ? 'the API server reach the head, or turn --use-kubernetes-proxy off'
      : "the operator's Pods reach the head, or run it with --use-kubernetes-proxy";
  return `The operator has not once reached the dashboard of RayCluster ${clusterName}, though Ray is ready there: ${error}. The job is left to run, and its end cannot be seen. Check that NetworkPolicies and any service mesh let ${check}.`;
}

export function unreachable(attempt: Attempt, failure: FailedLookup): RayJobDecision {
  const { status, clusterName, head, view, settings } = attempt;
  const blockers = head.pod ? [blocker(head.pod)] : [];
  const cause = `The dashboard of RayCluster ${clusterName} cannot be asked about the job: ${failure.error}.${headTroubleText(attempt)}`;
  if (!isTimed(attempt, failure)) {
    return {
      outcome: failure.address
        ? waiting(NEVER_REACHED, neverReached(attempt, failure), { blockers })
        : waiting('DashboardUnreachable', cause, { blockers }),
      status: { jobStatusCheckFailureStartTime: undefined },
    };
  }
  const since = status.jobStatusCheckFailureStartTime ?? timestamp(view.now());
  const limit = timestamp(Date.parse(since) + settings.statusCheckSeconds * 1000);
  const message = `${cause} The job fails if that lasts until ${limit}.`;
  return {
    outcome: waiting('DashboardUnreachable', message, { since: Date.parse(since), blockers }),
    status: { jobStatusCheckFailureStartTime: since },
    writes: recordOutage(attempt, failure),
  };
}
