import { describeAmounts, only, sum, writeAmounts, type Amounts } from '../quota/amounts.js';
import { Ledger, type ReadonlyLedger } from '../quota/ledger.js';
import type { Admission } from '../workload/state.js';
import type { Claim, Need, PodSetClaim } from './claim.js';
import { contestedLabel } from './eligibility.js';
import type { Flavor } from './offer.js';

interface Fit {
  readonly fits: true;
  readonly assignments: Admission['podSetAssignments'];
  /** The usage that was given, with this claim added. */
  readonly usage: ReadonlyLedger;
}

export interface Shortfall {
  readonly fits: false;
  /** Names the pod set, and what each flavor lacks. */
  describe(): string;
}

export function totalOf({ needs }: PodSetClaim): Amounts {
  return sum(needs.map((need) => need.amounts));
}

/** What is left of each resource that there is too little of. */
function scarce({ amounts }: Need, flavor: Flavor, usage: ReadonlyLedger): Amounts {
  const left = new Map<string, bigint>();
  for (const [resource, quantity] of amounts) {
    const free = (flavor.quota.get(resource) ?? 0n) - usage.get(flavor.name, resource);
    if (quantity > 0n && quantity > free) left.set(resource, free > 0n ? free : 0n);
  }
  return left;
}

function clash(flavor: Flavor, chosen: readonly Flavor[]): Flavor | undefined {
  return chosen.find((other) => contestedLabel(flavor.nodes, other.nodes) !== undefined);
}

function shortfall(name: string, need: Need, chosen: Flavor[], usage: ReadonlyLedger): Shortfall {
  const why = (flavor: Flavor) => {
    const rival = clash(flavor, chosen);
    if (rival)
      return `cannot have both flavor ${rival.name} and ${flavor.name}, whose node labels differ`;
    const left = scarce(need, flavor, usage);
    const wanted = only(need.amounts, (resource) => left.has(resource));
    return `needs ${describeAmounts(wanted)} where flavor ${flavor.name} has ${describeAmounts(left)}`;
  };
  return {
    fits: false,
    describe: () => `pod set ${name} ${need.flavors.map(why).join(', and ')}`,
  };
}

/** Gives each pod set in turn the first flavor with room, and never goes back on a choice. */
export function assign(claim: Claim, used: ReadonlyLedger): Fit | Shortfall {
  let mine: Ledger | undefined;
  const assignments = [];
  for (const podSet of claim) {
    const chosen: Flavor[] = [];
    const flavors = new Map<string, string>();
    for (const need of podSet.needs) {
      const usage = mine ?? used;
      const flavor = need.flavors.find(
        (f) => scarce(need, f, usage).size === 0 && !clash(f, chosen),
      );
      if (!flavor) return shortfall(podSet.name, need, chosen, usage);
      chosen.push(flavor);
      mine ??= used.copy();
      for (const [resource, quantity] of need.amounts) {
        mine.add(flavor.name, resource, quantity);
        flavors.set(resource, flavor.name);
      }
    }
    assignments.push({
      name: podSet.name,
      count: podSet.count,
      flavors: Object.fromEntries(flavors),
      resourceUsage: writeAmounts(totalOf(podSet)),
    });
  }
  return { fits: true, assignments, usage: mine ?? used };
}

/** Why a claim would not fit even with all the quota free: "never", as opposed to "not yet". */
export function whyNever(claim: Claim): Shortfall | undefined {
  const result = assign(claim, new Ledger());
  return result.fits ? undefined : result;
}
