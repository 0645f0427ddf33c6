// This folder turns a job of any kind into a Workload, as Kueue's pkg/controller/jobframework does.
// This file says which jobs are queued.
import { QueueLabel, RayCluster, WorkloadPriorityClass } from '@headway-k8s/api';
import {
  controllerOf,
  matchesSelector,
  metadataOf,
  Namespace,
  patch,
  type AdmissionView,
  type Kind,
  type KubeObject,
  type OwnerReference,
  type Use,
  type View,
  type WriteOptions,
} from '@headway-k8s/core';
import { isOfKind, jobKindOf, type ChildKind, type JobKind } from '@headway-k8s/jobs';
import type { QueueSettings } from '../config/settings.js';
import { groupOf } from './pod-group.js';

/** A job with the description of its kind, like Kueue's `GenericJob`. */
export interface GenericJob {
  readonly jobKind: JobKind;
  readonly job: KubeObject;
}

/** The kinds of job that are queued, and the settings that say which jobs of those kinds. */
export interface Scope {
  readonly jobKinds: readonly JobKind[];
  /** The kinds that are held by a scheduling gate. With any of them, gated Pods are decided. */
  readonly gatedKinds: readonly Kind[];
  readonly settings: QueueSettings;
}

/**
 * - `exempt`: in a namespace that is never queued.
 * - `child`: made by another job, whose Workload covers it.
 * - `ownerMissing`: says that it is a child, of a job that does not exist.
 * - `queued`: has a Workload of its own.
 * - `unqueued`: runs without one.
 */
export type JobRole = 'exempt' | 'child' | 'ownerMissing' | 'queued' | 'unqueued';

/** The jobs above a job. */
export interface Lineage {
  /** The nearest first. */
  readonly ancestors: readonly GenericJob[];
  /** Set if the topmost job names an owner that does not exist, or that cannot be read. */
  readonly brokenBy?: 'missing' | 'unreadable';
}

type ScopeView = View | AdmissionView;

export const DEFAULT_QUEUE = 'default';

const MAX_ANCESTORS = 10;
const NamespaceLabels = metadataOf(Namespace);

export function jobUses({ jobKinds }: Scope): Use[] {
  const scaled = jobKinds.some(({ scaling }) => scaling && 'scaledChild' in scaling)
    ? [RayCluster]
    : [];
  const watched = [
    NamespaceLabels,
    WorkloadPriorityClass,
    ...jobKinds.map(({ kind }) => kind),
    ...scaled,
  ];
  return [
    ...watched.map((kind): Use => ({ kind, watch: true })),
    ...jobKinds.flatMap(({ rendering }) => rendering?.uses ?? []),
  ];
}

/** A job as it is stored, with its Pod templates if its kind makes them from other objects. */
export function genericJobOf(jobKind: JobKind, job: KubeObject, view: ScopeView): GenericJob {
  return { jobKind, job: jobKind.rendering?.render(job, view) ?? job };
}

/** Plans to change a job into an edited copy of it. */
export function patchInto({ jobKind, job }: GenericJob, edited: KubeObject, options: WriteOptions) {
  const stored = jobKind.rendering?.stored(edited) ?? edited;
  return patch(jobKind.kind, job, (draft) => Object.assign(draft, stored), options);
}

export function queueNameOf(job: KubeObject): string | undefined {
  return job.metadata.labels?.[QueueLabel.queueName];
}

function isExempt({ metadata }: KubeObject, { settings }: Scope, view: ScopeView): boolean {
  const name = metadata.namespace ?? '';
  const selector = settings.managedJobsNamespaceSelector;
  if (settings.exemptNamespaces.includes(name)) return true;
  if (!selector) return false;
  const namespace = view.get(NamespaceLabels, { name });
  return !namespace || !matchesSelector(selector, namespace.metadata.labels);
}

export function isExternal(owner: OwnerReference | undefined, { settings }: Scope): boolean {
  return settings.externalFrameworks.some((kind) => isOfKind(owner, kind));
}

/**
 * The webhooks and the controller both ask here, so that neither suspends a job that the other
 * ignores.
 */
export function roleOf(genericJob: GenericJob, scope: Scope, view: ScopeView): JobRole {
  const { jobKind, job } = genericJob;
  // A Pod that has the gate can run only through the queue, wherever it is.
  if (groupOf(job)) return 'queued';
  if (isExempt(job, scope, view)) return 'exempt';
  const { ancestors, brokenBy } = lineageOf(genericJob, scope, view);
  if (brokenBy === 'missing') return 'ownerMissing';
  if (ancestors.length > 0 || brokenBy) return 'child';
  if (jobKind.isCleanup?.(job)) return 'ownerMissing';
  if (jobKind.borrowsPodsBy?.(job)) return 'unqueued';
  return asksForQueue(job, scope) ? 'queued' : 'unqueued';
}

export function asksForQueue(job: KubeObject, { settings }: Scope): boolean {
  return queueNameOf(job) !== undefined || settings.manageJobsWithoutQueueName;
}

/**
 * The job that controls an object. The UID must match, so a later job of the same name does not
 * count.
 */
export function owningJob(
  object: KubeObject,
  { jobKinds }: Scope,
  view: ScopeView,
): GenericJob | undefined {
  const owner = controllerOf(object);
  const jobKind = jobKindOf(owner, jobKinds);
  if (!owner || !jobKind) return undefined;
  if (view.notInstalled(jobKind.kind)?.reason === 'CRDNotInstalled') return undefined;
  const job = view.get(jobKind.kind, { namespace: object.metadata.namespace, name: owner.name });
  return job?.metadata.uid === owner.uid ? genericJobOf(jobKind, job, view) : undefined;
}

export function childKindOf(parent: JobKind, { kind }: JobKind): ChildKind | undefined {
  return parent.children?.find(
    (one) => one.kind.group === kind.group && one.kind.kind === kind.kind,
  );
}

/**
 * Anyone can write an owner reference, so one counts only if its owner exists, would make such a
 * job, and has quota to share.
 */
export function lineageOf(child: GenericJob, scope: Scope, view: ScopeView): Lineage {
  const ancestors: GenericJob[] = [];
  for (let last = child; ancestors.length < MAX_ANCESTORS;) {
    const owner = controllerOf(last.job);
    if (isExternal(owner, scope)) return { ancestors, brokenBy: 'unreadable' };
    const jobKind = jobKindOf(owner, scope.jobKinds);
    const childKind = jobKind && childKindOf(jobKind, last.jobKind);
    if (!childKind) return { ancestors };
    if (view.notInstalled(jobKind.kind)?.reason === 'VersionNotServed')
      return { ancestors, brokenBy: 'unreadable' };
    const parent = owningJob(last.job, scope, view);
    if (!parent) break;
    const isOwn = childKind.isMadeBy?.(parent.job, last.job) ?? true;
    if (!isOwn || jobKind.borrowsPodsBy?.(parent.job)) return { ancestors };
    ancestors.push((last = parent));
  }
  return { ancestors, brokenBy: 'missing' };
}

/** The topmost job above a child. Undefined if one on the way is gone or cannot be read. */
export function rootOf({ ancestors, brokenBy }: Lineage): GenericJob | undefined {
  return brokenBy ? undefined : ancestors.at(-1);
}
