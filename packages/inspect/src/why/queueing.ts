// What the queue operator and a job's Workload say about the job.
import { ClusterQueue, LocalQueue, QueueLabel, Workload } from '@headway-k8s/api';
import { isGpu, Pod, readableQuantity, trueCondition } from '@headway-k8s/core';
import type { KubeObject, WaitReason } from '@headway-k8s/core';
import { elaborate } from '@headway-k8s/core/internal';
import { groupNameOf, heldAdmission, WAIT_REASONS, waitForQuota } from '@headway-k8s/jobs';
import { isAnySuspended } from '../objects/job-state.js';
import { sizeOf } from '../jobs/details.js';
import { amountOf, sumQuota } from '../queues/amounts.js';
import { placesInLine } from '../queues/line.js';
import { clusterQueueOf } from '../queues/visibility.js';
import { isExactly, refOf, timeOf } from '../cluster/ref.js';
import { askOperator, findingOf, NO_FINDINGS, publishedOn, offlineContextOf } from './decisions.js';
import type { ControllerFindings } from './decisions.js';
import type { Diagnosis } from './diagnosis.js';
import { leaderOf, type Leader } from './leaders.js';
import { misspellingFacts } from './misspellings.js';
import { type Finding, type Step } from './report.js';

export interface Queueing extends ControllerFindings {
  /** The job's Workload, unless that has finished. */
  readonly workload?: Workload;
  /** What it holds, if it holds quota. */
  readonly facts: readonly string[];
}

const IN_LINE = ['WaitingForQuota', 'Preempted', 'WaitingToGrow'];
const WAKES: Partial<Record<string, string>> = {
  PreemptionCycle: 'the end of that pause, or quota being freed or added',
  PreemptorCannotStart: 'that object being created or corrected, or quota being freed or added',
};
const NOT_QUEUED: Queueing = { ...NO_FINDINGS, facts: [] };

/** What either operator has stored, for a reader who may not see ClusterQueues. */
function storedWait(workload: Workload): Finding | undefined {
  const wait = waitForQuota(workload);
  return wait && { reason: wait.reason, message: wait.message, object: refOf(workload) };
}

/** The quota of the resources that a Workload asks for. That of its GPUs alone, if it has any. */
function describeQuota({ metadata, spec, status }: ClusterQueue, workload: Workload): string[] {
  const { requests, gpus } = sizeOf(workload, [workload]);
  const used = sumQuota(spec?.resourceGroups, status?.flavorsReservation)
    .filter(({ resource }) => resource in requests && (gpus === 0 || isGpu(resource)))
    .map(
      ({ flavor, resource, used, quota }) =>
        `${readableQuantity(resource, used)} of its ${readableQuantity(resource, quota)} ${resource} of flavor ${flavor}`,
    );
  return used.length > 0 ? [`ClusterQueue ${metadata.name} uses ${used.join(', ')}.`] : [];
}

/** The numbers that a user of one namespace may see. */
async function localFacts(diagnosis: Diagnosis, workload: Workload): Promise<string[]> {
  const { metadata, spec } = workload;
  const name = spec?.queueName;
  const queue = name && (await diagnosis.get(LocalQueue, { name, namespace: metadata.namespace }));
  if (!queue || !queue.status) return [];
  const { pendingWorkloads = 0, reservingWorkloads = 0, flavorsReservation = [] } = queue.status;
  const held = flavorsReservation.flatMap((flavor) =>
    flavor.resources.map(
      ({ name, total }) =>
        `${readableQuantity(name, amountOf(total))} ${name} of flavor ${flavor.name}`,
    ),
  );
  const [places, clusterQueue] = await Promise.all([
    placesInLine(diagnosis.connection, [workload]),
    clusterQueueOf(diagnosis.connection, queue),
  ]);
  const place = places.get(workload);
  const holding = reservingWorkloads > 0 ? `, which hold ${held.join(', ')}` : '';
  return [
    ...(place
      ? [`It is number ${place} in the line of ClusterQueue ${queue.spec?.clusterQueue ?? ''}.`]
      : []),
    ...(clusterQueue ? describeQuota(clusterQueue, workload) : []),
    `LocalQueue ${name} has ${pendingWorkloads} waiting and ${reservingWorkloads} with quota${holding}.`,
  ];
}

