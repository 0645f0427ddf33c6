// One pass over all that waits in a tree of cohorts.
import type { Workload } from '@headway-k8s/api';
import {
  assign,
  onTerms,
  placed,
  placeLargest,
  type Judge,
  type Placement,
} from './flavors/assigner.js';
import { withinNominal } from './flavors/max-quota.js';
import { Lane, type Contenders, type Entry } from './pending/cursor.js';
import type { Member } from './quota/cohort-node.js';
import { compareShares, shareOf, tournament } from './quota/fair-sharing.js';
import { Holds } from './set-aside.js';
import { Outlook, type Occupancy } from './snapshot.js';

export interface CycleInput extends Occupancy {
  /** One list for each active queue. */
  readonly contenders: readonly (readonly Contenders[])[];
  readonly mostAdmissions: number;
  /** Its admission has been sent, and is counted in the usage. */
  readonly isUnderWay: (workload: Workload) => boolean;
  /** Its admission is unlikely to be stored, so it gets only what the others leave. */
  readonly isRefused: (workload: Workload) => boolean;
}

export interface Grant extends Entry {
  readonly placement: Placement;
}

export interface Cycle {
  readonly admitted: readonly Grant[];
  /** Those that get their quota once others have stopped. */
  readonly promised: readonly (Grant & { readonly awaited: readonly Workload[] })[];
  /** The one that would have been admitted next, if the cycle ended at `mostAdmissions`. */
  readonly cutOff?: Grant;
}

interface Bid extends Grant {
  readonly member: Member;
  readonly lane: Lane;
  /** The state of the books that it was made on. */
  readonly revision: number;
}

class Round {
  private readonly admitted: Grant[] = [];
  private readonly promised: Cycle['promised'][number][] = [];
  private readonly refused: Entry[] = [];
  private readonly outlook: Outlook;
  private readonly holds: Holds;
  private revision = 0;

  constructor(private readonly input: CycleInput) {
    this.outlook = new Outlook(input);
    this.holds = new Holds(this.outlook.future);
  }

  run(): Cycle {
    const { input, admitted, promised } = this;
    const isFull = () => admitted.length >= input.mostAdmissions;
    this.renewHolds();

    let bids = input.contenders.flatMap((groups) => this.bidOf(new Lane(groups, input.order)));
    for (let bid = this.first(bids); bid; bid = this.first(bids)) {
      // A bid is made again only when it wins, so a grant does not cost a try for each queue.
      if (bid.revision === this.revision) {
        if (bid.placement.mode === 'fit' && isFull()) return { admitted, promised, cutOff: bid };
        this.grant(bid);
        bid.lane.advance();
      }
      bids = [...bids.filter((other) => other !== bid), ...this.bidOf(bid.lane)];
    }

    for (const entry of this.refused) {
      const placement = isFull() ? undefined : this.place(entry, false);
      if (placement?.mode === 'fit') this.grant({ ...entry, placement });
    }
    return { admitted, promised };
  }

  /** What earlier cycles promised is set aside before anyone else is looked at. */
  private renewHolds(): void {
    const { contenders, order, isUnderWay, isRefused } = this.input;
    const promised = contenders
      .flat()
      .filter(({ hasRoomMade }) => hasRoomMade)
      .flatMap((group) => group.workloads.map((workload) => ({ workload, group })))
      .filter(({ workload }) => !isUnderWay(workload) && !isRefused(workload))
      .sort((a, b) => order.compare(a.workload, b.workload));
    for (const entry of promised) {
      const placement = this.placeAsPromised(entry);
      if (placement) this.holds.keep(entry, placement);
    }
  }

  private place(entry: Entry, mayEvict: boolean, claim = entry.group.claim): Placement | undefined {
    const judge: Judge = (charge) => this.outlook.judge(entry, charge, mayEvict);
    const { flavorFungibility } = entry.group.offer.spec;
    return placeLargest(claim, (sized) => placed(assign(sized, flavorFungibility, judge)));
  }

  private placeAsPromised(entry: Entry): Placement | undefined {
    const terms = entry.group.verdict?.promise?.terms;
    return terms && this.place(entry, false, onTerms(entry.group.claim, terms));
  }

  /** One that has had its victims keeps to what they free, unless it can start at once. */
  private placeHeld(entry: Entry): Placement | undefined {
    const anywhere = this.place(entry, false);
    return anywhere?.mode === 'fit' ? anywhere : this.placeAsPromised(entry);
  }

  /** The first Workload of a lane that can be placed, if its queueing strategy lets it by. */
  private bidOf(lane: Lane): Bid[] {
    const { input, holds } = this;
    for (let entry = lane.head; entry; entry = lane.head) {
      const { workload, group } = entry;
      const isUnderWay = input.isUnderWay(workload);
      if (isUnderWay || input.isRefused(workload)) {
        if (!isUnderWay) this.refused.push(entry);
        lane.advance();
        continue;
      }

      const placement = holds.passing(entry, () => {
        const held = holds.has(workload) ? this.placeHeld({ workload, group }) : undefined;
        return held ?? (lane.isBlocked ? undefined : this.place({ workload, group }, true));
      });
      const { member, offer } = group;
      if (placement) return [{ workload, group, placement, member, lane, revision: this.revision }];

      if (holds.has(workload)) this.revision++;
      holds.drop(workload);
      if (offer.spec.queueingStrategy === 'StrictFIFO' && !group.never) {
        if (!lane.isBlocked) this.saveFor(entry);
        lane.block();
      } else lane.skipShape();
    }
    return [];
  }

  /** Borrowers would starve the head of a strict queue that cannot take its quota back. */
  private saveFor(entry: Entry): void {
    const { member, offer, claim } = entry.group;
    if (!member.parent || offer.spec.preemption?.reclaimWithinCohort === 'Any') return;
    const charge = withinNominal(claim, member);
    if (!charge) return;
    this.holds.save(entry, charge);
    this.revision++;
  }

  private first(bids: readonly Bid[]): Bid | undefined {
    const { order, strategies } = this.input;
    if (!strategies) {
      const compare = (a: Bid, b: Bid) =>
        a.placement.level - b.placement.level || order.compare(a.workload, b.workload);
      return bids.reduce((a, b) => (a && compare(a, b) < 0 ? a : b), bids[0]);
    }
    const books = this.outlook.future;
    const score = ({ workload, member, placement: { charge } }: Bid, side: Member) =>
      // A hold is on the books already.
      books.supposing(member, this.holds.has(workload) ? new Map() : charge, 1n, () => ({
        workload,
        borrows: Number(!!side.parent && books.borrows(side, [...charge.keys()])),
        share: shareOf(side, books),
      }));
    return tournament(
      bids,
      score,
      (a, b) =>
        a.borrows - b.borrows ||
        compareShares(a.share, b.share) ||
        order.compare(a.workload, b.workload),
    );
  }

  private grant({ workload, group, placement }: Grant): void {
    this.revision++;
    this.holds.drop(workload);
    if (placement.mode === 'fit') {
      this.outlook.admit(group.member, placement);
      this.admitted.push({ workload, group, placement });
    } else {
      const awaited = this.outlook.promise(group.member, placement);
      this.promised.push({ workload, group, placement, awaited });
    }
  }
}

/** Costs a try for each shape and each grant, however many Workloads wait. */
export function runCycle(input: CycleInput): Cycle {
  return new Round(input).run();
}
