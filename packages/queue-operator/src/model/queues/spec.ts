import type { ClusterQueue, ResourceFlavor } from '@headway-k8s/api';

export type ClusterQueueSpec = NonNullable<ClusterQueue['spec']>;
export type FlavorSpec = NonNullable<ResourceFlavor['spec']>;

export interface Flavor {
  readonly name: string;
  readonly nodes: FlavorSpec;
}

export interface ResourceGroup {
  readonly resources: ReadonlySet<string>;
  /** In the order they are tried. */
  readonly flavors: readonly Flavor[];
}

/** The flavors and resources of an active ClusterQueue. */
export interface Offer {
  readonly name: string;
  readonly spec: ClusterQueueSpec;
  readonly groups: readonly ResourceGroup[];
}

/** What ClusterQueues and Cohorts both have. */
export type QuotaSpec = Pick<ClusterQueueSpec, 'resourceGroups' | 'fairSharing'>;
