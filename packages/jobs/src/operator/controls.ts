// The stall policy's controls that follow from a job's kind. Its operator adds how it fails and restarts.
import { QueueLabel, Workload } from '@headway-k8s/api';
import { controllerOf, isControlledBy, lazy, patch } from '@headway-k8s/core';
import type {
  Decision,
  JobControls,
  KubeObject,
  Pod,
  StallCause,
  Use,
  View,
  Write,
} from '@headway-k8s/core';
import { declaredContainersOf, mainContainersOf } from '../batch/main-containers.js';
import { isContainer } from '../json/paths.js';
import type { JobKind } from '../kinds/job-kind.js';
import { jobKindOf } from '../kinds/registry.js';
import { isSuspended, phaseOf, resultOf, setSuspended } from '../kinds/state.js';
import { gpusHeld, reservedByJob } from '../workload/gpus-held.js';
import { heldAdmission, isCurrent } from '../workload/state.js';
import { isChosenFromTemplates } from './containers.js';

/** Kueue and Headway both put this on each Pod template of a job that they start. */
const WORKLOAD_ANNOTATION = 'kueue.x-k8s.io/workload';
/** How long the queue gets to suspend the job itself. After that, it is taken not to be running. */
const QUEUE_GRACE_MS = 10_000;

type JobObject = KubeObject & { readonly spec?: unknown };

/** What a controller that has `jobControls` must list among its `uses`. */
export const JOB_CONTROLS_USE: Use = { kind: Workload, verbs: ['patch'] };

function wasStartedByQueue(spec: unknown): boolean {
  return (
    isContainer(spec) &&
    (WORKLOAD_ANNOTATION in spec || Object.values(spec).some(wasStartedByQueue))
  );
}

/** A queue would resume a job whose Workload is still active, so that is deactivated first. */
function suspendViaWorkload(
  jobKind: JobKind,
  job: JobObject,
  { at }: StallCause,
  view: View,
): Write[] {
  const suspend = () => [patch(jobKind.kind, job, (draft) => setSuspended(jobKind, draft, true))];
  const { namespace, uid } = job.metadata;
  // An elastic job's templates name its first Workload, which a later one may have replaced.
  const own = wasStartedByQueue(job.spec)
    ? view.list(Workload, { namespace, labels: { [QueueLabel.jobUid]: uid } })
    : [];
  const workload =
    own.find((one) => isControlledBy(one, job) && heldAdmission(one)) ??
    own.find((one) => isControlledBy(one, job) && isCurrent(one));
  if (!workload) return suspend();
  if (workload.spec?.active !== false)
    return [patch(Workload, workload, (draft) => void ((draft.spec ??= {}).active = false))];
  return view.reached(at + QUEUE_GRACE_MS) ? suspend() : [];
}

/** A job that is still starting can stall too, so to the policy it is running. */
const PHASES = {
  pending: 'running',
  running: 'running',
  suspended: 'suspended',
  failed: 'failed',
  succeeded: 'other',
} as const;

export function jobControls<T extends KubeObject>(
  jobKind: JobKind,
  job: T,
  view: View,
  findPods: () => readonly Pod[],
): JobControls<T> {
  const pods = lazy(findPods);
  const queue = job.metadata.labels?.[QueueLabel.queueName];
  const owner = controllerOf(job);
  return {
    phase: PHASES[phaseOf(jobKind, job)],
    failedAt: resultOf(jobKind, job)?.at,
    queue,
    pods,
    isMain: isChosenFromTemplates(jobKind, job, mainContainersOf),
    // A sidecar of the job's own may pass its output on. One that was injected only hides a silence.
    logsTo: isChosenFromTemplates(jobKind, job, declaredContainersOf),
    gpusHeld: () => gpusHeld(pods(), queue === undefined ? [] : reservedByJob(jobKind, job)),
    suspend: (cause) => suspendViaWorkload(jobKind, job, cause, view),
    ownerThatRetries: jobKindOf(owner)?.retriesChildren ? owner?.kind : undefined,
    whyNoSuspend: jobKind.whyNotSuspendable?.(job),
  };
}

/** A queue frees a suspended job's quota once the status shows it stopped, so that is not delayed. */
export function withStopAwaited<T extends KubeObject & { readonly status?: object }>(
  jobKind: JobKind,
  job: T,
  decision: Decision<T>,
): Decision<T> {
  if (!isSuspended(jobKind, job) || !jobKind.isActive(job)) return decision;
  const next: T = { ...job, status: { ...job.status, ...decision.status } };
  return { ...decision, isStatusAwaited: !jobKind.isActive(next) };
}
