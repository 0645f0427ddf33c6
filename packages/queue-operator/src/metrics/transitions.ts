// The counters and histograms of a Workload's life, read from each change to its status.
import type { Workload } from '@headway-k8s/api';
import { findCondition, trueCondition, type Announcement, type Labels } from '@headway-k8s/core';
import type { WorkloadStatus } from '@headway-k8s/jobs';
import { counter, histogram, LONG_BUCKETS } from './series.js';

const attempted = counter(
  'admission_attempts_total',
  'Times that a Workload was given quota, or was first told to wait for it.',
);
const reserved = counter('quota_reserved_workloads_total', 'Reservations of quota.');
const admitted = counter('admitted_workloads_total', 'Admissions.');
const finished = counter('finished_workloads_total', 'Workloads that finished holding quota.');
const evicted = counter('evicted_workloads_total', 'Evictions.');
const evictedOnce = counter(
  'evicted_workloads_once_total',
  "Evictions that were a Workload's first of their reason and cause.",
);
const preempted = counter('preempted_workloads_total', "Preemptions, by the preemptor's queue.");

const untilReserved = histogram(
  'quota_reserved_wait_time_seconds',
  'Time from joining the queue until quota was reserved.',
);
const untilAdmitted = histogram(
  'admission_wait_time_seconds',
  'Time from joining the queue until admission.',
  LONG_BUCKETS,
);
const inChecks = histogram(
  'admission_checks_wait_time_seconds',
  'Time from reservation until admission, for Workloads that have checks.',
);
const untilReady = histogram(
  'ready_wait_time_seconds',
  'Time from joining the queue until all Pods were ready.',
);
const starting = histogram(
  'admitted_until_ready_wait_time_seconds',
  'Time from admission until all Pods were ready.',
);
const stopping = histogram(
  'workload_eviction_latency_seconds',
  'Time from an eviction until its quota was free.',
);

export function preemptionBy(clusterQueue: string, reason: string): Announcement {
  return preempted({ preempting_cluster_queue: clusterQueue, reason });
}

function evictions(before: WorkloadStatus, after: WorkloadStatus, labels: Labels): Announcement[] {
  const known = before.schedulingStats?.evictions ?? [];
  const latest = after.schedulingStats?.evictions?.find((entry) => !known.includes(entry));
  if (!latest) return [];
  const { reason, underlyingCause, count } = latest;
  // Kueue labels only `preempted_workloads_total` with the kind of preemption.
  const all = {
    ...labels,
    reason,
    underlying_cause: reason === 'Preempted' ? '' : underlyingCause,
  };
  return [evicted(all), ...(count === 1 ? [evictedOnce(all)] : [])];
}

/** The metrics to record once `after` is stored as the Workload's status. */
export function transitionMetrics(
  workload: Workload,
  after: WorkloadStatus,
  now: number,
): Announcement[] {
  const { metadata, spec, status: before = {} } = workload;
  const cluster_queue = (after.admission ?? before.admission)?.clusterQueue;
  if (!cluster_queue) {
    const isAnswered = ({ conditions }: WorkloadStatus) =>
      findCondition(conditions, 'QuotaReserved');
    return isAnswered(after) && !isAnswered(before) ? [attempted({ result: 'inadmissible' })] : [];
  }
  const labels = { cluster_queue, priority_class: spec?.priorityClassRef?.name ?? '' };

  const begun = (type: string) =>
    trueCondition(before.conditions, type) ? undefined : trueCondition(after.conditions, type);
  const secondsSince = (time = metadata.creationTimestamp) =>
    Math.max(0, now - Date.parse(time)) / 1000;
  const ageOf = (type: string) =>
    secondsSince(trueCondition(after.conditions, type)?.lastTransitionTime);
  // `Requeued` keeps its time through a second preemption, so the wait starts at the later of that
  // and the time when the awaited condition was lost.
  const waitFor = (type: string) => {
    const lost =
      findCondition(after.conditions, 'Requeued') && findCondition(before.conditions, type);
    return Math.min(ageOf('Requeued'), secondsSince(lost?.lastTransitionTime));
  };

  const steps = evictions(before, after, labels);
  if (begun('QuotaReserved')) {
    steps.push(attempted({ result: 'success' }));
    steps.push(reserved(labels), untilReserved(labels, waitFor('QuotaReserved')));
  }
  if (begun('Admitted')) {
    steps.push(admitted(labels), untilAdmitted(labels, waitFor('Admitted')));
    if (after.admissionChecks?.length) steps.push(inChecks(labels, ageOf('QuotaReserved')));
  }
  if (begun('PodsReady')?.reason === 'Started') {
    steps.push(untilReady(labels, waitFor('PodsReady')), starting(labels, ageOf('Admitted')));
  }
  if (begun('Finished')) steps.push(finished(labels));
  const eviction = after.admission ? undefined : trueCondition(after.conditions, 'Evicted');
  if (eviction) steps.push(stopping({ cluster_queue, reason: eviction.reason }, ageOf('Evicted')));
  return steps;
}
