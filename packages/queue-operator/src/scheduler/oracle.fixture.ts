// The rules of docs/queue-scheduling.md by brute force, in plain numbers: every choice of flavors, and
// every set of victims. It imports nothing, so it shares no code with the scheduler.
//
// A tree is `{ name: { parent, weight, quotas: { flavor: { nominal, borrow, lend } } } }`. A flavor has
// one resource. A holder is `{ name, queue, priority, usage: { flavor: amount } }`.

export const FLAVORS_OF = { cpu: ['a', 'b'], gpu: ['c', 'd'] };

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);
const but = (list, ...gone) => list.filter((one) => !gone.includes(one));
const subsetsOf = (list) =>
  list.reduce((sets, one) => sets.flatMap((set) => [set, [...set, one]]), [[]]);
const usedBy = ({ usage }) => Object.keys(usage).filter((flavor) => usage[flavor] > 0);

export class Oracle {
  /** `zones` has the zone of each flavor that is in one. */
  constructor(
    private readonly tree,
    private readonly zones,
  ) {}

  /** The usage of each choice of flavors for pod sets of `{ count, cpu, gpu, zone }`. */
  usagesOf(podSets) {
    return podSets.reduce(
      (usages, podSet) =>
        usages.flatMap((usage) =>
          this.choicesFor(podSet).map((flavors) => {
            const next = { ...usage };
            for (const [resource, flavor] of Object.entries(flavors))
              next[flavor] = (next[flavor] ?? 0) + podSet.count * podSet[resource];
            return next;
          }),
        ),
      [{}],
    );
  }

  choicesFor(podSet) {
    const asked = Object.keys(FLAVORS_OF).filter((resource) => podSet.count * podSet[resource] > 0);
    return asked
      .reduce(
        (choices, resource) =>
          choices.flatMap((choice) =>
            FLAVORS_OF[resource].map((flavor) => ({ ...choice, [resource]: flavor })),
          ),
        [{}],
      )
      .filter((choice) => {
        const zones = [podSet.zone, ...Object.values(choice).map((flavor) => this.zones[flavor])];
        return new Set(zones.filter(Boolean)).size <= 1;
      });
  }

  fits(holders, newcomer) {
    return this.lacking(holders, newcomer).length === 0;
  }

  isWithinNominal(holders, newcomer) {
    return !usedBy(newcomer).some((f) => this.borrowed(newcomer.queue, f, [...holders, newcomer]));
  }

  hasFairPreemption(holders, preemptor, rules) {
    return subsetsOf(holders).some((set) => this.isFairPreemption(holders, preemptor, set, rules));
  }

  /** `rules` has the `strategies`, and the preemptor's `within` and `reclaim` policies. */
  isFairPreemption(holders, preemptor, victims, { strategies, within, reclaim }) {
    const lacking = this.lacking(holders, preemptor);
    const staying = but(holders, ...victims);
    const after = [...staying, preemptor];
    const isOwn = ({ queue }) => queue === preemptor.queue;
    const isAllowed = (victim) => {
      const policy = isOwn(victim) ? within : reclaim;
      const outranks = policy === 'LowerPriority' && victim.priority < preemptor.priority;
      return (policy === 'Any' || outranks) && lacking.some((flavor) => victim.usage[flavor] > 0);
    };
    if (!victims.every(isAllowed) || !this.fits(staying, preemptor)) return false;

    const ours = ({ queue }) => but(this.lineage(preemptor.queue), ...this.lineage(queue));
    const theirs = ({ queue }) => but(this.lineage(queue), ...this.lineage(preemptor.queue));
    const isReclaimed = (victim, state) =>
      ours(victim).some((name) => !lacking.some((flavor) => this.borrowed(name, flavor, state)));
    const isBorrower = (victim, state) =>
      lacking.some(
        (flavor) =>
          victim.usage[flavor] > 0 &&
          theirs(victim).every((name) => this.borrowed(name, flavor, state)),
      );
    const canGoInTurn = (left, state) =>
      left.length === 0 ||
      left.some(
        (next) => isBorrower(next, state) && canGoInTurn(but(left, next), but(state, next)),
      );

    const others = victims.filter((victim) => !isOwn(victim));
    const isFairTo = (victim) => {
      const side = theirs(victim).at(-1);
      const ofSide = others.filter((other) => theirs(other).at(-1) === side);
      if (isReclaimed(victim, after)) return canGoInTurn(ofSide, [...after, ...ofSide]);
      const lead = (state) =>
        compare(this.shareOf(side, state), this.shareOf(ours(victim).at(-1), after));
      const passes = {
        LessThanOrEqualToFinalShare: lead(after) >= 0,
        LessThanInitialShare: ofSide.some((last) => lead([...after, last]) > 0),
      };
      return isBorrower(victim, [...after, victim]) && strategies.some((one) => passes[one]);
    };
    const isNeeded = (victim) =>
      !this.fits([...staying, victim], preemptor) ||
      but(others, victim).some(
        (one) => isReclaimed(one, after) && !isReclaimed(one, [...after, victim]),
      );
    return others.every(isFairTo) && victims.every(isNeeded);
  }