async function numbersOf(diagnosis: Diagnosis, { controllers }: Leader, workload: Workload) {
  const controller = controllers.find(({ kind }) => isExactly(workload, kind));
  if (!controller) return { facts: [] };
  const told = await elaborate(offlineContextOf(diagnosis, controllers), controller, workload);
  diagnosis.note(told.unseen);
  return told.isWhole ? told : { facts: await localFacts(diagnosis, workload) };
}

/** A write that the scheduler is refused shows on a ClusterQueue, not on the job. */
async function schedulerFacts(diagnosis: Diagnosis, { blockers = [] }: Finding): Promise<string[]> {
  const name = blockers.find(({ kind }) => kind === ClusterQueue.kind);
  const queue = name && (await diagnosis.get(ClusterQueue, name));
  return (queue ? publishedOn(queue) : []).map(
    ({ object, message }) => `ClusterQueue ${object.name} itself waits: ${message}`,
  );
}

function nextInQueue(
  diagnosis: Diagnosis,
  object: KubeObject,
  reason: WaitReason,
): Step | undefined {
  const ref = refOf(object);
  if (reason === 'Deactivated')
    return { advice: 'Queue it again', command: diagnosis.command('headway', 'resume', ref) };
  if (reason !== 'WaitingForQuota' && reason !== 'Preempted') return undefined;
  const queues = diagnosis.connection.command(
    'headway',
    'queues',
    '-n',
    ref.namespace ?? 'default',
  );
  return {
    advice: `${WAIT_REASONS[reason]?.advice ?? ''} To see which queues have room`,
    command: queues,
  };
}

async function workloadsOf(diagnosis: Diagnosis, object: KubeObject) {
  if (isExactly(object, Workload)) return [object as Workload];
  const { namespace, uid } = object.metadata;
  const name = isExactly(object, Pod) && groupNameOf(object);
  if (name) return diagnosis.noted(await diagnosis.snapshot.get(Workload, { namespace, name }));
  const labels = { [QueueLabel.jobUid]: uid };
  return diagnosis.noted(await diagnosis.snapshot.list(Workload, { namespace, labels }));
}

export async function queueingOf(diagnosis: Diagnosis, object: KubeObject): Promise<Queueing> {
  const queueName = object.metadata.labels?.[QueueLabel.queueName];
  const isWorkload = isExactly(object, Workload);
  // Its queue may be one that takes every job, label or no label.
  const mayWait = isAnySuspended(object) && !diagnosis.discovery.notInstalled(Workload);
  if (queueName === undefined && !mayWait && !isWorkload) return NOT_QUEUED;

  const workloads = await workloadsOf(diagnosis, object);
  if (queueName === undefined && !workloads?.length) return NOT_QUEUED;
  const unfinished = workloads?.filter(
    ({ status }) => !trueCondition(status?.conditions, 'Finished'),
  );
  // Of an elastic job's slices, or a LeaderWorkerSet's groups, it is the one without quota that waits.
  const workload = unfinished?.find((one) => !heldAdmission(one)) ?? unfinished?.[0];
  const leader = await leaderOf(diagnosis, 'queue', object);
  const [ofJob = NO_FINDINGS, ofWorkload = NO_FINDINGS, numbers] = await Promise.all([
    isWorkload ? undefined : askOperator(diagnosis, leader, object),
    workload && askOperator(diagnosis, leader, workload),
    workload && numbersOf(diagnosis, leader, workload),
  ]);
  const common = {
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
  if (!found) return { ...common, findings: [], facts };

  const isInLine = IN_LINE.includes(found.reason);
  const truer =
    isInLine && found.reason !== 'WaitingToGrow' && numbers && 'wait' in numbers
      ? numbers.wait
      : undefined;
  const wait = truer ? { ...found, ...findingOf(object, truer, [ClusterQueue]) } : found;
  const { conditions } = workload?.status ?? {};
  const reserved = trueCondition(conditions, 'QuotaReserved');
  const lastMove = trueCondition(conditions, 'Evicted') ?? reserved;
  const first: Finding = {
    ...wait,
    since:
      found.since ?? timeOf(lastMove?.lastTransitionTime ?? workload?.metadata.creationTimestamp),
    facts: [
      ...(await misspellingFacts(diagnosis, object, wait)),
      ...facts,
      ...(await schedulerFacts(diagnosis, wait)),
      ...(found.facts ?? []),
    ],
    wakes: isInLine && !truer ? 'quota being freed or added' : (WAKES[wait.reason] ?? found.wakes),
    next: nextInQueue(diagnosis, object, wait.reason) ?? wait.next,
  };
  return { ...common, findings: [first, ...others], facts: reserved ? facts : [] };
}
