// The RayJob's state machine. The first row that applies, from the top, takes the step.
import { isDeleting, settled, waiting } from '@headway-k8s/core';
import type { Attempt, State, Step } from './attempt.js';
import { cleanUp } from './cleanup/finished.js';
import { finalize } from './cleanup/stop.js';
import * as endings from './endings.js';
import { shrinkGang } from './gang.js';
import { initialize, refuseMalformed } from './initializing.js';
import { live } from './live.js';
import { isUnderWay } from './ray.js';
import { awaitJobId, follow } from './running.js';
import { tearDown } from './teardown.js';
import { begin, end, enter, refuseErrors, suspended } from './transitions.js';
import { selectedCluster } from './validate.js';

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
