// The RayJob's state machine. The first row that applies, from the top, makes the decision.
import { RayJob } from '@headway-k8s/api';
import { isDeleting, settled, waiting } from '@headway-k8s/core';
import { isSuspended, rayJobKind } from '@headway-k8s/jobs';
import { isFinal } from '../../dashboard/replies.js';
import type { Attempt, JobDeploymentStatus, RayJobDecision } from '../attempt/attempt.js';
import { lookUpIfActive, mayBeSubmitted } from '../attempt/job-lookup.js';
import { publishedWait } from '../attempt/waits.js';
import { deleteLateClusters, reconcileJobService } from '../children/cluster.js';
import { reconcileGang, shrinkGang } from '../children/gang.js';
import { JOB_FINALIZER } from '../spec/metadata.js';
import { selectedCluster } from '../spec/request.js';
import * as results from './attempt-results.js';
import { cleanUp } from './cleanup.js';
import { initialize, refuseMalformed } from './initializing.js';
import { awaitJobId, follow } from './running.js';
import { finalize } from './stop.js';
import { tearDown } from './teardown.js';
import { begin, end, enter, observed, refuseErrors, suspended } from './transitions.js';

type Transition = (attempt: Attempt) => RayJobDecision | undefined;

const LIVE: JobDeploymentStatus[] = ['Initializing', 'Waiting', 'Running'];
const CLEARING: JobDeploymentStatus[] = ['Retrying', 'Suspending', 'ValidationFailed'];
const ENDED: JobDeploymentStatus[] = ['Complete', 'Failed'];
const IDLE: JobDeploymentStatus[] = ['New', 'Suspended', 'Retrying', 'ValidationFailed'];

const when =
  (holds: (attempt: Attempt) => boolean, transition: Transition): Transition =>
  (attempt) =>
    holds(attempt) ? transition(attempt) : undefined;

const endsIf =
  (detect: (attempt: Attempt) => results.AttemptResult | undefined): Transition =>
  (attempt) => {
    const result = detect(attempt);
    return result && end(attempt, result);
  };

const isInvalid = ({ errors }: Attempt) => errors.length > 0;
const mustSuspend = ({ job, errors }: Attempt) =>
  isSuspended(rayJobKind, job) && !errors.some(({ field }) => field === 'spec.suspend');
/** An invalid edit ends an attempt only if nothing has been submitted yet. */
const isInvalidBeforeSubmission = (attempt: Attempt) =>
  isInvalid(attempt) && !mayBeSubmitted(attempt);
/**
 * Whether an edit has outdated the stored job id or cluster name, before anything was created under
 * them.
 */
function hasStaleNames(attempt: Attempt): boolean {
  const { spec, mode, jobId, clusterName, ownsCluster, cluster } = attempt;
  if (mayBeSubmitted(attempt) || (ownsCluster && cluster)) return false;
  const lacksJobId = !jobId && mode !== 'InteractiveMode';
  return lacksJobId || (!ownsCluster && selectedCluster(spec) !== clusterName);
}
/** KubeRay also refuses an edit to a job that has ended, and that job must not run again. */
const hadEnded = ({ status }: Attempt) => Boolean(status.endTime);
const isSpecUnchanged = ({ job, status }: Attempt) =>
  status.observedGeneration === job.metadata.generation;

/** Adds to a transition the writes and the status that every live state has. */
function whileLive(transition: (attempt: Attempt) => RayJobDecision) {
  return (attempt: Attempt): RayJobDecision => {
    const { job, state, status } = attempt;
    const decision = transition(attempt);
    const childWrites =
      state === 'Initializing'
        ? []
        : [...reconcileJobService(attempt), ...(reconcileGang(attempt).writes ?? [])];
    const writes = [...JOB_FINALIZER.add(RayJob, job), ...(decision.writes ?? []), ...childWrites];

    // Only a published wait is copied to the status, so a brief one costs no write. Any write may
    // be refused, and so may become a wait.
    const mayWait = decision.outcome.state === 'waiting' || writes.length > 0;
    const wait =
      mayWait && !decision.status?.jobDeploymentStatus ? publishedWait(attempt) : undefined;
    const seen = observed(attempt);
    const keepsMessage =
      isFinal(seen.jobStatus ?? status.jobStatus) ||
      lookUpIfActive(attempt)?.state === 'unanswered';
    const message = keepsMessage ? {} : { message: wait?.message ?? seen.message };
    return { ...decision, status: { ...seen, ...message, ...decision.status }, writes };
  };
}

/**
 * Adds to a transition the shrinking of the PodGroup, for states in which the job holds nothing.
 */
const whileIdle =
  (transition: (attempt: Attempt) => RayJobDecision): Transition =>
  (attempt) => {
    const decision = transition(attempt);
    const isIdle = decision.status?.jobDeploymentStatus !== 'Initializing';
    return {
      ...decision,
      writes: [...(decision.writes ?? []), ...(isIdle ? shrinkGang(attempt) : [])],
    };
  };

// prettier-ignore
const TABLE: readonly (readonly [from: readonly JobDeploymentStatus[], transition: Transition])[] = [
  [LIVE,                 endsIf(results.rayHasEnded)],
  [LIVE,                 when(mustSuspend, () => enter('Suspending'))],
  [LIVE,                 endsIf(results.clusterIsGone)],
  [LIVE,                 endsIf(results.jobIsLost)],
  [LIVE,                 endsIf(results.sidecarHeadIsGone)],
  [LIVE,                 endsIf(results.submitterHasEnded)],
  [LIVE,                 endsIf(results.submissionIsRefused)],
  [LIVE,                 endsIf(results.deadlineHasPassed)],
  [LIVE,                 endsIf(results.startIsOverdue)],
  [LIVE,                 endsIf(results.dashboardTimedOut)],
  [['Initializing'],     when(isInvalidBeforeSubmission, refuseErrors)],
  [['Initializing'],     refuseMalformed],
  [['Initializing'],     when(hasStaleNames, begin)],
  [['Initializing'],     whileLive(initialize)],     // to Waiting or Running
  [['Waiting'],          whileLive(awaitJobId)],     // to Running
  [['Running'],          whileLive(follow)],
  [['ValidationFailed'], when(hadEnded, cleanUp)],
  [CLEARING,             tearDown],
  [['Suspending'],       whileIdle(suspended)],
  [IDLE,                 when(isInvalid, whileIdle(refuseErrors))],
  [['ValidationFailed'], when(isSpecUnchanged, whileIdle(() => ({ outcome: settled })))],
  [IDLE,                 whileIdle(begin)],          // to Initializing or Suspended
  [ENDED,                cleanUp],
];

function firstTransition(attempt: Attempt): RayJobDecision {
  for (const [from, transition] of TABLE) {
    const decision = from.includes(attempt.state) ? transition(attempt) : undefined;
    if (decision) return decision;
  }
  const message = `status.jobDeploymentStatus is ${JSON.stringify(attempt.state)}, which is no state of a RayJob.`;
  return { outcome: waiting('InvalidRayJobStatus', message) };
}

export function nextDecision(attempt: Attempt): RayJobDecision {
  if (isDeleting(attempt.job)) return finalize(attempt);
  const decision = firstTransition(attempt);
  // A decision that is confirmed would repeat this list against the API server.
  const deletes = decision.confirm ? [] : deleteLateClusters(attempt);
  if (deletes.length === 0) return decision;
  return { ...decision, writes: [...(decision.writes ?? []), ...deletes] };
}
