// One scheduling cycle over all pending Workloads of a cohort tree. Kueue's cycle takes one head
// from each queue; this one goes on through each queue until nothing more fits.
import type { Workload } from '@headway-k8s/api';
import { assignLargest, onTerms, type FlavorAssignment } from './flavors/assigner.js';
import { assignWithinNominal } from './flavors/max-quota.js';
import { QueueCursor, type QueueEntry } from './pending/cursor.js';
import type { PendingGroup } from './pending/groups.js';
import type { CohortNode } from './quota/cohort-node.js';
import { compareShares, shareOf, tournament } from './quota/fair-sharing.js';
import { SetAsideQuota } from './set-aside.js';
import { CycleSnapshot, type SnapshotInput } from './snapshot.js';

interface CycleInput extends SnapshotInput {
  /** The pending groups of each queue. */
  readonly pending: readonly (readonly PendingGroup[])[];
  readonly maxAdmissions: number;
  /** Whether a Workload's admission has been sent, and so is already counted in the usage. */
  readonly isInFlight: (workload: Workload) => boolean;
  /**
   * Whether the API server refuses writes to a Workload, which then gets only what others leave.
   */
  readonly isRefused: (workload: Workload) => boolean;
}

export interface AssignedEntry extends QueueEntry {
  readonly assignment: FlavorAssignment;
}

/** A Workload that gets its quota once the `awaited` Workloads have stopped. */
export interface PromisedEntry extends AssignedEntry {
  readonly awaited: readonly Workload[];
}

export interface CycleResult {
  readonly admitted: readonly AssignedEntry[];
  readonly promised: readonly PromisedEntry[];
  /** The Workload that would have been admitted next, if the cycle ended at `maxAdmissions`. */
  readonly cutOff?: AssignedEntry;
}

/** The Workload that one queue puts forward next. */
interface Nomination extends AssignedEntry {
  readonly node: CohortNode;
  readonly cursor: QueueCursor;
  /** The snapshot's revision when the assignment was made. A later one makes it stale. */
  readonly revision: number;
}

class SchedulingCycle {
  private readonly admitted: AssignedEntry[] = [];
  private readonly promised: PromisedEntry[] = [];
  private readonly refused: QueueEntry[] = [];
  private readonly snapshot: CycleSnapshot;
  private readonly setAside: SetAsideQuota;
  private revision = 0;

  constructor(private readonly input: CycleInput) {
    this.snapshot = new CycleSnapshot(input);
    this.setAside = new SetAsideQuota(this.snapshot.future);
  }

  run(): CycleResult {
    const { input, admitted, promised } = this;
    const isFull = () => admitted.length >= input.maxAdmissions;
    this.renewPromises();

    let nominations = input.pending.flatMap((groups) =>
      this.nominate(new QueueCursor(groups, input.ordering)),
    );
    for (let next = this.first(nominations); next; next = this.first(nominations)) {
      // A stale nomination is redone only when it comes first, so an admission does not cost a try
      // for each queue.
      if (next.revision === this.revision) {
        if (next.assignment.mode === 'fit' && isFull()) return { admitted, promised, cutOff: next };
        this.accept(next);
        next.cursor.advance();
      }
      nominations = [
        ...nominations.filter((other) => other !== next),
        ...this.nominate(next.cursor),
      ];
    }

    for (const entry of this.refused) {
      const assignment = isFull() ? undefined : this.assign(entry, false);
      if (assignment?.mode === 'fit') this.accept({ ...entry, assignment });
    }
    return { admitted, promised };
  }

  /** Sets aside the quota that earlier cycles promised, before any other Workload is tried. */
  private renewPromises(): void {
    const { pending, ordering, isInFlight, isRefused } = this.input;
    const promised = pending
      .flat()
      .filter(({ isPromiseInForce }) => isPromiseInForce)
      .flatMap((group) => group.workloads.map((workload) => ({ workload, group })))
      .filter(({ workload }) => !isInFlight(workload) && !isRefused(workload))
      .sort((a, b) => ordering.compare(a.workload, b.workload));
    for (const entry of promised) {
      const assignment = this.assignAsPromised(entry);
      if (assignment) this.setAside.addPromised(entry.workload, assignment);
    }
  }

