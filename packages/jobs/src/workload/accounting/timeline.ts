// What a Workload's GPUs do now, and what the stored timestamps say that they did at an earlier time.
import { QueueLabel, type Workload } from '@headway-k8s/api';
import {
  asksForGpu,
  findCondition,
  gpusOf,
  hasEnded,
  isGpu,
  memoized,
  ONE,
  publishedWaits,
  readAmounts,
  stallRecordOf,
  timeOf,
  trueCondition,
  type KubeObject,
  type Pod,
} from '@headway-k8s/core';
import type { JobResult } from '../../kinds/state.js';
import { isStallReason } from '../../reasons/registry.js';
import { isMarkedElastic, podsReserved } from '../slices.js';
import { evictionOf, finishOf } from '../state.js';
import { addTo, tallyKey, type LossCause, type Tally } from './tally.js';

export interface WorkloadWithPods {
  readonly workload: Workload;
  readonly job?: KubeObject;
  readonly result?: JobResult;
  /** With those that have ended. */
  readonly pods: readonly Pod[];
}

export interface PodState {
  /** Its UID, with a suffix for each share of quota after its first. */
  readonly key: string;
  /** `clusterQueue/flavor`. */
  readonly quota: string;
  /** The GPUs that count as running. */
  readonly running: number;
  readonly phase: 'live' | 'deleted' | 'succeeded' | 'failed';
  readonly restarts: number;
  readonly readyAt: number;
}

export interface Snapshot {
  readonly gpus: Tally;
  readonly pods: readonly PodState[];
  /** Set once the job's Pods are to stop: the cause, or `kept` if their work is not lost. */
  readonly ending?: LossCause | 'kept';
  /** Whether its Pods come and go by design. */
  readonly isElastic: boolean;
}

export interface Timeline {
  /** `Infinity` unless it has an admission. */
  readonly reservedAt: number;
  /** Each time at which something changed. */
  readonly changes: () => number[];
  /** With no time, the present. That holds whatever the clocks that wrote the timestamps say. */
  at(time?: number): Snapshot;
}

const NOW = Number.MAX_SAFE_INTEGER;

/** A timestamp has whole seconds, so the middle of its second is the best guess. */
export const TIMESTAMP_ERROR_MS = 500;

const when = (stamp: string | undefined): number =>
  timeOf(stamp) ? timeOf(stamp) + TIMESTAMP_ERROR_MS : Infinity;

/** When the deletion was asked for. The timestamp itself is the end of the grace period. */
const deletionTimeOf = ({ metadata }: KubeObject): number =>
  when(metadata.deletionTimestamp) - (metadata.deletionGracePeriodSeconds ?? 0) * 1000;

interface Grant {
  readonly podSet: string;
  readonly quota: string;
  readonly perPod: number;
  readonly granted: number;
  /** `granted`, less what Pods that have finished gave back. */
  readonly reserved: number;
}

/** Only the admission is read, as it is in a status that no tenant can write. */
export function gpuGrantsOf(workload: Workload): Grant[] {
  const { clusterQueue = '', podSetAssignments = [] } = workload.status?.admission ?? {};
  return podSetAssignments.flatMap((assignment) => {
    const gpus = Object.entries(assignment.flavors ?? {}).filter(([name]) => isGpu(name));
    if (gpus.length === 0) return [];
    const amounts = readAmounts(assignment.resourceUsage);
    const { granted: pods, needed } = podsReserved(workload, assignment);
    return gpus.flatMap(([resource, flavor]) => {
      const granted = Number(amounts.get(resource) ?? 0n) / Number(ONE);
      const perPod = granted / Math.max(1, pods);
      const reserved = needed < pods ? perPod * needed : granted;
      const quota = tallyKey(clusterQueue, flavor);
      return granted > 0 ? [{ podSet: assignment.name, quota, perPod, granted, reserved }] : [];
    });
  });
}

