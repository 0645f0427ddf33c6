// Stops and starts a job, through its Workload if a queue has it.
import { Workload } from '@headway-k8s/api';
import { controllerOf, isDeleting, Pod, type Kind, type KubeObject } from '@headway-k8s/core';
import { UserError } from '@headway-k8s/core/runtime';
import { awaitsQuota, Deployment, finishOf, jobKindOf } from '@headway-k8s/jobs';
import { commandOn, type Connection } from '../cluster/connection.js';
import { isExactly, refOf, type Ref } from '../cluster/ref.js';
import { readTarget, type Target } from '../cluster/target.js';
import { isAnySuspended, resultOfAny } from '../objects/job-state.js';
import { setActive } from './activation.js';
import { isMeantForQueue, ownWorkloads } from './own-workloads.js';
import { suspensionPatch, whyUnsuspendable } from './suspend-field.js';

export type SuspensionVerb = 'suspend' | 'resume';

/** An entry of `-o json`, which docs/inspecting.md promises. */
export interface SuspensionResult {
  readonly object: Ref;
  readonly changed: boolean;
  /** Set if it was done through the job's Workload. */
  readonly workload?: string;
}

/** The patch carries the UID, so that it cannot change a newer object of the same name. */
const patchSpec = ({ client }: Connection, kind: Kind, { metadata }: KubeObject, spec: object) =>
  client.patch(kind, metadata, { metadata: { uid: metadata.uid }, spec });

function whyNot(
  connection: Connection,
  verb: SuspensionVerb,
  object: KubeObject,
): string | undefined {
  if (isDeleting(object)) return 'it is being deleted';
  if (isExactly(object, Workload)) return finishOf(object) ? 'it has finished' : undefined;
  const owner = controllerOf(object);
  if (owner && jobKindOf(owner)) {
    const ref = { ...owner, namespace: object.metadata.namespace };
    return `it belongs to ${owner.kind} ${owner.name}, which decides that. Try: ${commandOn(connection, 'headway', verb, ref)}`;
  }
  if (isExactly(object, Deployment))
    return 'each of its Pods is queued by itself; scale it instead';
  if (verb === 'suspend' && isExactly(object, Pod) && !awaitsQuota(object as Pod))
    return 'a Pod that has started cannot be held again, only deleted';
  const verdict = resultOfAny(object);
  if (!verdict) return undefined;
  return `it has already ${verdict.succeeded ? 'succeeded' : 'failed'}`;
}

async function throughField(
  connection: Connection,
  verb: SuspensionVerb,
  kind: Kind,
  job: KubeObject,
) {
  const suspend = verb === 'suspend';
  const spec = suspensionPatch(job, suspend);
  if (!spec) throw new UserError('it has no Workload, and no spec.suspend that is true or false');
  if (isAnySuspended(job) && isMeantForQueue(connection, job)) {
    const why = commandOn(connection, 'headway', 'why', refOf(job));
    throw new UserError(`only its queue may start it, and it has no Workload yet. See: ${why}`);
  }
  if (isAnySuspended(job) === suspend) return { changed: false };
  const obstacle = suspend && whyUnsuspendable(job);
  if (obstacle) throw new UserError(obstacle);
  await patchSpec(connection, kind, job, spec);
  return { changed: true };
}

/** Suspends or resumes one job. Throws a `UserError` that says why, if it cannot. */
export async function setSuspension(
  connection: Connection,
  verb: SuspensionVerb,
  target: Target,
): Promise<SuspensionResult> {
  const { kind, object } = await readTarget(connection, target);
  const refusal = whyNot(connection, verb, object);
  if (refusal) throw new UserError(refusal);
  const workloads = await ownWorkloads(connection, object);
  const outcome =
    workloads.length > 0
      ? {
          changed: await setActive(connection, { kind, job: object, workloads }, verb === 'resume'),
          workload: workloads[0]?.metadata.name,
        }
      : await throughField(connection, verb, kind, object);
  return { object: refOf(object), ...outcome };
}
