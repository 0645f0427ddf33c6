import { QueueLabel, Workload, WorkloadPriorityClass } from '@headway-k8s/api';
import {
  errorIf,
  patch,
  PriorityClass,
  sameJson,
  type AdmissionView,
  type Draft,
  type FieldError,
  type KubeObject,
  type Manifest,
  type Use,
  type View,
  type Wait,
  type Write,
} from '@headway-k8s/core';
import { heldAdmission, type PodSet, type WorkloadSpec } from '@headway-k8s/jobs';
import { isWait } from '../model/queues/active-queue.js';
import type { GenericJob } from './scope.js';

/**
 * The class's value when it was last copied, to tell a changed class from a priority edited by
 * hand.
 */
const CLASS_VALUE_ANNOTATION = 'headway.dev/priority-class-value';

export const PRIORITY_USES: readonly Use[] = [
  { kind: WorkloadPriorityClass, watch: true },
  { kind: PriorityClass, watch: true },
];

export type WorkloadPriority = Pick<WorkloadSpec, 'priorityClassRef'> & {
  readonly priority: number;
};

function fromClass(
  found: WorkloadPriorityClass | PriorityClass,
  isForPods: boolean,
): WorkloadPriority {
  const { name } = found.metadata;
  return {
    priority: found.value,
    priorityClassRef: isForPods
      ? { group: 'scheduling.k8s.io', kind: 'PriorityClass', name }
      : { group: 'kueue.x-k8s.io', kind: 'WorkloadPriorityClass', name },
  };
}

function missing(kind: string, name: string): Wait {
  const message = `${kind} ${name} does not exist.`;
  return { reason: 'PriorityClassNotFound', message, blockers: [{ kind, name }] };
}

export function classLabelOf({ metadata }: KubeObject): string | undefined {
  const name = metadata.labels?.[QueueLabel.priorityClass];
  return name === '' ? undefined : name;
}

function workloadClassOf({ spec }: Workload): string | undefined {
  const ref = spec?.priorityClassRef;
  return ref?.kind === 'WorkloadPriorityClass' ? ref.name : undefined;
}

/**
 * The priority from the job's label, else its own or its Pods' class, else the cluster's default
 * class.
 */
export function choosePriority(
  { jobKind, job }: GenericJob,
  podSets: readonly PodSet[],
  view: View,
): WorkloadPriority | Wait {
  const label = classLabelOf(job);
  if (label) {
    const found = view.get(WorkloadPriorityClass, { name: label });
    return found ? fromClass(found, false) : missing(WorkloadPriorityClass.kind, label);
  }
  const name = [
    jobKind.priorityClass?.(job),
    ...podSets.map(({ template }) => template.spec?.priorityClassName),
  ].find(Boolean);
  if (name) {
    const found = view.get(PriorityClass, { name });
    return found ? fromClass(found, true) : missing(PriorityClass.kind, name);
  }
  const [lowest] = view
    .list(PriorityClass)
    .filter(({ globalDefault }) => globalDefault)
    .sort((a, b) => a.value - b.value);
  return lowest ? fromClass(lowest, true) : { priority: 0 };
}

export function setPriority(workload: Draft<Manifest<Workload>>, wanted: WorkloadPriority): void {
  const { priority, priorityClassRef } = wanted;
  workload.spec = { ...workload.spec, priority, priorityClassRef };
  if (priorityClassRef?.kind !== 'WorkloadPriorityClass') return;
  (workload.metadata.annotations ??= {})[CLASS_VALUE_ANNOTATION] = String(priority);
}

/**
 * Applies a change of the job's label. While quota is held, only from one WorkloadPriorityClass to
 * another.
 */
export function syncPriorityClass(
  owner: GenericJob,
  workload: Workload,
  view: View,
): Write[] | Wait {
  const wanted = classLabelOf(owner.job);
  const current = workloadClassOf(workload);
  if (wanted === current || (heldAdmission(workload) && !(wanted && current))) return [];
  const priority = choosePriority(owner, workload.spec?.podSets ?? [], view);
  if (isWait(priority)) return priority;
  return [patch(Workload, workload, (draft) => setPriority(draft, priority))];
}

/** The class that a Workload names. Undefined if it names none, or that class is gone. */
function classOf({ spec }: Workload, view: View | AdmissionView) {
  const { kind, name = '' } = spec?.priorityClassRef ?? {};
  if (kind === PriorityClass.kind) return view.get(PriorityClass, { name });
  return kind && view.get(WorkloadPriorityClass, { name });
}

/**
 * The highest priority that a Workload may have: that of its class, or 0 if the queue made it and
 * gave it none. Whoever may edit it could otherwise preempt every other job.
 */
function ceilingOf(workload: Workload, isMadeByQueue: boolean, view: View | AdmissionView) {
  if (workload.spec?.priorityClassRef) return classOf(workload, view)?.value;
  return isMadeByQueue ? 0 : undefined;
}

/** Refuses a priority that is raised past its class. */
export function priorityErrors(
  workload: Workload,
  old: Workload | undefined,
  view: AdmissionView,
): FieldError[] {
  const { priority = 0, priorityClassRef: ref } = workload.spec ?? {};
  const isOfJob = old?.metadata.labels?.[QueueLabel.jobUid] !== undefined;
  const ceiling = ceilingOf(workload, isOfJob, view) ?? (ref && old?.spec?.priority);
  const isLowered =
    old && sameJson(ref, old.spec?.priorityClassRef) && priority <= (old.spec?.priority ?? 0);
  const limit = ref ? `the value of ${ref.kind} ${ref.name}` : 'as it has no class';
  return errorIf(
    !isLowered && priority > (ceiling ?? Infinity),
    'spec.priority',
    `must not exceed ${ceiling ?? 0}, ${limit}; name another class in the job's label ${QueueLabel.priorityClass}`,
  );
}

/**
 * Applies a change of the class's value. A priority that was set by hand stays, unless it is past
 * its class.
 */
export function syncPriorityValue(workload: Workload, isMadeByQueue: boolean, view: View): Write[] {
  const { priority = 0, priorityClassRef } = workload.spec ?? {};
  const ceiling = ceilingOf(workload, isMadeByQueue, view);
  if (ceiling === undefined) return [];
  const copied = workload.metadata.annotations?.[CLASS_VALUE_ANNOTATION] ?? priority;
  const hasClassChanged = workloadClassOf(workload) !== undefined && ceiling !== Number(copied);
  if (!hasClassChanged && priority <= ceiling) return [];
  const wanted = { priority: ceiling, priorityClassRef };
  return [patch(Workload, workload, (draft) => setPriority(draft, wanted))];
}
