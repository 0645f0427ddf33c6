import type { Workload } from '@headway-k8s/api';
import type { Offer } from '../../model/queues/spec.js';
import { placeIn, type Order } from '../../model/workload/order.js';
import type { Verdict } from '../../model/workload/verdict.js';
import type { Claim } from '../flavors/request.js';
import type { Member } from '../quota/cohort-node.js';

/** Workloads that make the same claim on one active ClusterQueue, in order. */
export interface Contenders {
  readonly member: Member;
  readonly offer: Offer;
  readonly claim: Claim;
  readonly workloads: readonly Workload[];
  /** The one that they carry now. */
  readonly verdict: Verdict | undefined;
  /** Set if they could not fit even an idle tree. */
  readonly never: Verdict | undefined;
  /** Whether an earlier cycle has made room for them, which is now theirs to take. */
  readonly hasRoomMade: boolean;
}

export interface Entry {
  readonly workload: Workload;
  readonly group: Contenders;
}

/** Goes through the Workloads of one ClusterQueue in order, at a cost for each shape. */
export class Lane {
  isBlocked = false;
  /** The last is the first in order. */
  private cursors: (Entry & { readonly index: number })[] = [];

  constructor(
    groups: readonly Contenders[],
    private readonly order: Order,
  ) {
    for (const group of groups) this.join(group, 0);
  }

  get head(): Entry | undefined {
    return this.cursors.at(-1);
  }

  advance(): void {
    const cursor = this.cursors.pop();
    if (cursor) this.join(cursor.group, cursor.index + 1);
  }

  /** Where the head has failed, so would its lookalikes. */
  skipShape(): void {
    this.cursors.pop();
  }

  /** Nothing may pass the head, but a promise that cost others their Pods is still kept. */
  block(): void {
    this.isBlocked = true;
    this.cursors = this.cursors.slice(0, -1).filter(({ group }) => group.hasRoomMade);
  }

  private join(group: Contenders, index: number): void {
    const workload = group.workloads[index];
    if (!workload) return;
    const place = placeIn(
      this.cursors,
      (other) => this.order.compare(other.workload, workload) > 0,
    );
    this.cursors.splice(place, 0, { workload, group, index });
  }
}
