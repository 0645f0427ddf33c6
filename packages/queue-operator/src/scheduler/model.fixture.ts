// Quota rules in plain numbers, worked out from scratch each time. It shares no code with the
// scheduler.
import { isTrue } from './cluster.fixture.js';

const FLAVORS = ['a', 'b'];
const RESOURCES = ['cpu', 'gpu'];
const PAIRS = FLAVORS.flatMap((flavor) => RESOURCES.map((resource) => ({ flavor, resource })));

const total = (numbers) => numbers.reduce((sum, number) => sum + number, 0);
const requestsOf = (w) => w.spec.podSets[0].template.spec.containers[0].resources.requests;
const doneOf = (w) => w.status?.reclaimablePods?.[0].count ?? 0;

/** A Workload running this many Pods on a flavor. */
const allocation = (w, flavor, count) => ({
  name: w.metadata.name,
  queue: w.spec.queueName,
  flavor,
  count,
  each: requestsOf(w),
});

export function allocationOf(w, admission = w.status.admission) {
  const [{ flavors, count }] = admission.podSetAssignments;
  return allocation(w, flavors.cpu, Math.min(count, w.spec.podSets[0].count - doneOf(w)));
}

/** Every flavor and size that a Workload could be admitted with. */
export function waysToRun(w) {
  const { count, minCount = count } = w.spec.podSets[0];
  const most = count - doneOf(w);
  const sizes = [0, 1, 2, 3, 4].filter((size) => size >= Math.min(minCount, most) && size <= most);
  return FLAVORS.flatMap((flavor) => sizes.map((size) => allocation(w, flavor, size)));
}

export class ReferenceModel {
  private readonly specs = new Map();
  private readonly children = new Map();

  constructor(objects) {
    for (const { kind, metadata, spec } of objects) {
      if (kind === 'ClusterQueue' || kind === 'Cohort') this.specs.set(metadata.name, spec);
    }
    for (const name of this.specs.keys()) {
      const [, parent] = this.lineage(name);
      this.children.set(parent, [...(this.children.get(parent) ?? []), name]);
    }
  }

  spec(name) {
    return this.specs.get(name) ?? {};
  }

  /** A queue or cohort, and the cohorts above it. */
  lineage(name) {
    const parent = this.spec(name).cohortName ?? this.spec(name).parentName;
    return parent ? [name, ...this.lineage(parent)] : [name];
  }

  /** By how much each limit on the way to the root is passed, in what a newcomer uses. */
  overruns(allocations, { queue, flavor, count, each }) {
    const used = PAIRS.filter((pair) => pair.flavor === flavor && count * each[pair.resource] > 0);
    return this.lineage(queue).flatMap((name, step, all) =>
      used.map((pair) => {
        const { quota, usage, borrowingLimit = Infinity } = this.sums(name, pair, allocations);
        return Math.max(0, usage - quota - (step === all.length - 1 ? 0 : borrowingLimit));
      }),
    );
  }

  fits(allocations, newcomer) {
    return total(this.overruns([...allocations, newcomer], newcomer)) === 0;
  }

  /** Whether an allocation's queue is above its nominal quota in something that it uses. */
  borrows(allocations, { queue, flavor, count, each }) {
    return RESOURCES.some((resource) => {
      const { quota, usage } = this.sums(queue, { flavor, resource }, allocations);
      return count * each[resource] > 0 && usage > quota;
    });
  }

  /** The Workloads that wait in a queue, in order. */
  static pending(workloads, queue) {
    return workloads
      .filter((w) => w.spec.queueName === queue && !w.status?.admission && !isTrue(w, 'Finished'))
      .sort((a, b) => b.spec.priority - a.spec.priority);
  }

  private sums(name, { flavor, resource }, allocations) {
    const flavors = this.spec(name).resourceGroups?.[0]?.flavors ?? [];
    const own = flavors.find((f) => f.name === flavor)?.resources.find((r) => r.name === resource);
    const here = allocations.filter((one) => one.queue === name && one.flavor === flavor);
    const sums = {
      ...own,
      quota: own?.nominalQuota ?? 0,
      usage: total(here.map((one) => one.count * one.each[resource])),
    };
    for (const child of this.children.get(name) ?? []) {
      const {
        quota,
        usage,
        lendingLimit = Infinity,
      } = this.sums(child, { flavor, resource }, allocations);
      const lent = Math.min(quota, lendingLimit);
      sums.quota += lent;
      sums.usage += Math.max(0, usage - (quota - lent));
    }
    return sums;
  }
}
