// `UsageReport` is the shape of `-o json`, which docs/usage.md promises.
import { addTo, gpuTimeOf, tallyKey, type GpuTime } from '@headway-k8s/jobs';

export const USAGE_GROUPINGS = ['namespace', 'queue', 'cluster-queue', 'flavor', 'reason'] as const;
export type UsageGrouping = (typeof USAGE_GROUPINGS)[number];

/** GPU-hours. The five states add up to `reserved`, and the two losses are parts of `running`. */
export type GpuHours = GpuTime;

export interface UsageRow extends GpuHours {
  /**
   * A namespace, `namespace/queue`, a ClusterQueue or a flavor. By reason, it is what kept the GPUs
   * from useful work: a stall's reason, `Starting`, `Stopping`, `NoPod`, `Failure` or `Preemption`.
   */
  readonly name: string;
}

export interface UsageReport {
  /** With `jobs`, it has the whole lives of the jobs that still exist, and nothing of any other. */
  readonly source: 'prometheus' | 'jobs';
  readonly from: string;
  readonly to: string;
  readonly by: UsageGrouping;
  /** The largest first. */
  readonly rows: readonly UsageRow[];
  readonly total: GpuHours;
  /** What could not be read. */
  readonly unseen: readonly string[];
}

/** One series of either counter. */
export interface UsageSample {
  readonly namespace: string;
  readonly queue: string;
  readonly clusterQueue: string;
  readonly flavor: string;
  /** A state, or the cause of a loss. */
  readonly what: string;
  readonly reason: string;
  readonly isLoss: boolean;
  readonly seconds: number;
}

const HOUR_SECONDS = 3600;

const NAMES: Readonly<Record<UsageGrouping, (sample: UsageSample) => string | undefined>> = {
  namespace: ({ namespace }) => namespace,
  queue: ({ namespace, queue }) => `${namespace}/${queue}`,
  'cluster-queue': ({ clusterQueue }) => clusterQueue,
  flavor: ({ flavor }) => flavor,
  reason: ({ what, reason }) =>
    what === 'running' ? undefined : reason || what.charAt(0).toUpperCase() + what.slice(1),
};

function hoursOf(samples: readonly UsageSample[]): GpuHours {
  const totals = { seconds: {}, lost: {} };
  for (const { clusterQueue, flavor, what, isLoss, seconds } of samples)
    addTo(isLoss ? totals.lost : totals.seconds, tallyKey(clusterQueue, flavor, what), seconds);
  return gpuTimeOf(totals, HOUR_SECONDS);
}

/** The GPU-hours that did no work which was kept. */
export const wastedHours = (hours: GpuHours): number =>
  hours.reserved - hours.running + hours.lostToFailure + hours.lostToPreemption;

export function groupUsage(
  samples: readonly UsageSample[],
  by: UsageGrouping,
): Pick<UsageReport, 'rows' | 'total'> {
  const groups = new Map<string, UsageSample[]>();
  for (const sample of samples) {
    const name = sample.seconds > 0 ? NAMES[by](sample) : undefined;
    if (name !== undefined && !groups.get(name)?.push(sample)) groups.set(name, [sample]);
  }
  const size = (row: UsageRow) => (by === 'reason' ? wastedHours(row) : row.reserved);
  const rows = [...groups]
    .map(([name, own]) => ({ name, ...hoursOf(own) }))
    .sort((a, b) => size(b) - size(a) || (a.name < b.name ? -1 : 1));
  return { rows, total: hoursOf(samples) };
}
