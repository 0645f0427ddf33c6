// `headway suspend` and `headway resume`.
import { Workload } from '@headway-k8s/api';
import { controllerOf, isDeleting, Pod, type Kind, type KubeObject } from '@headway-k8s/core';
import { hasCode, messageOf } from '@headway-k8s/core/internal';
import { UserError } from '@headway-k8s/core/runtime';
import {
  commandOn,
  isAnySuspended,
  isExactly,
  readTarget,
  refOf,
  resultOfAny,
  withConnection,
  type ClusterOptions,
  type Connection,
  type Ref,
  type Target,
} from '@headway-k8s/inspect';
import { awaitsQuota, Deployment, isDeactivated, finishOf, jobKindOf } from '@headway-k8s/jobs';
import { ExitCode } from '../terminal/exit-codes.js';
import type { OutputOptions } from '../kubectl/options.js';
import { serialise } from '../terminal/output.js';
import type { Terminal } from '../terminal/terminal.js';
import { printable } from '../terminal/text.js';
import { isMeantForQueue, ownWorkloads } from './own-workloads.js';
import { suspensionPatch, whyUnsuspendable } from './suspend-field.js';

export type SuspendOptions = ClusterOptions & OutputOptions;

type Verb = 'suspend' | 'resume';

/** An entry of `-o json`, which docs/inspecting.md promises. */
interface Result {
  readonly object: Ref;
  readonly changed: boolean;
  /** Set if it was done through the job's Workload. */
  readonly workload?: string;
}

/** The patch carries the UID, so that it cannot change a newer object of the same name. */
const patchSpec = ({ client }: Connection, kind: Kind, { metadata }: KubeObject, spec: object) =>
  client.patch(kind, metadata, { metadata: { uid: metadata.uid }, spec });

function whyNot(connection: Connection, verb: Verb, object: KubeObject): string | undefined {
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

async function throughWorkloads(
  connection: Connection,
  verb: Verb,
  workloads: readonly Workload[],
) {
  const active = verb === 'resume';
  const due = workloads.filter((workload) => isDeactivated(workload) === active);
  for (const workload of due) {
    await patchSpec(connection, Workload, workload, { active }).catch((error: unknown) => {
      if (!hasCode(error, 403)) throw error;
      throw new UserError(`for a queued job, that takes a patch of its Workload: ${error.message}`);
    });
  }
  return { changed: due.length > 0, workload: workloads[0]?.metadata.name };
}

async function throughField(connection: Connection, verb: Verb, kind: Kind, job: KubeObject) {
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

async function change(connection: Connection, verb: Verb, target: Target): Promise<Result> {
  const { kind, object } = await readTarget(connection, target);
  const refusal = whyNot(connection, verb, object);
  if (refusal) throw new UserError(refusal);
  const workloads = await ownWorkloads(connection, object);
  const outcome =
    workloads.length > 0
      ? await throughWorkloads(connection, verb, workloads)
      : await throughField(connection, verb, kind, object);
  return { object: refOf(object), ...outcome };
}

function sentenceFor(verb: Verb, { object: { kind, name }, changed, workload }: Result): string {
  const title = `${kind.toLowerCase()}/${name}`;
  if (!changed) return `${title} is ${verb === 'suspend' ? 'already' : 'not'} suspended`;
  if (verb === 'resume') return `${title} resumed${workload ? ': it is back in its queue' : ''}`;
  return `${title} suspended${workload ? `: Workload ${workload} is deactivated` : ''}`;
}

/** Gives the exit code. As with kubectl, one that fails does not stop the rest. */
export function setSuspension(
  verb: Verb,
  targets: readonly Target[],
  options: SuspendOptions,
  { out, err }: Terminal,
): Promise<number> {
  return withConnection(options, async (connection) => {
    const results: Result[] = [];
    for (const target of targets) {
      try {
        const result = await change(connection, verb, target);
        results.push(result);
        if (!options.output) out.write(`${printable(sentenceFor(verb, result))}\n`);
      } catch (error) {
        const text = `cannot ${verb} ${target.kind}/${target.name}: ${messageOf(error)}`;
        err.write(`headway: ${printable(text)}\n`);
      }
    }
    if (options.output) out.write(serialise({ format: 1, results }, options.output));
    return results.length === targets.length ? ExitCode.ok : ExitCode.error;
  });
}
