// Gives each Pod of a pod set one of the places in its topology assignment.
import { PodAnnotation } from '@headway-k8s/api';
import { hasEnded, isDeleting, type Labels, type Pod } from '@headway-k8s/core';
import { hasQueueGate, type PodRanks, type PodSet } from '@headway-k8s/jobs';
import {
  hostOf,
  isByHost,
  type DomainCount,
  type TopologyAssignment,
} from '../../model/topology/assignment.js';
import { lowerBound } from '../../model/workload/order.js';

/** How a pod set's Workload says that its Pods are numbered. */
export function storedRanksOf({ count, topologyRequest = {} }: PodSet): PodRanks | undefined {
  const {
    podIndexLabel: label,
    subGroupIndexLabel: groupLabel,
    subGroupCount = 1,
  } = topologyRequest;
  return label === undefined ? undefined : { label, groupLabel, groupSize: count / subGroupCount };
}

/** NaN for a Pod that has no number. */
function rankOf(
  { metadata: { labels = {}, annotations = {} } }: Pod,
  ranks: PodRanks | undefined,
): number {
  if (!ranks) return NaN;
  const {
    label,
    groupLabel,
    groupSize = 0,
    first = Number(annotations[PodAnnotation.indexOffset] ?? 0),
  } = ranks;
  return Number(labels[label]) - first + (groupLabel ? Number(labels[groupLabel]) * groupSize : 0);
}

interface Place extends DomainCount {
  /** One more than the highest rank that belongs here. */
  readonly end: number;
  /** The Pods that are pinned here and have not ended. */
  readonly pods: Pod[];
}

export class PodPlaces {
  readonly places: readonly Place[];
  /** The Pods that are pinned to a domain which is not in the assignment, and so wait for it in vain. */
  readonly strays: Pod[] = [];
  private firstOpen = 0;

  /** `closed` has the Nodes that have failed and are not replaced yet. */
  constructor(
    private readonly assignment: TopologyAssignment,
    pods: readonly Pod[],
    private readonly closed: readonly string[] = [],
  ) {
    let end = 0;
    this.places = assignment.domains.map((domain) => ({
      ...domain,
      end: (end += domain.count),
      pods: [],
    }));
    const byValues = new Map(this.places.map((place) => [place.values.join(), place]));
    for (const pod of pods.filter((one) => !hasQueueGate(one) && !hasEnded(one))) {
      const values = assignment.levels.map((level) => pod.spec.nodeSelector?.[level]);
      const place = byValues.get(values.join());
      if (place) place.pods.push(pod);
      else if (!pod.spec.nodeName && !isDeleting(pod) && values.every(Boolean))
        this.strays.push(pod);
    }
  }

  /**
   * The node selector of each Pod that has a place. Neighbours in rank get the same domain or the next,
   * and a Pod whose own place is taken gets any that is left.
   */
  assign(gated: readonly Pod[], ranks: PodRanks | undefined): Map<Pod, Labels> {
    const selectors = new Map<Pod, Labels>();
    const give = (pod: Pod, place: Place | undefined) => {
      if (!place) return;
      place.pods.push(pod);
      selectors.set(
        pod,
        Object.fromEntries(
          this.assignment.levels.map((level, at) => [level, place.values[at] ?? '']),
        ),
      );
    };
    const displaced = gated.filter((pod) => {
      const rank = rankOf(pod, ranks);
      const own =
        rank >= 0 ? this.places[lowerBound(this.places, ({ end }) => end <= rank)] : undefined;
      if (own && this.isOpen(own)) give(pod, own);
      // The Pod that it replaces has yet to stop, and then its place is free.
      return !selectors.has(pod) && !own?.pods.some(isDeleting);
    });
    for (const pod of displaced) give(pod, this.nextOpen());
    return selectors;
  }

  private isOpen(place: Place): boolean {
    return (
      place.pods.length < place.count &&
      !(isByHost(this.assignment) && this.closed.includes(hostOf(place)))
    );
  }

  private nextOpen(): Place | undefined {
    let place = this.places[this.firstOpen];
    while (place && !this.isOpen(place)) place = this.places[++this.firstOpen];
    return place;
  }
}
