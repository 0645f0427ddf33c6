// The RayJob's state machine. The first row that applies, from the top, takes the step.
import { RayJob } from '@headway-k8s/api';
import { isDeleting, settled, waiting } from '@headway-k8s/core';
import { isFinal } from '../../dashboard/replies.js';
import type { Attempt, State, Step } from '../attempt/attempt.js';
import { isUnderWay, rayWord } from '../attempt/job-lookup.js';
import { shownWait } from '../attempt/waits.js';
import { keepJobService } from '../children/cluster.js';
import { keepGang, shrinkGang } from '../children/gang.js';
import { JOB_FINALIZER } from '../spec/metadata.js';
import { selectedCluster } from '../spec/request.js';
import * as endings from './attempt-results.js';
import { cleanUp } from './cleanup.js';
import { initialize, refuseMalformed } from './initializing.js';
import { awaitJobId, follow } from './running.js';
import { finalize } from './stop.js';
import { tearDown } from './teardown.js';
import { begin, end, enter, observed, refuseErrors, suspended } from './transitions.js';

type Move = (attempt: Attempt) => Step | undefined;

const LIVE: State[] = ['Initializing', 'Waiting', 'Running'];
const CLEARING: State[] = ['Retrying', 'Suspending', 'ValidationFailed'];
const ENDED: State[] = ['Complete', 'Failed'];
const IDLE: State[] = ['New', 'Suspended', 'Retrying', 'ValidationFailed'];

const when =
  (holds: (attempt: Attempt) => boolean, move: Move): Move =>
  (attempt) =>
    holds(attempt) ? move(attempt) : undefined;

const endsIf =
  (detect: (attempt: Attempt) => endings.Ending | undefined): Move =>
  (attempt) => {
    const ending = detect(attempt);
    return ending && end(attempt, ending);
  };

const isInvalid = ({ errors }: Attempt) => errors.length > 0;
const isSuspended = ({ spec, errors }: Attempt) =>
  spec.suspend === true && !errors.some(({ field }) => field === 'spec.suspend');
/** An invalid edit costs an attempt that has submitted nothing, and no other. */
const isInvalidInTime = (attempt: Attempt) => isInvalid(attempt) && !isUnderWay(attempt);
/** An edit has made the names that were chosen for it useless, and nothing has been made under them. */
function isMisnamed(attempt: Attempt): boolean {
  const { spec, mode, jobId, clusterName, ownsCluster, cluster } = attempt;
  if (isUnderWay(attempt) || (ownsCluster && cluster)) return false;
  const lacksJobId = !jobId && mode !== 'InteractiveMode';
  return lacksJobId || (!ownsCluster && selectedCluster(spec) !== clusterName);
}
/** KubeRay also refuses an edit to a job that has ended, and that job must not run again. */
const hadEnded = ({ status }: Attempt) => Boolean(status.endTime);
const isUnmended = ({ job, status }: Attempt) =>
  status.observedGeneration === job.metadata.generation;

/** Adds to a step the upkeep that every live state has. */
export function live(move: (attempt: Attempt) => Step) {
  return (attempt: Attempt): Step => {
    const { job, state, status } = attempt;
    const step = move(attempt);
    const upkeep =
      state === 'Initializing'
        ? []
        : [...keepJobService(attempt), ...(keepGang(attempt).writes ?? [])];
    const writes = [...JOB_FINALIZER.add(RayJob, job), ...(step.writes ?? []), ...upkeep];

    // Only a wait that has lasted is copied, so passing ones cost no write. Any write may be one.
    const mayWait = step.outcome.state === 'waiting' || writes.length > 0;
    const wait = mayWait && !step.status?.jobDeploymentStatus ? shownWait(attempt) : undefined;
    const seen = observed(attempt);
    const keepsMessage =
      isFinal(seen.jobStatus ?? status.jobStatus) || rayWord(attempt)?.says === 'nothing';
    const message = keepsMessage ? {} : { message: wait?.message ?? seen.message };
    return { ...step, status: { ...seen, ...message, ...step.status }, writes };
  };
}

/** A state in which the job holds nothing. */
const idly =
  (move: (attempt: Attempt) => Step): Move =>
  (attempt) => {
    const step = move(attempt);
    const isIdle = step.status?.jobDeploymentStatus !== 'Initializing';
    return { ...step, writes: [...(step.writes ?? []), ...(isIdle ? shrinkGang(attempt) : [])] };
  };

// prettier-ignore
const TABLE: readonly (readonly [from: readonly State[], move: Move])[] = [
  [LIVE,                 endsIf(endings.rayHasEnded)],
  [LIVE,                 when(isSuspended, () => enter('Suspending'))],
  [LIVE,                 endsIf(endings.clusterIsGone)],
  [LIVE,                 endsIf(endings.jobIsLost)],
  [LIVE,                 endsIf(endings.sidecarHeadIsGone)],
  [LIVE,                 endsIf(endings.submitterHasEnded)],
  [LIVE,                 endsIf(endings.submissionIsRefused)],
  [LIVE,                 endsIf(endings.deadlineHasPassed)],
  [LIVE,                 endsIf(endings.startIsOverdue)],
  [LIVE,                 endsIf(endings.dashboardIsSilent)],
  [['Initializing'],     when(isInvalidInTime, refuseErrors)],
  [['Initializing'],     refuseMalformed],
  [['Initializing'],     when(isMisnamed, begin)],
  [['Initializing'],     live(initialize)],            // to Waiting or Running
  [['Waiting'],          live(awaitJobId)],            // to Running
  [['Running'],          live(follow)],
  [['ValidationFailed'], when(hadEnded, cleanUp)],
  [CLEARING,             tearDown],
  [['Suspending'],       idly(suspended)],
  [IDLE,                 when(isInvalid, idly(refuseErrors))],
  [['ValidationFailed'], when(isUnmended, idly(() => ({ outcome: settled })))],
  [IDLE,                 idly(begin)],                 // to Initializing or Suspended
  [ENDED,                cleanUp],
];

export function nextStep(attempt: Attempt): Step {
  if (isDeleting(attempt.job)) return finalize(attempt);
  for (const [from, move] of TABLE) {
    const step = from.includes(attempt.state) ? move(attempt) : undefined;
    if (step) return step;
  }
  const message = `status.jobDeploymentStatus is ${JSON.stringify(attempt.state)}, which is no state of a RayJob.`;
  return { outcome: waiting('InvalidRayJobStatus', message) };
}