  private assign(
    entry: QueueEntry,
    mayEvict: boolean,
    request = entry.group.request,
  ): FlavorAssignment | undefined {
    const { node, clusterQueue } = entry.group;
    return assignLargest(request, {
      node,
      fungibility: clusterQueue.spec.flavorFungibility,
      checkFit: (usage) => this.snapshot.checkFit(entry, usage, mayEvict),
    });
  }

  private assignAsPromised(entry: QueueEntry): FlavorAssignment | undefined {
    const terms = entry.group.verdict?.promise?.terms;
    return terms && this.assign(entry, false, onTerms(entry.group.request, terms));
  }

  /** After preempting, use the promised flavors, unless the Workload already fits elsewhere. */
  private assignAfterPromise(entry: QueueEntry): FlavorAssignment | undefined {
    const anywhere = this.assign(entry, false);
    return anywhere?.mode === 'fit' ? anywhere : this.assignAsPromised(entry);
  }

  /**
   * The first Workload of a queue that can be assigned flavors, if the queueing strategy lets it
   * by.
   */
  private nominate(cursor: QueueCursor): Nomination[] {
    const { input, setAside } = this;
    for (let entry = cursor.head; entry; entry = cursor.head) {
      const { workload, group } = entry;
      const isInFlight = input.isInFlight(workload);
      if (isInFlight || input.isRefused(workload)) {
        if (!isInFlight) this.refused.push(entry);
        cursor.advance();
        continue;
      }

      const assignment = setAside.assignOverriding(entry, () => {
        const promised = setAside.has(workload)
          ? this.assignAfterPromise({ workload, group })
          : undefined;
        return promised ?? (cursor.isBlocked ? undefined : this.assign({ workload, group }, true));
      });
      const { node, clusterQueue } = group;
      if (assignment)
        return [{ workload, group, assignment, node, cursor, revision: this.revision }];

      if (setAside.has(workload)) this.revision++;
      setAside.release(workload);
      if (clusterQueue.spec.queueingStrategy === 'StrictFIFO' && !group.overMaxQuota) {
        if (!cursor.isBlocked) this.setAsideForHead(entry);
        cursor.block();
      } else cursor.skipGroup();
    }
    return [];
  }

  /**
   * Without this, borrowers would starve the head of a StrictFIFO queue that cannot reclaim its
   * quota.
   */
  private setAsideForHead({ workload, group }: QueueEntry): void {
    const { node, clusterQueue, request } = group;
    if (!node.parent || clusterQueue.spec.preemption?.reclaimWithinCohort === 'Any') return;
    const needed = assignWithinNominal(request, node);
    if (!needed) return;
    this.setAside.addForStrictHead(workload, needed);
    this.revision++;
  }

  /**
   * The nomination that goes next: the one that borrows least, or under fair sharing has the lowest
   * share.
   */
  private first(nominations: readonly Nomination[]): Nomination | undefined {
    const { ordering, strategies } = this.input;
    if (!strategies) {
      const compare = (a: Nomination, b: Nomination) =>
        a.assignment.borrowingLevel - b.assignment.borrowingLevel ||
        ordering.compare(a.workload, b.workload);
      return nominations.reduce((a, b) => (a && compare(a, b) < 0 ? a : b), nominations[0]);
    }
    const { future } = this.snapshot;
    const score = ({ workload, assignment }: Nomination, subtree: CohortNode) => {
      const measure = () => ({
        workload,
        borrows: Number(
          !!subtree.parent && future.quota.borrows(subtree, [...assignment.quantities.keys()]),
        ),
        share: shareOf(subtree, future),
      });
      // Quota that is set aside for the Workload is counted already.
      return this.setAside.has(workload) ? measure() : future.with(assignment, measure);
    };
    return tournament(
      nominations,
      score,
      (a, b) =>
        a.borrows - b.borrows ||
        compareShares(a.share, b.share) ||
        ordering.compare(a.workload, b.workload),
    );
  }

  private accept({ workload, group, assignment }: AssignedEntry): void {
    this.revision++;
    this.setAside.release(workload);
    if (assignment.mode === 'fit') {
      this.snapshot.admit(assignment);
      this.admitted.push({ workload, group, assignment });
    } else {
      const awaited = this.snapshot.promise(assignment);
      this.promised.push({ workload, group, assignment, awaited });
    }
  }
}

/**
 * A cycle costs a try for each equivalence class and each admission, however many Workloads wait.
 */
export function runCycle(input: CycleInput): CycleResult {
  return new SchedulingCycle(input).run();
}
