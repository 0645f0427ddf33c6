// This folder works out what a Workload's Pods ask for, like the requests of Kueue's
// `workload.Info`.
import type { Workload } from '@headway-k8s/api';
import type { FieldError } from '@headway-k8s/core';
import { podsNeeded } from '@headway-k8s/jobs';
import { readPodShape, type PodShape } from './pod-shape.js';
import { readTopologyRequest, type TopologyRequest } from '../topology/request.js';

export interface PodSetShape {
  readonly name: string;
  readonly count: number;
  /** Set if the pod set allows partial admission. */
  readonly minCount: number | undefined;
  readonly pod: PodShape;
  readonly topology?: TopologyRequest;
}

/**
 * The parts of a Workload that affect admission. In one LocalQueue, Workloads of one shape all fit
 * or all do not.
 */
export type Shape = readonly PodSetShape[];

export function readShape(
  workload: Pick<Workload, 'spec' | 'status'>,
  errors: FieldError[] = [],
): Shape {
  return (workload.spec?.podSets ?? []).map((podSet, index) => ({
    name: podSet.name,
    count: podsNeeded(workload, podSet),
    minCount: podSet.minCount,
    pod: readPodShape(podSet.template, `spec.podSets[${index}].template`, errors),
    topology: readTopologyRequest(podSet.topologyRequest),
  }));
}

/** A key that is equal for equal shapes and for no others, like Kueue's `EquivalenceHash`. */
export function shapeKey(shape: Shape): string {
  return JSON.stringify(shape, (_, value: unknown) => {
    if (typeof value === 'bigint') return value.toString();
    return value instanceof Map ? [...(value as Map<unknown, unknown>)] : value;
  });
}
