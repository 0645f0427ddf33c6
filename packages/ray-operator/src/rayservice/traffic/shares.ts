// The steps of an incremental upgrade. A rollback takes the same steps, with the clusters swapped.
import type { RayServiceSpec } from '@headway-k8s/api';
import { elapsed, timestamp, type View } from '@headway-k8s/core';
import type { ServiceContext } from '../state/context.js';
import type { Role } from '../state/status.js';

export type UpgradeOptions = NonNullable<
  NonNullable<RayServiceSpec['upgradeStrategy']>['clusterUpgradeOptions']
>;

/** Percentages: of its Serve replicas that a cluster runs, and of the requests that it gets. */
export interface Share {
  readonly capacity: number;
  readonly traffic: number;
}
export type Shares = Readonly<Record<Role, Share>>;

const ALL: Share = { capacity: 100, traffic: 100 };
const NOTHING: Share = { capacity: 0, traffic: 0 };

/** The shares in the stored status. A cluster that is alone has everything. */
export function sharesOf({ service, active, pending }: ServiceContext): Shares {
  if (!active) return { active: NOTHING, pending: ALL };
  if (!pending) return { active: ALL, pending: NOTHING };
  const { activeServiceStatus: old, pendingServiceStatus: next } = service.status ?? {};
  const traffic = next?.trafficRoutedPercent ?? 0;
  return {
    active: { capacity: old?.targetCapacity ?? 100, traffic: 100 - traffic },
    pending: { capacity: next?.targetCapacity ?? 0, traffic },
  };
}

export function reportShares(
  { status, view, active, pending }: ServiceContext,
  shares: Shares | undefined,
): void {
  for (const role of ['active', 'pending'] as const) {
    const own = status.of(role);
    const share = own.rayClusterName ? shares?.[role] : undefined;
    // A weight is reported only for a cluster that the HTTPRoute lists.
    const traffic = active && (role === 'active' || pending) ? share?.traffic : undefined;
    if (traffic !== own.trafficRoutedPercent)
      own.lastTrafficMigratedTime = traffic === undefined ? undefined : timestamp(view.now());
    own.targetCapacity = share?.capacity;
    own.trafficRoutedPercent = traffic;
  }
}

interface Move {
  readonly from: Share;
  readonly to: Share;
}

interface MoveState {
  readonly options: UpgradeOptions;
  /** When the traffic last moved. */
  readonly movedAt: string | undefined;
  /** Whether `to` can take as much traffic as its capacity says. */
  readonly isReady: boolean;
  /** Whether `from` has been told its capacity, so that there is room for the next surge. */
  readonly hasShrunk: boolean;
}

/** The next step: traffic follows capacity, the other cluster shrinks, and capacity surges again. */
export function nextStep({ from, to }: Move, state: MoveState, timer: Pick<View, 'reached'>): Move {
  const {
    options: { maxSurgePercent = 100, stepSizePercent, intervalSeconds },
    movedAt,
    isReady,
    hasShrunk,
  } = state;
  const isDue = () => movedAt === undefined || elapsed(timer, movedAt, intervalSeconds);
  if (to.traffic < to.capacity) {
    if (!isReady || !isDue()) return { from, to };
    const traffic = Math.min(to.traffic + stepSizePercent, to.capacity);
    return { from: { ...from, traffic: 100 - traffic }, to: { ...to, traffic } };
  }
  if (from.capacity > from.traffic) {
    // A cluster with no replicas fails requests, so the gateway gets time to stop sending any.
    const mayShrink = from.traffic > 0 || isDue();
    return { from: mayShrink ? { ...from, capacity: from.traffic } : from, to };
  }
  const capacity = hasShrunk ? Math.min(to.capacity + maxSurgePercent, 100) : to.capacity;
  return { from, to: { ...to, capacity } };
}
