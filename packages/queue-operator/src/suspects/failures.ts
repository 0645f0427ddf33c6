// This folder learns which Nodes fail their jobs. Each Workload's decision writes its job's failures
// to the NodeHistory of the Node at fault, and that object's controller judges them. This file has
// what both need to know of a failure.
import { QueueLabel, type NodeHistory, type Workload } from '@headway-k8s/api';
import { timeOf } from '@headway-k8s/core';
import type { SuspectSettings } from '../config/settings.js';

export type Failure = NonNullable<NodeHistory['spec']['failures']>[number];

/** A job may have several Workloads in its life. A group of Pods has only the one. */
export const jobUidOf = ({ metadata }: Workload): string =>
  metadata.labels?.[QueueLabel.jobUid] ?? metadata.uid;

export const tenantOf = ({ metadata, status }: Workload, { tenant }: SuspectSettings): string =>
  (tenant === 'cluster-queue' ? status?.admission?.clusterQueue : metadata.namespace) ?? '';

export const failuresOf = ({ spec }: NodeHistory): readonly Failure[] => spec.failures ?? [];

export const failedAt = (failure: Failure): number => timeOf(failure.failedAt);

export const lifetimeOf = (failure: Failure): number =>
  failedAt(failure) - timeOf(failure.startedAt);

/** How long a Pod must run to do better than the one that failed. A bug may always take as long to strike. */
export const goodRunAfter = (failure: Failure, { goodRunMs }: SuspectSettings): number =>
  Math.max(goodRunMs, 2 * lifetimeOf(failure));

/** Whether a failure may still count against its Node, as it is not dismissed, cleared or judged. */
export function isOpen(failure: Failure, { spec, status }: NodeHistory): boolean {
  const closedTo = Math.max(timeOf(spec.clearedAt), timeOf(status?.judgedTo));
  return !failure.dismissed && failedAt(failure) > closedTo;
}

const MAX_PER_TENANT = 6;
const MAX_PER_NODE = 32;

const oldestFirst = (a: Failure, b: Failure) =>
  failedAt(a) - failedAt(b) || (a.job.uid < b.job.uid ? -1 : 1);

/**
 * Half the room goes to the newest failures. The rest goes to the oldest that are open, as their jobs
 * need time to do well elsewhere while more keep failing here.
 */
function atMost(room: number, sorted: readonly Failure[], history: NodeHistory): Failure[] {
  const newest = sorted.slice(-room / 2);
  const worth = (one: Failure) => (isOpen(one, history) ? (one.retry?.didWell ? 2 : 1) : 0);
  const older = sorted.slice(0, -room / 2).sort((a, b) => worth(b) - worth(a));
  return [...older.slice(0, room / 2), ...newest].sort(oldestFirst);
}

/** A history's failures with one more, which replaces any of the same job. No tenant can crowd out another. */
export function withFailure(history: NodeHistory, failure: Failure): Failure[] {
  const all = [...failuresOf(history).filter(({ job }) => job.uid !== failure.job.uid), failure];
  const isOwn = ({ tenant }: Failure) => tenant === failure.tenant;
  // A job offers a dropped failure again, so an old one must push out none, or they would take turns.
  const isTooOld = (rivals: readonly Failure[], room: number) =>
    rivals.length > room &&
    rivals.filter((one) => oldestFirst(one, failure) > 0).length >= room / 2;
  const sameTenant = all.filter(isOwn);
  if (isTooOld(sameTenant, MAX_PER_TENANT) || isTooOld(all, MAX_PER_NODE))
    return [...failuresOf(history)];
  const own = atMost(MAX_PER_TENANT, sameTenant.sort(oldestFirst), history);
  const others = all.filter((one) => !isOwn(one));
  return atMost(MAX_PER_NODE, [...others, ...own].sort(oldestFirst), history);
}
