// A job's life in its queue.
import { ClusterQueue, LocalQueue, QueueLabel, Workload } from '@headway-k8s/api';
import { trueCondition, type KubeObject, type WaitReason } from '@headway-k8s/core';
import { elaborate } from '@headway-k8s/core/internal';
import { WAIT_REASONS, waitForQuota } from '@headway-k8s/jobs';
import { isAnySuspended } from '../objects/job-state.js';
import { isExactly, refOf, timeOf } from '../cluster/ref.js';
import { consult, findingOf, NO_OPINION, publishedOn, stageFor } from './decisions.js';
import type { Opinion } from './decisions.js';
import type { Inquiry } from './inquiry.js';
import { leaderOf, type Leader } from './leaders.js';
import { type Finding } from './report.js';

export interface Queueing extends Opinion {
  /** Its own, which has not finished. */
  readonly workload?: Workload;
  /** What it holds, if it holds quota. */
  readonly facts: readonly string[];
}

const IN_LINE = ['WaitingForQuota', 'Preempted'];
const NOT_QUEUED: Queueing = { ...NO_OPINION, facts: [] };

/** What either operator has stored, for a reader who may not see ClusterQueues. */
function storedWait(workload: Workload): Finding | undefined {
  const wait = waitForQuota(workload);
  return wait && { reason: wait.reason, message: wait.message, object: refOf(workload) };
}

/** The numbers that a user of one namespace may see. */
async function localFacts(inquiry: Inquiry, { metadata, spec }: Workload): Promise<string[]> {
  const name = spec?.queueName;
  const queue = name && (await inquiry.get(LocalQueue, { name, namespace: metadata.namespace }));
  if (!queue || !queue.status) return [];
  const { pendingWorkloads = 0, reservingWorkloads = 0, flavorsReservation = [] } = queue.status;
  const held = flavorsReservation.flatMap((flavor) =>
    flavor.resources.map(({ name, total = 0 }) => `${total} ${name} of flavor ${flavor.name}`),
  );
  const holding = reservingWorkloads > 0 ? `, which hold ${held.join(', ')}` : '';
  return [
    `LocalQueue ${name} has ${pendingWorkloads} waiting and ${reservingWorkloads} with quota${holding}.`,
  ];
}

async function numbersOf(inquiry: Inquiry, { controllers }: Leader, workload: Workload) {
  const controller = controllers.find(({ kind }) => isExactly(workload, kind));
  if (!controller) return { facts: [] };
  const told = await elaborate(stageFor(inquiry, controllers), controller, workload);
  inquiry.note(told.unseen);
  return told.isWhole ? told : { facts: await localFacts(inquiry, workload) };
}

/** A write that the scheduler is refused shows on a ClusterQueue, not on the job. */
async function schedulerFacts(inquiry: Inquiry, { blockers = [] }: Finding): Promise<string[]> {
  const name = blockers.find(({ kind }) => kind === ClusterQueue.kind);
  const queue = name && (await inquiry.get(ClusterQueue, name));
  return (queue ? publishedOn(queue) : []).map(
    ({ object, message }) => `ClusterQueue ${object.name} itself waits: ${message}`,
  );
}

function nextInQueue(inquiry: Inquiry, object: KubeObject, reason: WaitReason): string | undefined {
  const ref = refOf(object);
  if (reason === 'Deactivated')
    return `Queue it again: ${inquiry.command('headway', 'resume', ref)}`;
  if (reason !== 'WaitingForQuota' && reason !== 'Preempted') return undefined;
  const queues = inquiry.connection.command('headway', 'queues', '-n', ref.namespace ?? 'default');
  return `${WAIT_REASONS[reason]?.advice ?? ''} To see which queues have room: ${queues}`;
}

async function workloadsOf(inquiry: Inquiry, object: KubeObject) {
  if (isExactly(object, Workload)) return [object as Workload];
  const { namespace, uid } = object.metadata;
  const labels = { [QueueLabel.jobUid]: uid };
  return inquiry.noted(await inquiry.snapshot.list(Workload, { namespace, labels }));
}

export async function queueingOf(inquiry: Inquiry, object: KubeObject): Promise<Queueing> {
  const queueName = object.metadata.labels?.[QueueLabel.queueName];
  const isWorkload = isExactly(object, Workload);
  // Its queue may be one that takes every job, label or no label.
  const mayWait = isAnySuspended(object) && !inquiry.discovery.notInstalled(Workload);
  if (queueName === undefined && !mayWait && !isWorkload) return NOT_QUEUED;

  const workloads = await workloadsOf(inquiry, object);
  if (queueName === undefined && !workloads?.length) return NOT_QUEUED;
  const workload = workloads?.find(({ status }) => !trueCondition(status?.conditions, 'Finished'));
  const leader = await leaderOf(inquiry, 'queue', object);
  const [ofJob = NO_OPINION, ofWorkload = NO_OPINION, numbers] = await Promise.all([
    isWorkload ? undefined : consult(inquiry, leader, object),
    workload && consult(inquiry, leader, workload),
    workload && numbersOf(inquiry, leader, workload),
  ]);
  const opinion = {
    workload,
    absence: ofJob.absence ?? ofWorkload.absence,
    pending: ofJob.pending,
    timers: [...ofJob.timers, ...ofWorkload.timers],
  };

  const unread: Finding | undefined =
    !workloads && isAnySuspended(object)
      ? {
          reason: 'Queued',
          message: `It is suspended until LocalQueue ${queueName ?? ''} admits it. Its Workload says why, and cannot be read.`,
          object: refOf(object),
        }
      : undefined;
  const [found = unread ?? (workload && storedWait(workload)), ...others] =
    ofJob.findings.length > 0 ? ofJob.findings : ofWorkload.findings;
  const facts = numbers?.facts ?? [];
  if (!found) return { ...opinion, findings: [], facts };

  const isInLine = IN_LINE.includes(found.reason);
  const truer = isInLine && numbers && 'wait' in numbers ? numbers.wait : undefined;
  const wait = truer ? { ...found, ...findingOf(object, truer, [ClusterQueue]) } : found;
  const { conditions } = workload?.status ?? {};
  const reserved = trueCondition(conditions, 'QuotaReserved');
  const lastMove = trueCondition(conditions, 'Evicted') ?? reserved;
  const first: Finding = {
    ...wait,
    since:
      found.since ?? timeOf(lastMove?.lastTransitionTime ?? workload?.metadata.creationTimestamp),
    facts: [...facts, ...(await schedulerFacts(inquiry, wait)), ...(found.facts ?? [])],
    wakes: isInLine && !truer ? 'quota being freed or added' : found.wakes,
    next: nextInQueue(inquiry, object, wait.reason) ?? wait.next,
  };
  return { ...opinion, findings: [first, ...others], facts: reserved ? facts : [] };
}
