import type { ClusterQueue, ResourceFlavor } from '@headway-k8s/api';
import type { Amounts } from '../quota/amounts.js';

export type ClusterQueueSpec = NonNullable<ClusterQueue['spec']>;
export type FlavorSpec = NonNullable<ResourceFlavor['spec']>;

export interface Flavor {
  readonly name: string;
  readonly nodes: FlavorSpec;
  readonly quota: Amounts;
}

export interface ResourceGroup {
  readonly resources: ReadonlySet<string>;
  /** In the order they are tried. */
  readonly flavors: readonly Flavor[];
}

/** What an active ClusterQueue has to give, whatever is taken. */
export interface Offer {
  readonly name: string;
  readonly spec: ClusterQueueSpec;
  readonly groups: readonly ResourceGroup[];
}
