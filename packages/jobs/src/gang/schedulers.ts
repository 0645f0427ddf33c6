import { defineKind, type Kind, type KubeObject, type Labels } from '@headway-k8s/core';

export type ResourceList = Readonly<Record<string, string | number>>;

interface PodGroupSpec {
  readonly minMember?: number;
  readonly minResources?: ResourceList;
  readonly queue?: string;
  readonly priorityClassName?: string;
  readonly scheduleTimeoutSeconds?: number;
  readonly networkTopology?: { readonly mode: string; readonly highestTierAllowed?: number };
}

export interface PodGroup extends KubeObject {
  readonly spec?: PodGroupSpec;
  readonly status?: {
    readonly phase?: string;
    readonly conditions?: readonly { type?: string; status?: string; message?: string }[];
  };
}

/** What a job asks of a gang scheduler. Each scheduler takes only the fields that it supports. */
export interface GangRequest extends PodGroupSpec {
  readonly name: string;
  readonly annotations?: Labels;
}

export interface GangScheduler {
  /** For the Pods' `schedulerName`. */
  readonly name: string;
  readonly kind: Kind<PodGroup>;
  /** The optional fields of a request that it honours. */
  readonly honours: readonly (keyof PodGroupSpec)[];
  /** Whether the group's Pods may be created. */
  admits(group: PodGroup): boolean;
  /** The metadata that puts a Pod in a group, as one of its tasks. */
  membership(
    group: string,
    task: string,
  ): { readonly labels?: Labels; readonly annotations?: Labels };
}

const podGroups = (group: string, version: string) =>
  defineKind<PodGroup>({ group, version, kind: 'PodGroup', plural: 'podgroups', namespaced: true });

const volcano: GangScheduler = {
  name: 'volcano',
  kind: podGroups('scheduling.volcano.sh', 'v1beta1'),
  honours: ['minMember', 'minResources', 'queue', 'priorityClassName'],
  admits: ({ status }) => Boolean(status?.phase) && status?.phase !== 'Pending',
  membership: (group, task) => ({
    annotations: { 'scheduling.k8s.io/group-name': group, 'volcano.sh/task-spec': task },
  }),
};

const schedulerPlugins: Omit<GangScheduler, 'name'> = {
  kind: podGroups('scheduling.x-k8s.io', 'v1alpha1'),
  honours: ['minMember', 'minResources', 'scheduleTimeoutSeconds'],
  admits: () => true,
  membership: (group) => ({ labels: { 'scheduling.x-k8s.io/pod-group': group } }),
};

/** Any name but `volcano` is a scheduler built with scheduler-plugins. */
export function gangScheduler(name: string): GangScheduler {
  return name.toLowerCase() === volcano.name ? volcano : { ...schedulerPlugins, name };
}
