// A gated job is a set of Pods, each held by a scheduling gate where another job has a suspend field.
// This file has what the rest of the folder needs to know of one. `gated/` builds them.
import type { Workload } from '@headway-k8s/api';
import {
  hasEnded,
  isDeleting,
  Pod,
  type Kind,
  type KubeObject,
  type ObjectMeta,
} from '@headway-k8s/core';
import { awaitsQuota, type PodSet } from '@headway-k8s/jobs';

/** The Pods that are queued by a gate. They have a watch of their own, so no other Pod is cached whole. */
export const QueuedPod: Kind<Pod> = { ...Pod, subset: 'queued' };

export interface PodGroup {
  readonly members: readonly Pod[];
  readonly podSetOf: (pod: Pod) => string;
  readonly workloadName: string;
  /** The Workload of that name, if it is the group's. */
  readonly workload: Workload | undefined;
  /** The owners, labels and annotations that a new Workload gets. */
  readonly workloadMetadata: ObjectMeta;
  /** By pod set, if its Workload describes it. Kueue stores these without the annotations that they come from. */
  readonly topologyRequests?: ReadonlyMap<string, PodSet['topologyRequest']>;
  /** A lone Pod, the Pods that name one group, or those of a StatefulSet or a LeaderWorkerSet. */
  readonly origin: 'pod' | 'group' | 'parent';
  /** Set if it never ends, so that a Pod which succeeds is replaced like any other. */
  readonly isServing: boolean;
  /** How many Pods it lacks before it can have a Workload, or can run whole. */
  readonly absent: number;
  /** Set if another object's Workload has the group's name. */
  readonly isNameTaken: boolean;
  /** Set if somebody else makes its Workload. */
  readonly isPrebuilt: boolean;
  /** Set if its parent wants no Pods for now. */
  readonly isOnHold: boolean;
}

export const GROUP = Symbol('group');

export const groupOf = (job: KubeObject): PodGroup | undefined =>
  (job as { readonly [GROUP]?: PodGroup })[GROUP];

/** Whether a Pod takes quota. One that is deleted before it has a Node can never run. */
export const takesQuota = (pod: Pod): boolean =>
  !awaitsQuota(pod) && !hasEnded(pod) && !(isDeleting(pod) && !pod.spec.nodeName);