/** A Pod that names none of the pod sets counts for what it asks for, of the first flavor. */
function sharesIn({ spec: { podSets = [] } = {} }: Workload, grants: readonly Grant[]) {
  const byPodSet = new Map<string | undefined, readonly Grant[]>(
    podSets.map(({ name }) => [name, grants.filter(({ podSet }) => podSet === name)]),
  );
  return ({ metadata, spec }: Pod): readonly Pick<Grant, 'quota' | 'perPod'>[] =>
    byPodSet.get(metadata.labels?.[QueueLabel.podSet]) ??
    grants.slice(0, Number(gpusOf(spec) > 0)).map(({ quota }) => ({ quota, perPod: gpusOf(spec) }));
}

/** The statuses of the containers that have the GPUs, so that a sidecar's restart loses nothing. */
function mainStatusesOf({ spec, status }: Pod) {
  const withGpus = spec.containers.filter((one) => asksForGpu({ containers: [one] }));
  return (status?.containerStatuses ?? []).filter(
    ({ name }) => withGpus.length === 0 || withGpus.some((one) => one.name === name),
  );
}

const timesOf = memoized((pod: Pod) => {
  const statuses = mainStatusesOf(pod);
  const latest = (stamps: (string | undefined)[]) => when(stamps.filter(Boolean).sort().at(-1));
  const createdAt = when(pod.metadata.creationTimestamp);
  const deletedAt = deletionTimeOf(pod);
  const ready = findCondition(pod.status?.conditions, 'Ready');
  const startedAt = latest(
    statuses.map(({ state }) => (state?.terminated ?? state?.running)?.startedAt),
  );
  const endedAt = [
    latest(statuses.map(({ state }) => state?.terminated?.finishedAt)),
    when(ready?.lastTransitionTime),
  ].find(Number.isFinite);
  // A Pod that has stopped no longer shows when it became ready, so its start stands in for that.
  const hasStopped = hasEnded(pod) || Number.isFinite(deletedAt);
  const readySince = ready?.lastTransitionTime ?? pod.metadata.creationTimestamp;
  return {
    createdAt,
    deletedAt,
    readyAt: ready?.status === 'True' ? when(readySince) : hasStopped ? startedAt : Infinity,
    endedAt: hasEnded(pod) ? (endedAt ?? createdAt) : Infinity,
    lastStartedAt: latest(statuses.map(({ lastState }) => lastState?.terminated?.startedAt)),
    lastEndedAt: latest(statuses.map(({ lastState }) => lastState?.terminated?.finishedAt)),
    restarts: statuses.reduce((sum, { restartCount }) => sum + restartCount, 0),
  };
});

function podAt(pod: Pod, times: ReturnType<typeof timesOf>, time: number) {
  const { deletedAt, endedAt, lastStartedAt, lastEndedAt } = times;
  const isInLastRun = time < lastEndedAt && lastStartedAt <= time;
  const readyAt = isInLastRun ? lastStartedAt : times.readyAt;
  const restarts = Math.max(0, times.restarts - Number(isInLastRun));
  if (endedAt <= time) {
    // A Pod that is deleted ends as its program takes the signal, which says nothing of its work.
    const result = pod.status?.phase === 'Succeeded' ? 'succeeded' : 'failed';
    return { phase: deletedAt < endedAt ? 'deleted' : result, readyAt, restarts } as const;
  }
  if (deletedAt <= time) return { phase: 'deleted', state: 'stopping', readyAt, restarts } as const;
  const state = readyAt <= time ? 'running' : 'starting';
  return { phase: 'live', state, readyAt, restarts } as const;
}

/** Upstream's operators keep no stall record, so for their jobs the queue's own wait counts. */
function stallOf(job: KubeObject | undefined) {
  if (!job) return undefined;
  const { stall } = stallRecordOf(job);
  if (stall) return isStallReason(stall.reason) ? stall : undefined;
  const wait = publishedWaits(job).find(
    ({ operator, reason }) => job.kind !== 'Job' && operator === 'queue' && isStallReason(reason),
  );
  return wait && { reason: wait.reason, since: when(wait.since) };
}

const PREEMPTIONS = ['Preempted', 'ClusterQueueStopped', 'LocalQueueStopped'];

