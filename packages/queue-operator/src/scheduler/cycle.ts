// One scheduling cycle over all pending Workloads of a cohort tree. Kueue's cycle takes one head
// from each queue; this one goes on through each queue until nothing more fits.
import type { Workload } from '@headway-k8s/api';
import { verdictThat, type SchedulerVerdict } from '../model/workload/verdict.js';
import { onTerms } from './flavors/assigner.js';
import type { FlavorAssignment } from './flavors/flavor-search.js';
import { assignWithinNominal } from './flavors/max-quota.js';
import { assignOrHold, checkReferences, type Attempt, type HoldsInput } from './holds.js';
import { QueueCursor, type QueueEntry } from './pending/cursor.js';
import type { PendingGroup } from './pending/groups.js';
import type { CohortNode } from './quota/cohort-node.js';
import { compareShares, shareOf, tournament } from './quota/fair-sharing.js';
import { SetAsideQuota } from './set-aside.js';
import { CycleSnapshot, type SnapshotInput } from './snapshot.js';
import { isPlacedByTopology } from './flavors/request.js';

/** How many Workloads of a cycle are held one by one. Their writes start the next cycle. */
const MAX_HELD = 100;

/** How many Workloads of a cycle are told what room they lack. Each change to that costs a write. */
const MAX_EXPLAINED = 20;

interface CycleInput extends SnapshotInput, HoldsInput {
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
  /** Set if it has victims, and it is not yet known whether its own Pods could start. */
  readonly isUnchecked: boolean;
}

/** A Workload that would preempt, or would be admitted, were it not for what its verdict says. */
interface HeldEntry extends QueueEntry {
  readonly verdict: SchedulerVerdict;
}

export interface CycleResult {
  readonly admitted: readonly AssignedEntry[];
  readonly promised: readonly PromisedEntry[];
  readonly held: readonly HeldEntry[];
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
  private readonly held: HeldEntry[] = [];
  private readonly refused: QueueEntry[] = [];
  private readonly snapshot: CycleSnapshot;
  private readonly setAside: SetAsideQuota;
  private revision = 0;
  private explained = 0;

  constructor(private readonly input: CycleInput) {
    this.snapshot = new CycleSnapshot(input);
    this.setAside = new SetAsideQuota(this.snapshot.future);
  }

  run(): CycleResult {
    const { input, admitted, promised, held } = this;
    const isFull = () => admitted.length >= input.maxAdmissions;
    this.renewPromises();

    let nominations = input.pending.flatMap((groups) =>
      this.nominate(new QueueCursor(groups, input.ordering)),
    );
    for (let next = this.first(nominations); next; next = this.first(nominations)) {
      // A stale nomination is redone only when it comes first, so an admission does not cost a try
      // for each queue.
      if (next.revision === this.revision) {
        if (next.assignment.mode === 'fit' && isFull())
          return { admitted, promised, held, cutOff: next };
        this.accept(next);
        next.cursor.advance();
      }
      nominations = [
        ...nominations.filter((other) => other !== next),
        ...this.nominate(next.cursor),
      ];
    }

    for (const entry of this.refused) {
      const assignment = isFull() ? undefined : this.snapshot.assign(entry);
      if (assignment?.mode === 'fit') this.accept({ ...entry, assignment });
    }
    return { admitted, promised, held };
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

  private assignAsPromised(entry: QueueEntry): FlavorAssignment | undefined {
    const terms = entry.group.verdict?.promise?.terms;
    return terms && this.snapshot.assign(entry, undefined, onTerms(entry.group.request, terms));
  }

  /** After preempting, use the promised flavors, unless the Workload already fits elsewhere. */
  private assignAfterPromise(entry: QueueEntry): FlavorAssignment | undefined {
    const anywhere = this.snapshot.assign(entry);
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

      const { assignment, hold } = this.attempt({ workload, group }, cursor.isBlocked);
      const { node, clusterQueue } = group;
      if (assignment)
        return [{ workload, group, assignment, node, cursor, revision: this.revision }];

      if (setAside.has(workload)) this.revision++;
      setAside.release(workload);
      if (hold) this.held.push({ workload, group, verdict: hold });
      else if (!cursor.isBlocked) this.explainLackOfRoom(entry);
      if (clusterQueue.spec.queueingStrategy === 'StrictFIFO' && !group.overMaxQuota) {
        if (!cursor.isBlocked) this.setAsideForHead(entry);
        cursor.block();
      } else if (hold && !(hold.missing && this.held.length > MAX_HELD)) {
        // A hold is about this one Workload, so the next of its class may still preempt.
        cursor.advance();
      } else cursor.skipGroup();
    }
    return [];
  }

  private explainLackOfRoom({ workload, group }: QueueEntry): void {
    const isDue =
      this.explained < MAX_EXPLAINED &&
      !group.overMaxQuota &&
      !group.cannotStart &&
      isPlacedByTopology(group.request);
    const why = isDue && this.snapshot.whyNoRoom({ workload, group });
    if (!why) return;
    this.explained++;
    this.held.push({ workload, group, verdict: verdictThat('TopologyPlacementFailed', why) });
  }

  /** Behind the head of a StrictFIFO queue, a Workload can have only what it was promised. */
  private attempt(entry: QueueEntry, isBlocked: boolean): Attempt {
    const { setAside, snapshot, input } = this;
    return setAside.assignOverriding(entry, () => {
      const assignment = setAside.has(entry.workload) ? this.assignAfterPromise(entry) : undefined;
      return assignment || isBlocked ? { assignment } : assignOrHold(entry, snapshot, input);
    });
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
      group.localUsage?.addPenalty(assignment.quantities);
      this.admitted.push({ workload, group, assignment });
    } else {
      const awaited = this.snapshot.promise(assignment);
      const isUnchecked = assignment.victims.length > 0 && !!checkReferences(workload, this.input);
      this.promised.push({ workload, group, assignment, awaited, isUnchecked });
    }
  }
}

/**
 * A cycle costs a try for each equivalence class and each admission, however many Workloads wait.
 */
export function runCycle(input: CycleInput): CycleResult {
  return new SchedulingCycle(input).run();
}
