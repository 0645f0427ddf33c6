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
import { jobKindOf, isOfKind, type JobKind } from '@headway-k8s/jobs';
import type { QueueSettings } from '../config/settings.js';
import type { DescribedJob } from './described-job.js';

/** Which jobs the operator answers for. */
export interface Scope {
  readonly jobKinds: readonly JobKind[];
  readonly settings: QueueSettings;
}

/**
 * - `exempt`: in a namespace that is never queued.
 * - `child`: made by another job, whose Workload covers it.
 * - `queued`: has a Workload of its own.
 * - `free`: runs without one.
 */
export type Role = 'exempt' | 'child' | 'queued' | 'free';

type Reader = View | AdmissionView;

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

export function isExempt({ metadata }: KubeObject, { settings }: Scope, view: Reader): boolean {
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

/** The one test of the webhooks and the reconciler, so that none suspends what the other ignores. */
export function roleOf({ jobKind, job }: DescribedJob, scope: Scope, view: Reader): Role {
  if (isExempt(job, scope, view)) return 'exempt';
  if (isChild(job, scope) || jobKind.isCleanup?.(job)) return 'child';
  if (jobKind.borrowsPodsBy?.(job)) return 'free';
  const isAsked = queueNameOf(job) !== undefined || scope.settings.manageJobsWithoutQueueName;
  return isAsked ? 'queued' : 'free';
}

/** The very job that controls an object, never a successor of its name. */
export function owningJob(
  object: KubeObject,
  { jobKinds }: Scope,
  view: Reader,
): DescribedJob | undefined {
  const owner = controllerOf(object);
  const jobKind = jobKindOf(owner, jobKinds);
  if (!owner || !jobKind) return undefined;
  if (view.notInstalled(jobKind.kind)?.reason === 'CRDNotInstalled') return undefined;
  const job = view.get(jobKind.kind, { namespace: object.metadata.namespace, name: owner.name });
  return job?.metadata.uid === owner.uid ? { jobKind, job } : undefined;
}

/** An object's owners, the nearest first. Empty if one on the way is gone or cannot be read. */
export function ancestorsOf(child: KubeObject, scope: Scope, view: Reader): DescribedJob[] {
  const ancestors: DescribedJob[] = [];
  for (let last = child; isChild(last, scope);) {
    const jobKind = jobKindOf(controllerOf(last), scope.jobKinds);
    const parent = jobKind && !view.notInstalled(jobKind.kind) && owningJob(last, scope, view);
    if (!parent || ancestors.push(parent) > MAX_ANCESTORS) return [];
    last = parent.job;
  }
  return ancestors;
}
