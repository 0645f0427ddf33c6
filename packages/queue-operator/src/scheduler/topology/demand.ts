import type { DomainCount } from '../../model/topology/assignment.js';
import type { TopologyRequest } from '../../model/topology/request.js';
import type { NodeFilter } from './node-filter.js';
import type { Units } from './units.js';

/** The Pods of one pod set that need Nodes. */
export interface PodSetDemand {
  readonly name: string;
  /** How many, beyond those in `kept`. */
  readonly count: number;
  /** Those of one Pod. */
  readonly requests: Units;
  readonly filter: NodeFilter;
  /** The levels of its flavor's Topology. */
  readonly levels: readonly string[];
  readonly request: TopologyRequest;
  /** The domains that it has already, and to which the new ones must be near. */
  readonly kept: readonly DomainCount[];
  /** Set if it fills the fullest domains first, which leaves empty ones to jobs that need them. */
  readonly fillsGaps: boolean;
}

export type Demand = readonly PodSetDemand[];

/** Pod sets that are placed together. The leader has a single Pod. */
type Group = readonly [workers: PodSetDemand, leader?: PodSetDemand];

export function groupsOf(demand: Demand): Group[] {
  return demand.flatMap((own, index): Group[] => {
    const { group } = own.request;
    const peer =
      group === undefined
        ? undefined
        : demand.find((other) => other !== own && other.request.group === group);
    if (!peer) return [[own]];
    if (demand.indexOf(peer) < index) return [];
    return [peer.count > own.count ? [peer, own] : [own, peer]];
  });
}
