// What has become of each job, and the rules that hold at every moment. It does no I/O.
import { endOf, JOB_LABEL, type Order } from './jobs.js';

export interface Entry {
  readonly order: Order;
  /** The latest version, while it exists. */
  job?;
  seenAt?: number;
  end?: string;
  /** How long it has been in line while the quota had no room for it. */
  inLineMs: number;
  /** The storm harmed its Pods, or the queue evicted it, so it may end either way or run again. */
  isDisturbed?: boolean;
  /** The storm has deleted it, or its namespace or CRD. */
  isDismissed?: boolean;
  /** The UIDs of its children, by the place that each fills. */
  readonly children: Map<string, Set<string>>;
  /** The Ray cluster of each submission that Ray took. */
  readonly submissions: string[];
}

const controllerOf = ({ metadata }) => metadata.ownerReferences?.find((one) => one.controller);
const isTrue = ({ status }, type: string) =>
  status?.conditions?.some((one) => one.type === type && one.status === 'True');

/** Undefined for a Pod with a generated name, of which a passing surplus is allowed. */
function placeOf(child) {
  if (['Workload', 'RayCluster'].includes(child.kind)) return child.kind;
  return child.metadata.generateName ? undefined : `${child.kind} ${child.metadata.name}`;
}

const sumOfCounts = (parts) => parts.reduce((total, { count }) => total + count, 0);

function podsHeldBy(workload) {
  const { admission, reclaimablePods = [] } = workload.status ?? {};
  if (!admission || isTrue(workload, 'Finished')) return 0;
  return sumOfCounts(admission.podSetAssignments) - sumOfCounts(reclaimablePods);
}

export class Ledger {
  readonly entries = new Map<string, Entry>();
  readonly figures = { mostQuotaUsed: 0, slowestMs: 0 };
  readonly evicted = new Set<string>();
  private line = { since: 0, entries: [] as Entry[] };
  private readonly dooms = new Set<(job) => boolean>();

  constructor(
    private readonly quota: number,
    private readonly complain: (violation: string) => void,
  ) {}

  expect(order: Order) {
    this.entries.set(order.name, { order, inLineMs: 0, children: new Map(), submissions: [] });
  }

  get living() {
    return [...this.entries.values()].filter(({ job }) => job);
  }

  /** Such jobs are about to be deleted wholesale. Gives the function that says it is over. */
  doom(isDoomed: (job) => boolean) {
    this.dooms.add(isDoomed);
    return () => this.dooms.delete(isDoomed);
  }

  disturb(pod) {
    const entry = this.entries.get(pod.metadata.labels?.[JOB_LABEL]);
    if (entry) entry.isDisturbed = true;
  }

  seeJob(name: string, job, now: number) {
    const entry = this.entries.get(name);
    if (!entry) return;
    const known = job ?? entry.job;
    entry.isDismissed ||= [...this.dooms].some((isDoomed) => isDoomed(known));
    entry.job = job;
    entry.seenAt ??= now;
    if (!job) {
      if (!entry.isDismissed && !entry.order.hasTtl) this.complain(`${name} was deleted unasked`);
      return;
    }
    const end = endOf(job);
    if (entry.end && end !== entry.end) this.complain(`${name} had ${entry.end}, and took it back`);
    if (entry.end || !end || entry.isDismissed) return;
    entry.end = end;
    if (entry.order.runSeconds > 0)
      this.figures.slowestMs = Math.max(this.figures.slowestMs, now - entry.seenAt);
  }

  /** `all` is one snapshot of the child's kind. */
  seeChild(child, all: readonly object[]) {
    const owner = controllerOf(child);
    const entry = this.entries.get(owner?.name);
    const place = placeOf(child);
    if (!entry || !place) return;
    entry.children.set(place, (entry.children.get(place) ?? new Set()).add(child.metadata.uid));
    const twins = all.filter(
      (one) =>
        controllerOf(one)?.uid === owner.uid &&
        placeOf(one) === place &&
        !one.metadata.deletionTimestamp,
    );
    if (twins.length > 1) this.complain(`${owner.name} has more than one ${place} at once`);
  }

  seeWorkloads(all: readonly object[], now: number) {
    const used = all.reduce((total, workload) => total + podsHeldBy(workload), 0);
    this.figures.mostQuotaUsed = Math.max(this.figures.mostQuotaUsed, used);
    if (used > this.quota) this.complain(`${used} CPUs are reserved of a quota of ${this.quota}`);
    for (const entry of this.line.entries) entry.inLineMs += now - this.line.since;
    const entries = all
      .filter((one) => !one.status?.admission && !isTrue(one, 'Finished'))
      .filter(({ spec }) => used + sumOfCounts(spec.podSets) > this.quota)
      .flatMap((one) => this.entries.get(controllerOf(one)?.name) ?? []);
    this.line = { since: now, entries };
    for (const workload of all.filter(({ status }) => status?.schedulingStats?.evictions?.length)) {
      const entry = this.entries.get(controllerOf(workload)?.name);
      if (!entry) continue;
      entry.isDisturbed = true;
      this.evicted.add(entry.order.name);
    }
  }

  seeSubmission(name: string, cluster: string) {
    const { submissions } = this.entries.get(name)!;
    if (submissions.includes(cluster)) this.complain(`${name} was submitted twice to one cluster`);
    submissions.push(cluster);
  }

  /** These wait for the end, as one watch may show an effect before another shows its excuse. */
  close() {
    for (const { order, end, children, submissions, ...entry } of this.entries.values()) {
      if (entry.isDisturbed || (entry.isDismissed && !end)) continue;
      const { name, fate } = order;
      if (end && end !== (fate === 'succeeds' ? 'succeeded' : 'failed'))
        this.complain(`${name} ${end}, though it is a job that ${fate}`);
      if (submissions.length > 1)
        this.complain(`${name} was submitted ${submissions.length} times`);
      for (const [place, uids] of children)
        if (uids.size > 1) this.complain(`${name} had its ${place} made ${uids.size} times`);
    }
  }
}
