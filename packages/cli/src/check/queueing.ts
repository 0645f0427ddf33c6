// Whether a job could ever be admitted is whether the queue operator would admit it with nothing
// else running or in line. So its own controllers are asked, in just that world.
import { LocalQueue, QueueLabel, Workload } from '@headway-k8s/api';
import { Pod, PriorityClass, type Controller, type KubeObject, type Wait } from '@headway-k8s/core';
import { elaborate, decideOffline, ReadCache, usesOf } from '@headway-k8s/core/internal';
import type { OfflineDecision } from '@headway-k8s/core/internal';
import { isExactly } from '@headway-k8s/inspect';
import { GATED_KINDS } from '@headway-k8s/jobs';
import type { Remark } from './report.js';

/** Kinds that read as empty, so that the job is judged with no other Workload running or pending. */
const HIDDEN_KINDS = [Workload, Pod, LocalQueue, PriorityClass].map(({ kind }) => kind);

/** Waits that someone has set on purpose. The job is judged as if they were lifted. */
const ON_PURPOSE = ['AdmissionGated', 'Deactivated'];

export function whenIdle(world: ReadCache): ReadCache {
  return new ReadCache(
    async (read) =>
      'query' in read && HIDDEN_KINDS.includes(read.kind.kind) ? { found: [] } : world.fetch(read),
    world.notInstalled,
  );
}

const label = (key: string) => `metadata.labels[${key}]`;

function fieldFor({ kind, metadata: { labels = {} } }: KubeObject, reason?: string): string {
  if (kind === Workload.kind) return 'spec.queueName';
  const key = reason === 'PriorityClassNotFound' ? QueueLabel.priorityClass : QueueLabel.queueName;
  return key in labels ? label(key) : '';
}

/** The Workload that a job's first decision makes or adopts. */
function workloadIn({ writes }: OfflineDecision, job: KubeObject): Workload | undefined {
  const write = writes.find(({ kind }) => kind.kind === Workload.kind);
  if (!write) return undefined;
  const { metadata, ...rest } = write.verb === 'create' ? write.manifest : write.target;
  const { uid, creationTimestamp, resourceVersion } = job.metadata;
  const name = metadata.name ?? '';
  return {
    ...job,
    ...rest,
    metadata: { ...metadata, name, uid, creationTimestamp, resourceVersion },
  };
}

/** The Workload without its owner, so that its decision does not look for a job that is not stored. */
function standingAlone(
  { metadata, spec }: Workload,
  { isLifted }: { isLifted: boolean },
): Workload {
  const { name, namespace, uid, resourceVersion, creationTimestamp, annotations } = metadata;
  return {
    apiVersion: `${Workload.group}/${Workload.version}`,
    kind: Workload.kind,
    metadata: {
      name,
      namespace,
      uid,
      resourceVersion,
      creationTimestamp,
      annotations: isLifted ? undefined : annotations,
    },
    spec: isLifted ? { ...spec, active: true } : spec,
  };
}

export async function queueingRemarks(
  controllers: readonly Controller[],
  job: KubeObject,
  idleWorld: ReadCache,
  now: number,
): Promise<Remark[]> {
  const stage = { snapshot: idleWorld, uses: usesOf({ controllers }), now };
  const say = (level: Remark['level'], message: string, reason?: string): Remark => ({
    level,
    field: fieldFor(job, reason),
    message,
    ...(reason && { reason }),
  });
  const unknown = (unseen: readonly string[]) =>
    say('unknown', `cannot tell whether it could be admitted, without ${unseen.join('; ')}`);
  const blocked = ({ reason, message }: Wait) =>
    reason === 'OperatorError' ? say('unknown', message) : say('blocked', message, reason);

  const judge = async (workload: Workload, isLifted = false): Promise<Remark[]> => {
    const controller = controllers.find(({ kind }) => kind.kind === Workload.kind);
    if (!controller) return [];
    const alone = standingAlone(workload, { isLifted });
    const { outcome, unseen } = await decideOffline(stage, controller, alone);
    if (outcome?.state !== 'waiting') return [unknown(unseen)];
    if (ON_PURPOSE.includes(outcome.reason) && !isLifted) {
      return [say('warning', outcome.message, outcome.reason), ...(await judge(workload, true))];
    }
    if (outcome.reason !== 'WaitingForQuota') return [blocked(outcome)];
    const closer = await elaborate(stage, controller, alone);
    if (closer.wait) return [blocked(closer.wait)];
    if (!closer.isWhole) return [unknown(closer.unseen)];
    const [queue] = outcome.blockers ?? [];
    return [say('ok', `ClusterQueue ${queue?.name ?? ''} could admit it.`)];
  };
  if (isExactly(job, Workload)) return judge(job);

  // The queue's own kinds have controllers too, but are no jobs.
  const controller = controllers.find(({ kind }) => isExactly(job, kind));
  if (!controller || controller.kind.group === Workload.group) return [];
  const decided = await decideOffline(stage, controller, job);
  const { outcome } = decided;
  const workload = workloadIn(decided, job);
  if (workload) return judge(workload);
  if (!outcome) return [unknown(decided.unseen)];
  if (outcome.state === 'waiting') return [blocked(outcome)];
  // A member of a group gets its Workload only once all the others exist.
  const isLabelled = fieldFor(job) !== '' && !GATED_KINDS.some((kind) => isExactly(job, kind));
  return isLabelled ? [say('warning', 'does nothing here: the job would run without quota')] : [];
}