  private lineage(name) {
    const { parent } = this.tree[name];
    return parent ? [name, ...this.lineage(parent)] : [name];
  }

  /** The flavors in which a newcomer would pass a limit on the way to the root. */
  private lacking(holders, newcomer) {
    return usedBy(newcomer).filter((flavor) =>
      this.lineage(newcomer.queue).some((name) => {
        const { parent, quotas } = this.tree[name];
        const limit = parent ? (quotas[flavor].borrow ?? Infinity) : 0;
        return this.borrowed(name, flavor, [...holders, newcomer]) > limit;
      }),
    );
  }

  private sums(name, flavor, holders) {
    const { nominal, lend = Infinity } = this.tree[name].quotas[flavor];
    const children = Object.keys(this.tree)
      .filter((child) => this.tree[child].parent === name)
      .map((child) => this.sums(child, flavor, holders));
    const quota = nominal + sum(children.map((child) => child.quota - child.kept));
    const used =
      sum(holders.map(({ queue, usage }) => (queue === name ? (usage[flavor] ?? 0) : 0))) +
      sum(children.map((child) => Math.max(0, child.used - child.kept)));
    return { quota, used, kept: Math.max(0, quota - lend) };
  }

  private borrowed(name, flavor, holders) {
    const { quota, used } = this.sums(name, flavor, holders);
    return Math.max(0, used - quota);
  }

  private mostOf(name, flavor) {
    const { parent, quotas } = this.tree[name];
    const { quota, kept } = this.sums(name, flavor, []);
    if (!parent) return quota;
    return Math.min(
      kept + this.mostOf(parent, flavor),
      quota + (quotas[flavor].borrow ?? Infinity),
    );
  }

  private shareOf(name, holders) {
    const { parent, weight } = this.tree[name];
    return Object.values(FLAVORS_OF)
      .map((flavors) => ({
        borrowed: sum(flavors.map((flavor) => this.borrowed(name, flavor, holders))),
        of: sum(flavors.map((flavor) => this.mostOf(parent, flavor))),
        weight,
      }))
      .filter(({ borrowed, of }) => borrowed > 0 && of > 0)
      .reduce((a, b) => (compare(a, b) >= 0 ? a : b), { borrowed: 0, of: 1, weight: 1 });
  }
}

/** Whatever is borrowed with a weight of 0 is more than any other share. */
function compare(a, b) {
  if (a.weight === 0 && b.weight === 0) return a.borrowed * b.of - b.borrowed * a.of;
  if (a.weight === 0 || b.weight === 0) return a.weight === 0 ? 1 : -1;
  return a.borrowed * b.of * b.weight - b.borrowed * a.of * a.weight;
}
