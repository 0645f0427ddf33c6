// The search for a flavor in each resource group of each pod set. Its first try is Kueue's, which
// takes the best flavor for each in turn. Where that fails, it goes back on earlier choices.
import type { Flavor } from '../../model/queues/active-queue.js';
import type { ClusterQueueSpec } from '../../model/queues/spec.js';
import type { Victim } from '../preemption/search.js';
import type { WorkloadUsage } from '../quota/capacity.js';
import type { CohortNode } from '../quota/cohort-node.js';
import {
  addQuantities,
  amountAt,
  flavorResourceOf,
  quantitiesKey,
  type FlavorResourceQuantities,
  type MutableQuantities,
} from '../quota/flavor-resource.js';
import { canShareNodes } from './eligibility.js';
import { demandOf, type ChosenFlavors } from './topology.js';
import { type PlacedPods } from '../topology/usage.js';
import {
  amountsOf,
  type GroupRequest,
  type PodSetRequest,
  type WorkloadRequest,
  isPlacedByTopology,
} from './request.js';

/** From best to worst. `await` evicts nobody: it waits for Workloads that are already stopping. */
const MODES = ['fit', 'await', 'reclaim', 'preempt'] as const;

/** What it would take to give a queue some quota. */
export interface Fit {
  readonly mode: (typeof MODES)[number];
  /** How far up the cohort tree the queue would borrow. 0 is not at all. */
  readonly borrowingLevel: number;
  readonly victims: readonly Victim[];
  /** Where the Pods of a usage's `demand` would go. */
  readonly placed?: readonly PlacedPods[];
}

export type Fungibility = NonNullable<ClusterQueueSpec['flavorFungibility']>;

export interface FitTest {
  /** Undefined if the usage cannot be had. */
  readonly checkFit: (usage: WorkloadUsage) => Fit | undefined;
  /**
   * Set if a whole Workload may pass `checkFit` although a part of it does not. It is false only for
   * a part with which no whole can pass.
   */
  readonly mightFit?: (part: WorkloadUsage) => boolean;
  /** How many more flavors may be tested once the first try has failed. */
  readonly maxTries: number;
}

/** The flavors and sizes chosen for all pod sets of a Workload. Kueue calls it an `Assignment`. */
export interface FlavorAssignment extends Fit, WorkloadUsage {
  readonly podSets: readonly ChosenFlavors[];
}

/** One resource group of one pod set, which needs a flavor. */
interface Need {
  readonly podSet: PodSetRequest;
  readonly group: GroupRequest;
}

interface Choice {
  readonly podSet: PodSetRequest;
  readonly flavor: Flavor;
  readonly added: FlavorResourceQuantities;
  /** Set if the choice was tested alone, and passed. */
  readonly fit?: Fit;
}

function endsSearch({ mode, borrowingLevel }: Fit, fungibility: Fungibility): boolean {
  const { whenCanBorrow = 'MayStopSearch', whenCanPreempt = 'TryNextFlavor' } = fungibility;
  if (mode !== 'fit' && whenCanPreempt === 'TryNextFlavor') return false;
  return borrowingLevel === 0 || whenCanBorrow === 'MayStopSearch';
}

function compareFits(a: Fit, b: Fit, { preference }: Fungibility): number {
  const byMode = MODES.indexOf(a.mode) - MODES.indexOf(b.mode);
  const byLevel = a.borrowingLevel - b.borrowingLevel;
  return preference === 'PreemptionOverBorrowing' ? byLevel || byMode : byMode || byLevel;
}

function choiceOf({ podSet, group }: Need, flavor: Flavor): Choice {
  const added: MutableQuantities = new Map();
  for (const [resource, amount] of amountsOf(group, podSet)) {
    if (amount > 0n) added.set(flavorResourceOf(flavor.name, resource), amount);
  }
  return { podSet, flavor, added };
}

export class FlavorSearch {
  private readonly needs: readonly Need[];
  private readonly hasChoice: boolean;
  private readonly isPlaced: boolean;
  private readonly chosen: Choice[] = [];
  private readonly quantities: MutableQuantities = new Map();
  /** The totals of earlier pod sets with which the later ones are known not to fit. */
  private readonly deadEnds = new Set<string>();
  private hasFailedOnce = false;
  private isHopeless = false;
  private tries = 0;

