// How a job's owner suspends or resumes it with no right over its Workload. RBAC cannot grant one
// field, so the owner asks on the job, and the queue changes `spec.active` and nothing else.
import type { Workload } from '@headway-k8s/api';
import { parseChecked, type KubeObject } from '@headway-k8s/core';
import Type from 'typebox';
import { isDeactivated } from './state.js';

export const ACTIVATION_REQUEST = 'headway.dev/activation-request';

/** A stored format. */
const Request = Type.Object({
  active: Type.Boolean(),
  /** By UID. Any change to a Workload's spec ends the request, so that it is carried out only once. */
  generations: Type.Record(Type.String(), Type.Integer()),
});

export function activationRequestFor(workloads: readonly Workload[], active: boolean): string {
  const generations = workloads.map(({ metadata }) => [metadata.uid, metadata.generation]);
  return JSON.stringify({ active, generations: Object.fromEntries(generations) as object });
}

/** Whether `job` asks for its Workload's `spec.active` to be the opposite of what it is. */
export function asksToToggle({ metadata }: KubeObject, workload: Workload): boolean {
  const request = parseChecked(Request, metadata.annotations?.[ACTIVATION_REQUEST]);
  const { uid, generation } = workload.metadata;
  return request?.active === isDeactivated(workload) && request.generations[uid] === generation;
}
