// A Workload that holds quota.
import { ClusterQueue, type Workload } from '@headway-k8s/api';
import {
  blocker,
  describeFieldErrors,
  isDeleting,
  progressing,
  waiting,
  type Outcome,
  type View,
  type Write,
} from '@headway-k8s/core';
import { checksIn, evictionOf, isAdmitted, type Admission } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import type { DescribedJob } from '../../integrations/described-job.js';
import { isObstacle, routeOf } from '../../model/queues/active-queue.js';
import { checksFor } from '../../model/queues/checks.js';
import { admit, release, syncChecks } from '../../model/workload/transitions.js';
import { inspect } from '../../model/workload/validation.js';
import { waitingForChecks } from '../../scheduler/pending/waits.js';
import { enforceDrain, enforceExecutionTime, enforceReadiness, enforceSize } from './evictions.js';

export interface Plan {
  readonly outcome: Outcome;
  readonly writes?: readonly Write[];
  readonly confirm?: boolean;
}

export const proceed = (writes: readonly Write[]): Plan => ({ outcome: progressing, writes });

/** The job's reconciler has the next move. A write of its that is refused shows here too. */
export function outcomeWithJob(
  workload: Workload,
  { jobKind, job }: DescribedJob,
  view: View,
): Outcome {
  const details = { blockers: [blocker(job)] };
  const subject = `${job.kind} ${job.metadata.name}`;
  const refusal = view.refusal(jobKind.kind, job.metadata);
  if (refusal) {
    return waiting('JobWriteRefused', `${subject} cannot be updated: ${refusal.message}`, details);
  }
  if (!evictionOf(workload) && !isDeleting(workload)) return progressing;
  return waiting('JobStopping', `Waiting for ${subject} to stop.`, details);
}

function followChecksOfAdmission(workload: Workload, admission: Admission, view: View): Write[] {
  const spec = view.spec(ClusterQueue, { name: admission.clusterQueue });
  return spec ? syncChecks(workload, checksFor(spec, admission), view.now()) : [];
}

/** No Pod has been started on this reservation, so it can be dropped at once. */
function decideReserved(
  workload: Workload,
  admission: Admission,
  hasJob: boolean,
  view: View,
): Plan {
  if (evictionOf(workload)) return proceed(release(workload, view.now()));
  const route = routeOf(workload.metadata.namespace ?? '', workload.spec?.queueName, view);
  if (isObstacle(route)) {
    return proceed(release(workload, view.now(), { ...route, reason: 'Inadmissible' }));
  }
  const syncing = followChecksOfAdmission(workload, admission, view);
  if (syncing.length > 0) return proceed(syncing);
  if (checksIn(workload, 'Pending').length === 0) {
    return proceed(admit(workload, admission, view.now()));
  }
  // A job publishes the same wait, where its user looks.
  return { outcome: hasJob ? progressing : waitingForChecks(workload, view) };
}

export function decideHolding(
  workload: Workload,
  admission: Admission,
  owner: DescribedJob | undefined,
  settings: QueueSettings,
  view: View,
): Plan {
  if (!isAdmitted(workload)) return decideReserved(workload, admission, !!owner, view);
  if (evictionOf(workload)) {
    if (owner) return { outcome: outcomeWithJob(workload, owner, view) };
    const message =
      'It is evicted, and holds its quota until its creator stops its Pods and clears status.admission.';
    return { outcome: waiting('EvictionNotCompleted', message) };
  }

  const writes = [
    enforceExecutionTime(workload, view),
    enforceDrain(workload, admission, view),
    owner ? enforceSize(workload, admission, view) : [],
    enforceReadiness(workload, owner, settings, view),
    followChecksOfAdmission(workload, admission, view),
  ].find((step) => step.length > 0);
  if (writes) return proceed(writes);
  if (owner) return { outcome: outcomeWithJob(workload, owner, view) };
  const faults = describeFieldErrors(inspect(workload).errors);
  return { outcome: faults ? waiting('InvalidWorkload', faults) : progressing };
}
