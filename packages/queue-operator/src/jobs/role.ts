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
import type { QueueSettings } from '../config/settings.js';
import { adapterFor, isOfKind, type AdaptedJob, type JobAdapter } from './adapter.js';

/** Which jobs the operator answers for. */
export interface Scope {
  readonly adapters: readonly JobAdapter[];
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

export function jobUses({ adapters }: Scope): Use[] {
  return [NamespaceLabels, ...adapters.map(({ kind }) => kind)].map((kind) => ({
    kind,
    watch: true,
  }));
}

export function queueNameOf(job: KubeObject): string | undefined {
  return job.metadata.labels?.[QueueLabel.queueName];
}

/** The kinds whose children are covered by their Workloads. */
export function parentKinds({ adapters, settings }: Scope): Pick<Kind, 'group' | 'kind'>[] {
  return [...adapters.map(({ kind }) => kind), ...settings.externalFrameworks];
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
export function roleOf({ adapter, job }: AdaptedJob, scope: Scope, view: Reader): Role {
  if (isExempt(job, scope, view)) return 'exempt';
  if (isChild(job, scope) || adapter.isCleanup?.(job)) return 'child';
  if (adapter.borrowsPodsBy?.(job)) return 'free';
  const isAsked = queueNameOf(job) !== undefined || scope.settings.manageJobsWithoutQueueName;
  return isAsked ? 'queued' : 'free';
}

/** The very job that controls an object, never a successor of its name. */
export function owningJob(
  object: KubeObject,
  { adapters }: Scope,
  view: Reader,
): AdaptedJob | undefined {
  const owner = controllerOf(object);
  const adapter = adapterFor(adapters, owner);
  if (!owner || !adapter) return undefined;
  if (view.notInstalled(adapter.kind)?.reason === 'CRDNotInstalled') return undefined;
  const job = view.get(adapter.kind, { namespace: object.metadata.namespace, name: owner.name });
  return job?.metadata.uid === owner.uid ? { adapter, job } : undefined;
}

/** An object's owners, the nearest first. Empty if one on the way is gone or cannot be read. */
export function ancestorsOf(child: KubeObject, scope: Scope, view: Reader): AdaptedJob[] {
  const ancestors: AdaptedJob[] = [];
  for (let last = child; isChild(last, scope);) {
    const adapter = adapterFor(scope.adapters, controllerOf(last));
    const parent = adapter && !view.notInstalled(adapter.kind) && owningJob(last, scope, view);
    if (!parent || ancestors.push(parent) > MAX_ANCESTORS) return [];
    last = parent.job;
  }
  return ancestors;
}
