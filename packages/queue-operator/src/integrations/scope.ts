// This folder turns a job of any kind into a Workload, as Kueue's pkg/controller/jobframework does.
// This file says which jobs are queued.
import { QueueLabel } from '@headway-k8s/api';
import {
  controllerOf,
  matchesSelector,
  metadataOf,
  Namespace,
  type AdmissionView,
  type Kind,
  type KubeObject,
  type Use,
  type View,
} from '@headway-k8s/core';
import { isOfKind, jobKindOf, type JobKind } from '@headway-k8s/jobs';
import type { QueueSettings } from '../config/settings.js';

/** A job with the description of its kind, like Kueue's `GenericJob`. */
export interface GenericJob {
  readonly jobKind: JobKind;
  readonly job: KubeObject;
}

/** The kinds of job that are queued, and the settings that say which jobs of those kinds. */
export interface Scope {
  readonly jobKinds: readonly JobKind[];
  readonly settings: QueueSettings;
}

/**
 * - `exempt`: in a namespace that is never queued.
 * - `child`: made by another job, whose Workload covers it.
 * - `queued`: has a Workload of its own.
 * - `unqueued`: runs without one.
 */
export type JobRole = 'exempt' | 'child' | 'queued' | 'unqueued';

type ScopeView = View | AdmissionView;

const MAX_ANCESTORS = 10;
const NamespaceLabels = metadataOf(Namespace);

export function jobUses({ jobKinds }: Scope): Use[] {
  return [NamespaceLabels, ...jobKinds.map(({ kind }) => kind)].map((kind) => ({
    kind,
    watch: true,
  }));
}

export function queueNameOf(job: KubeObject): string | undefined {
  return job.metadata.labels?.[QueueLabel.queueName];
}

/** The kinds whose children are covered by their Workloads. */
export function parentKinds({ jobKinds, settings }: Scope): Pick<Kind, 'group' | 'kind'>[] {
  return [...jobKinds.map(({ kind }) => kind), ...settings.externalFrameworks];
}

function isExempt({ metadata }: KubeObject, { settings }: Scope, view: ScopeView): boolean {
  const name = metadata.namespace ?? '';
  const selector = settings.managedJobsNamespaceSelector;
  if (settings.exemptNamespaces.includes(name)) return true;
  if (!selector) return false;
  const namespace = view.get(NamespaceLabels, { name });
  return !namespace || !matchesSelector(selector, namespace.metadata.labels);
}

export function isChild(object: KubeObject, scope: Scope): boolean {
  const owner = controllerOf(object);
  return !!owner && parentKinds(scope).some((kind) => isOfKind(owner, kind));
}

/**
 * The webhooks and the controller both ask here, so that neither suspends a job that the other
 * ignores.
 */
export function roleOf({ jobKind, job }: GenericJob, scope: Scope, view: ScopeView): JobRole {
  if (isExempt(job, scope, view)) return 'exempt';
  if (isChild(job, scope) || jobKind.isCleanup?.(job)) return 'child';
  if (jobKind.borrowsPodsBy?.(job)) return 'unqueued';
  const isAsked = queueNameOf(job) !== undefined || scope.settings.manageJobsWithoutQueueName;
  return isAsked ? 'queued' : 'unqueued';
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
  return job?.metadata.uid === owner.uid ? { jobKind, job } : undefined;
}

/** An object's owners, the nearest first. Empty if one on the way is gone or cannot be read. */
export function ancestorsOf(child: KubeObject, scope: Scope, view: ScopeView): GenericJob[] {
  const ancestors: GenericJob[] = [];
  for (let last = child; isChild(last, scope);) {
    const jobKind = jobKindOf(controllerOf(last), scope.jobKinds);
    const parent = jobKind && !view.notInstalled(jobKind.kind) && owningJob(last, scope, view);
    if (!parent || ancestors.push(parent) > MAX_ANCESTORS) return [];
    last = parent.job;
  }
  return ancestors;
}
