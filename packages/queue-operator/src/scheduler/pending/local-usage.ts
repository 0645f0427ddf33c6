// Admission fair sharing: within a ClusterQueue, the LocalQueue that has used least goes first.
import { Workload, type LocalQueue } from '@headway-k8s/api';
import {
  keyOf,
  ONE,
  parseQuantity,
  readAmounts,
  timeOf,
  timestamp,
  writeAmounts,
} from '@headway-k8s/core';
import type { Index, View } from '@headway-k8s/core';
import { localQueueKey, reservationTimeOf } from '@headway-k8s/jobs';
import type { AdmissionFairSharing, QueueSettings } from '../../config/settings.js';
import type { ClusterQueueSpec } from '../../model/queues/spec.js';
import {
  addQuantities,
  resourceIn,
  type FlavorResourceQuantities,
  type MutableQuantities,
} from '../quota/flavor-resource.js';
import { localQueueUsage, reservedQuantities } from '../quota/usage.js';

/** By resource. Usage is an average over time and is compared with no quota, so it need not be exact. */
type Usage = Map<string, number>;

type UsageStatus = NonNullable<NonNullable<LocalQueue['status']>['fairSharing']>;

export function usageSharingIn(
  spec: ClusterQueueSpec | undefined,
  settings: QueueSettings,
): AdmissionFairSharing | undefined {
  const isByUsage = spec?.admissionScope?.admissionMode === 'UsageBasedAdmissionFairSharing';
  return isByUsage ? settings.admissionFairSharing : undefined;
}

/** What each LocalQueue's Workloads reserved, by the time at which they did. A finished one stays in it. */
const reservations: Index<Workload, Map<string, MutableQuantities>> = {
  kind: Workload,
  keys(workload) {
    const queue =
      workload.status?.admission && reservationTimeOf(workload) && localQueueKey(workload);
    return queue ? [queue] : [];
  },
  empty: () => new Map(),
  add: (byTime, workload) => tally(byTime, workload, 1n),
  remove: (byTime, workload) => tally(byTime, workload, -1n),
};

function tally(byTime: Map<string, MutableQuantities>, workload: Workload, sign: 1n | -1n): void {
  const time = reservationTimeOf(workload);
  const quantities = reservedQuantities({ ...workload, status: {} }, workload.status?.admission);
  const totals = addQuantities(byTime.get(time) ?? new Map<string, bigint>(), quantities, sign);
  if (totals.size > 0) byTime.set(time, totals);
  else byTime.delete(time);
}

function add(usage: Usage, quantities: FlavorResourceQuantities, factor: number): Usage {
  for (const [fr, amount] of quantities) {
    const resource = resourceIn(fr);
    usage.set(resource, (usage.get(resource) ?? 0) + (factor * Number(amount)) / Number(ONE));
  }
  return usage;
}

/** The weight that usage over this many seconds has in the average. `expm1` keeps a tiny one above 0. */
const shareOfTime = (seconds: number, { halfLifeSeconds }: AdmissionFairSharing) =>
  halfLifeSeconds > 0 ? -Math.expm1((-Math.LN2 * seconds) / halfLifeSeconds) : 0;

const entryPenalty = (sharing: AdmissionFairSharing) =>
  shareOfTime(sharing.samplingSeconds, sharing);

/**
 * The last sample, decayed by `kept`, and a penalty for each reservation from then until `until`. The
 * penalties follow from stored Workloads, so none is lost in a restart or outlives its sample.
 */
function usageSinceSample(
  queue: LocalQueue,
  sharing: AdmissionFairSharing,
  view: View,
  kept = 1,
  until = '9',
): Usage {
  const { consumedResources, lastUpdate = '' } =
    queue.status?.fairSharing?.admissionFairSharingStatus ?? {};
  const usage = add(new Map(), readAmounts(consumedResources), kept);
  for (const [time, quantities] of view.bucket(reservations, keyOf(queue.metadata))) {
    if (time >= lastUpdate && time < until) add(usage, quantities, entryPenalty(sharing));
  }
  return usage;
}

function score(
  usage: Usage,
  { spec }: LocalQueue,
  { resourceWeights }: AdmissionFairSharing,
): number {
  const weight = Number(parseQuantity(spec?.fairSharing?.weight ?? 1) ?? ONE) / Number(ONE);
  const total = [...usage].reduce(
    (sum, [resource, amount]) => sum + amount * (resourceWeights[resource] ?? 1),
    0,
  );
  return weight > 0 ? total / weight : Infinity;
}

/** One LocalQueue's weighted usage, which a cycle raises with each Workload that it admits. */
export class LocalUsage {
  value: number;

  constructor(
    private readonly queue: LocalQueue,
    private readonly sharing: AdmissionFairSharing,
    view: View,
  ) {
    this.value = score(usageSinceSample(queue, sharing, view), queue, sharing);
  }

  addPenalty(quantities: FlavorResourceQuantities): void {
    const { queue, sharing } = this;
    this.value += score(add(new Map(), quantities, entryPenalty(sharing)), queue, sharing);
  }
}

/** The LocalQueue's `status.fairSharing`, with a new sample if one is due. */
export function sampledUsage(
  queue: LocalQueue,
  sharing: AdmissionFairSharing,
  view: View,
): UsageStatus {
  const stored = queue.status?.fairSharing;
  const last = stored?.admissionFairSharingStatus?.lastUpdate;
  const lastUpdate = timestamp(view.now());
  if (!stored || !last)
    return { weightedShare: 0, admissionFairSharingStatus: { consumedResources: {}, lastUpdate } };
  if (!view.reached(timeOf(last) + Math.max(1, sharing.samplingSeconds) * 1000)) return stored;

  const share = shareOfTime((timeOf(lastUpdate) - timeOf(last)) / 1000, sharing);
  const held = view.bucket(localQueueUsage, keyOf(queue.metadata)).reserved.totals;
  const usage = add(usageSinceSample(queue, sharing, view, 1 - share, lastUpdate), held, share);
  // Billionths are the finest step of a quantity. Rounding down lets an idle queue reach zero.
  const amounts = [...usage].map(
    ([resource, amount]) => [resource, BigInt(Math.floor(amount * Number(ONE)))] as const,
  );
  return {
    ...stored,
    admissionFairSharingStatus: { consumedResources: writeAmounts(new Map(amounts)), lastUpdate },
  };
}