/** A person who suspends their own job has not lost it to anything. */
function causeOfEviction(reason: string, job: KubeObject | undefined): Snapshot['ending'] {
  if (PREEMPTIONS.includes(reason)) return 'preemption';
  const action = job && stallRecordOf(job).action;
  const isByPolicy = action?.take === 'Suspend' && !action.resumed;
  return reason === 'Deactivated' && !isByPolicy ? 'kept' : 'failure';
}

/** The first thing that stopped the job. */
function endingOf({ workload, job, result }: WorkloadWithPods) {
  const eviction = evictionOf(workload);
  const finish = finishOf(workload);
  const endings: readonly (readonly [at: number, Snapshot['ending']])[] = [
    [result ? Math.min(when(result.at), NOW) : Infinity, result?.succeeded ? 'kept' : 'failure'],
    [when(eviction?.lastTransitionTime), eviction && causeOfEviction(eviction.reason, job)],
    [when(finish?.lastTransitionTime), finish?.reason === 'Failed' ? 'failure' : 'kept'],
    [Math.min(deletionTimeOf(workload), job ? deletionTimeOf(job) : Infinity), 'kept'],
  ];
  const [at, ending] = endings.reduce((first, one) => (one[0] < first[0] ? one : first));
  return { at, ending };
}

export function timelineOf(subject: WorkloadWithPods): Timeline {
  const { workload, job } = subject;
  const { conditions } = workload.status ?? {};
  const grants = gpuGrantsOf(workload);
  const reservation = grants.length > 0 ? trueCondition(conditions, 'QuotaReserved') : undefined;
  const reservedAt = when(reservation?.lastTransitionTime);
  const finishedAt = when(finishOf(workload)?.lastTransitionTime);
  const stop = endingOf(subject);
  const stall = stallOf(job);
  const sharesOf = sharesIn(workload, grants);
  const pods = subject.pods.filter((pod) => sharesOf(pod).length > 0);

  function at(time = NOW): Snapshot {
    const holds = reservedAt <= time && time < finishedAt;
    const ending = stop.at <= time ? stop.ending : holds ? undefined : 'kept';
    const isStalled = stall !== undefined && stall.since <= time;
    const ofWholeJob = ending ? 'stopping' : isStalled && tallyKey('stalled', stall.reason);
    const granted: Record<string, number> = {};
    const reserved: Record<string, number> = {};
    for (const grant of holds ? grants : []) {
      addTo(granted, grant.quota, grant.granted);
      addTo(reserved, grant.quota, grant.reserved);
    }

    const used: Record<string, number> = {};
    const inState: Record<string, Record<string, number>> = {};
    const states: PodState[] = [];
    for (const pod of pods) {
      const times = timesOf(pod);
      if (times.createdAt > time) continue;
      const { state, phase, restarts, readyAt } = podAt(pod, times, time);
      sharesOf(pod).forEach(({ quota, perPod }, index) => {
        const count = state ? Math.min(perPod, (granted[quota] ?? 0) - (used[quota] ?? 0)) : 0;
        addTo(used, quota, count);
        if (state) addTo((inState[ofWholeJob || state] ??= {}), quota, count);
        const running = state === 'running' && !ofWholeJob ? count : 0;
        const key = index === 0 ? pod.metadata.uid : tallyKey(pod.metadata.uid, String(index));
        states.push({ key, quota, running, phase, restarts, readyAt });
      });
    }
    const gpus = {};
    for (const [state, byQuota] of Object.entries(inState))
      for (const [quota, count] of Object.entries(byQuota))
        addTo(gpus, tallyKey(quota, state), count);
    for (const [quota, count] of Object.entries(reserved))
      addTo(gpus, tallyKey(quota, ofWholeJob || 'noPod'), count - (used[quota] ?? 0));
    return { gpus, pods: states, ending, isElastic: isMarkedElastic(workload) };
  }

  const changes = () =>
    [
      ...[reservedAt, finishedAt, stop.at, stall?.since ?? Infinity],
      ...pods.map(timesOf).flatMap(({ restarts, ...times }) => Object.values(times)),
    ].filter((time) => time < NOW);
  return { reservedAt, changes, at };
}
