// Suspends a job for a person to look at. A queue would resume one whose Workload is still active.
import { isControlledBy, patch } from '@headway-k8s/core';
import type { JobControls, KubeObject, View, Write } from '@headway-k8s/core';
import { QueueLabel } from './labels.js';
import { Workload } from './workload.js';

/** Kueue and Headway both put this on each Pod template of a job that they start. */
const STARTED_UNDER = 'kueue.x-k8s.io/workload';
/** The queue suspends the job itself, unless it is not running. */
const QUEUE_PATIENCE_MS = 10_000;

export const PARKING_USE = { kind: Workload, verbs: ['patch'] } as const;

function workloadNameIn(value: unknown): string | undefined {
  if (typeof value !== 'object' || value === null) return undefined;
  for (const [key, part] of Object.entries(value)) {
    const name = key === STARTED_UNDER && typeof part === 'string' ? part : workloadNameIn(part);
    if (name) return name;
  }
  return undefined;
}

/** `suspend` is the write that sets the job's own field. */
export function parking(
  job: KubeObject & { readonly spec?: unknown },
  view: View,
  suspend: () => Write,
): Pick<JobControls, 'queue' | 'suspend'> {
  const { namespace, labels } = job.metadata;
  return {
    queue: labels?.[QueueLabel.queueName],
    suspend({ at }) {
      const name = workloadNameIn(job.spec);
      const workload = name ? view.get(Workload, { namespace, name }) : undefined;
      if (!workload || !isControlledBy(workload, job)) return [suspend()];
      if (workload.spec?.active !== false)
        return [patch(Workload, workload, (draft) => void ((draft.spec ??= {}).active = false))];
      return view.reached(at + QUEUE_PATIENCE_MS) ? [suspend()] : [];
    },
  };
}
