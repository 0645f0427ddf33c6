// Sets `spec.active` of a job's Workloads, directly or by asking the queue.
import { Workload } from '@headway-k8s/api';
import type { Kind, KubeObject } from '@headway-k8s/core';
import { hasCode } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import { ACTIVATION_REQUEST, activationRequestFor, asksToToggle } from '@headway-k8s/jobs';
import { isCurrent, isDeactivated } from '@headway-k8s/jobs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '../cluster/connection.js';
import { isExactly } from '../cluster/ref.js';

export interface QueuedJob {
  readonly kind: Kind;
  readonly job: KubeObject;
  readonly workloads: readonly Workload[];
}

const MAX_WAIT_MS = 20_000;
const POLL_MS = 250;

const needingChange = (workloads: readonly (Workload | undefined)[], active: boolean) =>
  workloads.filter(
    (one): one is Workload => !!one && isCurrent(one) && isDeactivated(one) === active,
  );

/** Each patch carries the UID, so that it cannot change a newer object of the same name. */
function annotate({ client }: Connection, { kind, job }: QueuedJob, request: string | null) {
  const metadata = { uid: job.metadata.uid, annotations: { [ACTIVATION_REQUEST]: request } };
  return client.patch(kind, job.metadata, { metadata });
}

/** Asks again if a Workload changes in some other way meanwhile, since that ends the request. */
async function askQueue(connection: Connection, queued: QueuedJob, active: boolean) {
  const deadline = connection.now() + MAX_WAIT_MS;
  let asked: string | undefined;
  for (let due = needingChange(queued.workloads, active); due.length > 0;) {
    const request = activationRequestFor(due, active);
    if (request !== asked) await annotate(connection, queued, (asked = request));
    if (connection.now() > deadline) {
      throw new UserError(
        "the queue operator has not answered. The request stays on the job until Headway's queue runs; Kueue would need a patch of the Workload.",
      );
    }
    await sleep(POLL_MS);
    const reads = due.map(({ metadata }) => connection.client.get(Workload, metadata));
    due = needingChange(await Promise.all(reads), active);
  }
}

/** Returns whether anything had to change. */
export async function setActive(
  connection: Connection,
  queued: QueuedJob,
  active: boolean,
): Promise<boolean> {
  const { job, workloads } = queued;
  const due = needingChange(workloads, active);
  // An unanswered request for the opposite would otherwise undo this later.
  const isOpposed = workloads.some((one) => !due.includes(one) && asksToToggle(job, one));
  if (isOpposed) await annotate(connection, queued, null);
  try {
    for (const { metadata } of due) {
      const patch = { metadata: { uid: metadata.uid }, spec: { active } };
      await connection.client.patch(Workload, metadata, patch);
    }
  } catch (error) {
    if (!hasCode(error, 403)) throw error;
    if (isExactly(job, Workload))
      throw new UserError(`you may not patch a Workload, so name its job: ${error.message}`);
    await askQueue(connection, queued, active);
  }
  return isOpposed || due.length > 0;
}
