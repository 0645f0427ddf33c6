import { Workload } from '@headway-k8s/api';
import {
  isDeleting,
  remove,
  type FieldError,
  type KubeObject,
  type Write,
} from '@headway-k8s/core';
import { unprotect } from '../queues/finalizer.js';
import type { JobAdapter } from './adapter.js';
import type { Role } from './role.js';
import { restored } from './templates.js';
import { jobErrors } from './validation.js';
import { asksFor, belongsTo, wantedBy, type Wanted } from './workloads.js';

/** An unfinished job, beside its Workloads. */
export interface Situation {
  readonly adapter: JobAdapter;
  readonly job: KubeObject;
  /** The job without what admission added to it. */
  readonly original: KubeObject;
  /** Undefined if it has left the queue. */
  readonly wanted: Wanted | undefined;
  readonly errors: readonly FieldError[];
  readonly workloads: readonly Workload[];
  /** The one that stands for the job as it is now. */
  readonly current: Workload | undefined;
}

export function situationOf(
  adapter: JobAdapter,
  job: KubeObject,
  role: Role,
  workloads: readonly Workload[],
): Situation {
  const original = restored(adapter, job, workloads);
  const wanted = role === 'queued' ? wantedBy(adapter, original) : undefined;
  const errors = wanted ? jobErrors(adapter, original) : [];
  const current = wanted && workloads.find((w) => belongsTo(w, job) && asksFor(w, wanted));
  return { adapter, job, original, wanted, errors, workloads, current };
}

/** The next step in getting rid of a Workload. Plan it only if no Pod runs on its quota. */
export function discard(workload: Workload): Write[] {
  return isDeleting(workload) ? unprotect(Workload, workload) : [remove(Workload, workload)];
}