  constructor(
    private readonly request: WorkloadRequest,
    private readonly node: CohortNode,
    private readonly test: FitTest,
    private readonly fungibility: Fungibility = {},
  ) {
    this.needs = request.flatMap((podSet) => podSet.groups.map((group) => ({ podSet, group })));
    this.isPlaced = isPlacedByTopology(request);
    this.hasChoice = this.needs.some(({ group }) => group.flavors.length > 1);
  }

  /** Whether a run that found nothing ended at `maxTries`, so that something may yet fit. */
  get gaveUp(): boolean {
    return !this.isHopeless && this.tries > this.test.maxTries;
  }

  run(): FlavorAssignment | undefined {
    const { chosen, quantities, deadEnds } = this;
    const need = this.needs[chosen.length];
    if (!need) return this.whole();
    const startsPodSet = chosen.length > 0 && need.group === need.podSet.groups[0];
    const state = () => `${chosen.length} ${quantitiesKey(quantities)}`;
    if (startsPodSet && deadEnds.size > 0 && deadEnds.has(state())) return undefined;

    let hasOptions = false;
    for (const choice of this.options(need)) {
      hasOptions = true;
      chosen.push(choice);
      addQuantities(quantities, choice.added);
      const assignment = this.run();
      if (assignment) return assignment;
      addQuantities(quantities, choice.added, -1n);
      chosen.pop();
      this.hasFailedOnce = true;
      if (this.isHopeless || this.gaveUp) return undefined;
    }
    if (chosen.length === 0 || !this.hasChoice) return undefined;
    // Without this, all choices for the earlier needs would be tried for one that fits nowhere.
    this.isHopeless = !hasOptions && !this.hasFailedOnce && !this.mightFitAlone(need);
    // On Nodes it matters which pod set has which flavor, and not only their totals.
    if (startsPodSet && !this.isPlaced) deadEnds.add(state());
    return undefined;
  }

  /** The flavors that a need could have next, the best first. */
  private *options(need: Need): Generator<Choice> {
    const { fungibility } = this;
    const passed: (Choice & { readonly fit: Fit })[] = [];
    const failed: Choice[] = [];
    for (const flavor of need.group.flavors) {
      if (!canShareNodes(need.podSet.affinity, flavor, this.flavorsOf(need.podSet))) continue;
      const choice = choiceOf(need, flavor);
      // With nothing to choose between, the test of the whole is enough.
      if (!this.hasChoice) yield choice;
      else {
        const fit = this.check(this.totalsWith(choice));
        if (!fit) failed.push(choice);
        else if (endsSearch(fit, fungibility)) yield { ...choice, fit };
        else passed.push({ ...choice, fit });
      }
    }
    yield* passed.sort((a, b) => compareFits(a.fit, b.fit, fungibility));
    for (const choice of this.needs.length > 1 ? failed : []) {
      if (!this.test.mightFit?.(this.totalsWith(choice))) continue;
      this.hasFailedOnce = true;
      yield choice;
    }
  }

  private whole(): FlavorAssignment | undefined {
    const { node, quantities, chosen } = this;
    const podSets = this.request.map((podSet) => ({ podSet, flavors: this.flavorsOf(podSet) }));
    const demand = this.isPlaced ? demandOf(podSets) : [];
    if (!demand) return undefined;
    const fit =
      demand.length > 0
        ? this.check({ node, quantities, demand })
        : ((chosen.length === 1 ? chosen[0]?.fit : undefined) ?? this.check({ node, quantities }));
    return fit && { ...fit, node, quantities, podSets };
  }

  private check(usage: WorkloadUsage): Fit | undefined {
    if (this.hasFailedOnce) this.tries++;
    return this.gaveUp ? undefined : this.test.checkFit(usage);
  }

  private mightFitAlone(need: Need): boolean {
    const { checkFit, mightFit = checkFit } = this.test;
    return need.group.flavors.some((flavor) =>
      mightFit({ node: this.node, quantities: choiceOf(need, flavor).added }),
    );
  }

  private flavorsOf(podSet: PodSetRequest): Flavor[] {
    return this.chosen.filter((choice) => choice.podSet === podSet).map(({ flavor }) => flavor);
  }

  /** What a choice would take, with what earlier pod sets take of the same flavor. */
  private totalsWith({ added }: Choice): WorkloadUsage {
    const totals: MutableQuantities = new Map();
    for (const [fr, amount] of added) totals.set(fr, amount + amountAt(this.quantities, fr));
    return { node: this.node, quantities: totals };
  }
}
