// Admission gates keep a Workload out of its queue until whoever named them removes them.
import { QueueAnnotation } from '@headway-k8s/api';
import { isLabelKey, type FieldError, type KubeObject } from '@headway-k8s/core';
import { annotationField } from '../json/paths.js';

export const GATES_FIELD = annotationField(QueueAnnotation.gatedBy);

/** The admission gates of a job or a Workload. */
export function gatesOf({ metadata }: KubeObject): string[] {
  const text = metadata.annotations?.[QueueAnnotation.gatedBy]?.trim();
  return text ? text.split(',').map((gate) => gate.trim()) : [];
}

export function gateErrors(object: KubeObject): FieldError[] {
  return gatesOf(object).flatMap((gate, index, gates) => {
    const isValid = gate.includes('/') && gate.length <= 63 && isLabelKey(gate);
    if (isValid && gates.indexOf(gate) === index) return [];
    const fault = isValid ? 'is listed twice' : 'is not a name such as example.com/budget';
    return [{ field: GATES_FIELD, message: `${JSON.stringify(gate)} ${fault}` }];
  });
}
