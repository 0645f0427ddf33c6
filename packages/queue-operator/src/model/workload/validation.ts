import type { Workload } from '@headway-k8s/api';
import { errorIf, sameJson, type FieldError } from '@headway-k8s/core';
import { gateErrors, heldAdmission, isAdmitted, type PodSet } from '@headway-k8s/jobs';
import { unsupported, unsupportedMetadata } from '../metadata.js';
import { readShape, shapeKey, type Shape } from '../requests/shape.js';
import { topologyRequestErrors } from '../topology/request.js';

const podSetErrors = ({ count, minCount = 0 }: PodSet, index: number): FieldError[] =>
  errorIf(minCount > count, `spec.podSets[${index}].minCount`, 'must not exceed count');

/** The shape of a Workload, and the errors that would keep it out of any queue. */
export function parseWorkload(workload: Workload): { shape: Shape; errors: FieldError[] } {
  const { podSets = [], preemptionGates } = workload.spec ?? {};
  const errors = [
    ...unsupportedMetadata(workload.metadata),
    ...gateErrors(workload),
    ...podSets.flatMap(podSetErrors),
  ];
  if (podSets.length === 0) errors.push({ field: 'spec.podSets', message: 'is required' });
  if (podSets.filter(({ minCount }) => minCount !== undefined).length > 1) {
    errors.push({ field: 'spec.podSets', message: 'at most one may have a minCount' });
  }
  if (preemptionGates?.length)
    errors.push(unsupported('spec.preemptionGates', 'a preemption gate'));
  const shape = readShape(workload, errors);
  const requesting = shape.map(({ topology }, index) => ({
    topology,
    count: podSets[index]?.count ?? 0,
  }));
  errors.push(
    ...topologyRequestErrors(requesting, (index) => `spec.podSets[${index}].topologyRequest`),
  );
  return { shape, errors };
}

export function workloadErrors(workload: Workload): FieldError[] {
  const { errors } = parseWorkload(workload);
  const { priorityClassRef: ref, priority } = workload.spec ?? {};
  if (ref && priority === undefined) {
    errors.push({ field: 'spec.priority', message: 'is required with spec.priorityClassRef' });
  }
  if (ref && (ref.kind === 'PriorityClass') !== (ref.group === 'scheduling.k8s.io')) {
    errors.push({ field: 'spec.priorityClassRef.kind', message: `is not in ${ref.group}` });
  }
  return errors;
}

/**
 * While a Workload holds quota, the fields that it was reserved for are immutable. A count may
 * still fall.
 */
export function workloadUpdateErrors(workload: Workload, old: Workload): FieldError[] {
  if (!heldAdmission(old)) return [];
  const was = readShape({ spec: old.spec });
  const is = readShape({ spec: workload.spec });
  const lowered = was.map((set, i) => ({
    ...set,
    count: Math.min(set.count, is[i]?.count ?? 0),
    minCount: is[i]?.minCount && set.minCount,
  }));
  const classOf = ({ spec }: Workload) => {
    const ref = spec?.priorityClassRef;
    return ref?.kind === 'WorkloadPriorityClass' ? ref.kind : ref;
  };
  const kept = {
    'spec.podSets': shapeKey(lowered) === shapeKey(is),
    'spec.queueName': old.spec?.queueName === workload.spec?.queueName,
    'spec.priorityClassRef': sameJson(classOf(old), classOf(workload)),
    'spec.maximumExecutionTimeSeconds':
      !isAdmitted(old) ||
      old.spec?.maximumExecutionTimeSeconds === workload.spec?.maximumExecutionTimeSeconds,
  };
  return Object.entries(kept)
    .filter(([, isKept]) => !isKept)
    .map(([field]) => ({ field, message: 'cannot be changed while the Workload holds quota' }));
}
