// One job in a few words. `JobSummary` is the shape of `-o json`, which docs/inspecting.md promises.
import { QueueLabel, type Workload } from '@headway-k8s/api';
import {
  controllerOf,
  hasEnded,
  isDeleting,
  isPodReady,
  publishedWaits,
  timestamp,
  trueCondition,
} from '@headway-k8s/core';
import type { KubeObject, Labels, Pod } from '@headway-k8s/core';
import { stallRecordOf } from '@headway-k8s/core/internal';
import {
  gpusHeld,
  heldAdmission,
  isCurrent,
  isDeactivated,
  isStallReason,
  jobKindOf,
  reservedByWorkload,
  waitForChecks,
  waitForQuota,
  type StoredWait,
} from '@headway-k8s/jobs';
import { isAnySuspended, resultOfAny } from '../objects/job-state.js';
import { plainMessage } from '../objects/plain-message.js';
import { refOf, type Ref } from '../cluster/ref.js';
import { evictionsOf, failureOf, priorityOf, restartsOf, sizeOf } from './details.js';

/** A job with all that belongs to it. */
export interface JobTree {
  readonly job: KubeObject;
  /** The jobs below it, such as a JobSet's Jobs or a RayJob's cluster. */
  readonly children: KubeObject[];
  readonly workloads: Workload[];
  readonly pods: Pod[];
}

export const STATES = [
  'Queued',
  'Starting',
  'Running',
  'Waiting',
  'Suspended',
  'Succeeded',
  'Failed',
  'Deleting',
  'Deleted',
] as const;
export type State = (typeof STATES)[number];

export interface Holding {
  readonly pods: number;
  readonly quota: boolean;
  readonly gpus: number;
}

export interface JobSummary extends Ref {
  readonly uid: string;
  readonly created: string;
  readonly state: State;
  /** The result is kept while `state` is `Deleting`. */
  readonly result?: 'Succeeded' | 'Failed';
  /** Why it failed, in its operator's words. */
  readonly failure?: { readonly reason: string; readonly message: string };
  readonly queue?: string;
  /** Its place in its ClusterQueue's line, from 1, if the visibility API tells it. */
  readonly position?: number;
  readonly priority?: number;
  readonly priorityClass?: string;
  /** The GPUs that it asks for, or that it was granted. */
  readonly gpus: number;
  /** All that it asks for, as Kubernetes quantities. */
  readonly requests: Labels;
  /** The flavors of its admission. Those of its GPUs alone, if it has any. */
  readonly flavors: readonly string[];
  /** How often it has been restarted or retried. */
  readonly restarts: number;
  /** How often its queue has evicted it, as for a preemption. */
  readonly evictions: number;
  /** Its controller, such as `CronJob/nightly`. */
  readonly owner?: string;
  readonly labels: Labels;
  /** Stalls come first, and then the oldest wait. */
  readonly waits: readonly StoredWait[];
  /** Only with `--stuck`. */
  readonly holds?: Holding & { readonly gpuHours: number };
}

const HOUR_MS = 3_600_000;

const stallsFirst = (a: StoredWait, b: StoredWait) =>
  Number(isStallReason(b.reason)) - Number(isStallReason(a.reason)) ||
  Date.parse(a.since) - Date.parse(b.since);

function waitsOf({ job, children, workloads }: JobTree): StoredWait[] {
  const published = publishedWaits(job);
  const workload = workloads.find(isCurrent);
  const isInQueue = workload && !resultOf(job) && !isDeleting(job);
  // The queue's annotation has the truer reason, but waiting in line is never annotated.
  const stored =
    isInQueue && !published.some(({ operator }) => operator === 'queue')
      ? (waitForQuota(workload) ?? waitForChecks(workload))
      : undefined;
  const own = [...published, ...(stored ? [stored] : [])];
  const inherited = () =>
    children.flatMap((child) =>
      publishedWaits(child).map((wait) => ({
        ...wait,
        message: `${child.kind} ${child.metadata.name}: ${wait.message}`,
      })),
    );
  return (own.length > 0 ? own.sort(stallsFirst) : inherited().sort(stallsFirst).slice(0, 1)).map(
    ({ reason, message, since }) => ({ reason, message: plainMessage(message), since }),
  );
}

