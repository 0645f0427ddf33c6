import { QueueLabel } from '@headway-k8s/api';
import {
  controllerOf,
  type AdmissionView,
  type KubeObject,
  type Use,
  type View,
} from '@headway-k8s/core';
import { adapterFor, type JobAdapter } from './adapter.js';

/** Which jobs the operator answers for. */
export interface Scope {
  readonly adapters: readonly JobAdapter[];
  readonly exemptNamespaces: readonly string[];
}

/**
 * - `exempt`: in a namespace that is never queued.
 * - `child`: made by another job, whose Workload covers it.
 * - `queued`: has a Workload of its own.
 * - `free`: names no queue.
 */
export type Role = 'exempt' | 'child' | 'queued' | 'free';

const MOST_ANCESTORS = 10;

export function jobUses({ adapters }: Scope): Use[] {
  return adapters.map(({ kind }) => ({ kind, watch: true }));
}

export function queueNameOf(job: KubeObject): string | undefined {
  return job.metadata.labels?.[QueueLabel.queueName];
}

/** The one test of the webhooks and the reconciler, so that none suspends what the other ignores. */
export function roleOf(job: KubeObject, { adapters, exemptNamespaces }: Scope): Role {
  if (exemptNamespaces.includes(job.metadata.namespace ?? '')) return 'exempt';
  if (adapterFor(adapters, controllerOf(job))) return 'child';
  return queueNameOf(job) === undefined ? 'free' : 'queued';
}

export interface OwningJob {
  readonly adapter: JobAdapter;
  readonly job: KubeObject;
}

/** The very job that controls an object, never a successor of its name. */
export function owningJob(
  object: KubeObject,
  { adapters }: Scope,
  view: View | AdmissionView,
): OwningJob | undefined {
  const owner = controllerOf(object);
  const adapter = adapterFor(adapters, owner);
  if (!owner || !adapter) return undefined;
  if (view.notInstalled(adapter.kind)?.reason === 'CRDNotInstalled') return undefined;
  const job = view.get(adapter.kind, { namespace: object.metadata.namespace, name: owner.name });
  return job?.metadata.uid === owner.uid ? { adapter, job } : undefined;
}

/** The job at the top of a child's line of owners, unless one on the way is gone. */
export function rootOf(
  child: KubeObject,
  scope: Scope,
  view: View | AdmissionView,
): OwningJob | undefined {
  let parent = owningJob(child, scope, view);
  for (let depth = 1; parent && roleOf(parent.job, scope) === 'child'; depth++) {
    parent = depth < MOST_ANCESTORS ? owningJob(parent.job, scope, view) : undefined;
  }
  return parent;
}