function resultOf(job: KubeObject): JobSummary['result'] {
  const verdict = resultOfAny(job);
  return verdict && (verdict.succeeded ? 'Succeeded' : 'Failed');
}

function stateIn({ job, workloads, pods }: JobTree, isWaiting: boolean): State {
  const result = resultOf(job);
  const workload = workloads.find(isCurrent);
  if (isDeleting(job)) return 'Deleting';
  if (result) return result;
  if (workload && isDeactivated(workload)) return 'Suspended';
  if (workload && !trueCondition(workload.status?.conditions, 'Admitted')) return 'Queued';
  const isQueued = workload ?? job.metadata.labels?.[QueueLabel.queueName] !== undefined;
  // A job's last wait stays on it for a moment after it is suspended.
  if (!isQueued && isAnySuspended(job)) return 'Suspended';
  if (isWaiting) return 'Waiting';
  const isRunning = jobKindOf(job)?.isRunning(job) ?? pods.some(isPodReady);
  if (!isAnySuspended(job)) return isRunning ? 'Running' : 'Starting';
  return !workload || trueCondition(workload.status?.conditions, 'Evicted') ? 'Queued' : 'Starting';
}

function suspensionByPolicy(job: KubeObject): StoredWait[] {
  const { action } = stallRecordOf(job);
  if (action?.take !== 'Suspend' || action.resumed) return [];
  return [{ reason: 'Stalled', message: action.message, since: timestamp(action.at) }];
}

export function summarise(tree: JobTree): JobSummary {
  const { job, workloads } = tree;
  const waits = waitsOf(tree);
  const state = stateIn(tree, waits.length > 0);
  const workload = workloads.find(isCurrent) ?? workloads[0];
  const owner = controllerOf(job);
  return {
    ...refOf(job),
    uid: job.metadata.uid,
    created: job.metadata.creationTimestamp,
    state,
    result: resultOf(job),
    failure: failureOf(job),
    queue: job.metadata.labels?.[QueueLabel.queueName] ?? workloads[0]?.spec?.queueName,
    ...priorityOf(job, workload),
    ...sizeOf(job, workloads),
    restarts: restartsOf(job),
    evictions: evictionsOf(workload),
    owner: owner && `${owner.kind}/${owner.name}`,
    labels: job.metadata.labels ?? {},
    waits: state === 'Suspended' ? [...waits, ...suspensionByPolicy(job)].sort(stallsFirst) : waits,
  };
}

/** The policy times each stall of a running job, but not a wait that the job works on in spite of. */
function isTolerated(job: KubeObject, { reason }: StoredWait): boolean {
  if (stallRecordOf(job).stall || resultOf(job) || isDeleting(job) || isAnySuspended(job))
    return false;
  // If the queue gave this wait, the job's own operator may be upstream's, which keeps no stall record.
  return (
    job.kind === 'Job' ||
    !publishedWaits(job).some((wait) => wait.operator === 'queue' && wait.reason === reason)
  );
}

/** Undefined unless it is stuck: it has stalled, and keeps Pods or quota meanwhile. */
export function stuckHolding(
  { job, workloads, pods }: JobTree,
  [wait]: JobSummary['waits'],
  now: number,
): JobSummary['holds'] {
  const live = pods.filter((pod) => !hasEnded(pod));
  const reserving = workloads.filter(heldAdmission);
  if (!wait || !isStallReason(wait.reason) || live.length + reserving.length === 0)
    return undefined;
  if (isTolerated(job, wait)) return undefined;
  const gpus = gpusHeld(live, reserving.flatMap(reservedByWorkload));
  const hours = Math.max(0, now - Date.parse(wait.since)) / HOUR_MS;
  const gpuHours = Math.round(gpus * hours * 1000) / 1000;
  return { pods: live.length, quota: reserving.length > 0, gpus, gpuHours };
}
