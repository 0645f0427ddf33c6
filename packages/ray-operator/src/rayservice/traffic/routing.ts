// Sends requests to the right cluster, and promotes the pending one once it has them all.
import { combineSteps, type Step } from '@headway-k8s/jobs';
import { answerOf, isServeReady, type ServeCluster } from '../serve/observe.js';
import type { ServeClusters } from '../serve/reconcile.js';
import type { ServiceContext, ValidContext } from '../state/context.js';
import {
  findRoute,
  gatewayApiWait,
  reconcileGateway,
  reconcileRoute,
  routesTo,
  type HTTPRoute,
} from './gateway.js';
import {
  clusterServeServiceName,
  createClusterServeService,
  findServeService,
  findService,
  reconcileHeadService,
  reconcileServeService,
  selectedBy,
} from './services.js';
import { nextStep, type Shares, type UpgradeOptions } from './shares.js';

export interface Upgrade extends ServeClusters {
  /** Whether the pending cluster has the service's spec. */
  readonly isWanted: boolean;
}

export interface Routing extends Step {
  readonly promotes: boolean;
  /** Whether there is a Service for clients to call. */
  readonly isExposed: boolean;
  readonly shares?: Shares;
}

/** The Gateway API is read only for a service that has used it, so that `why` needs no right to it. */
function routeInUse(context: ServiceContext): HTTPRoute | undefined {
  const hasBackend = context.clusters.some((cluster) =>
    findService(context, clusterServeServiceName(cluster)),
  );
  return hasBackend ? findRoute(context) : undefined;
}

/** The names of the clusters that are sent requests now. */
export function routedClusters(context: ServiceContext): Set<string> {
  const selected = selectedBy(findServeService(context));
  const route = routeInUse(context);
  const routed = context.clusters.filter(
    (one) => one.metadata.name === selected || routesTo(route, one),
  );
  return new Set(routed.map(({ metadata }) => metadata.name));
}

/** An active cluster that serves gives way only to one that does too. */
const canTakeOver = (pending: ServeCluster, active: ServeCluster | undefined) =>
  isServeReady(pending) && (pending.endpoints > 0 || !active?.endpoints);

function divide(
  context: ValidContext,
  route: HTTPRoute | undefined,
  weights: readonly (readonly [ServeCluster | undefined, number])[],
): Step {
  const backends = weights.flatMap(([seen, weight]) =>
    seen ? { cluster: seen.cluster, weight } : [],
  );
  return combineSteps([
    { writes: backends.flatMap(({ cluster }) => createClusterServeService(context, cluster)) },
    backends.length > 0 && (route ?? context.active)
      ? reconcileRoute(context, route, backends)
      : {},
  ]);
}

/** Moves all requests at once. The serve Service's selector records that, so the status follows it. */
export function switchOver(context: ValidContext, { active, pending, isWanted }: Upgrade): Routing {
  const serveService = findServeService(context);
  const wanted = isWanted ? pending : undefined;
  const promotes =
    wanted !== undefined && selectedBy(serveService) === wanted.cluster.metadata.name;
  const serving = wanted && (promotes || canTakeOver(wanted, active)) ? wanted : active;
  if (!serving) return { promotes, isExposed: false };
  // Clients may still call the Gateway of an earlier upgrade strategy.
  const route = routeInUse(context);
  const weights = [active, pending].map((seen) => [seen, seen === serving ? 100 : 0] as const);
  const step = combineSteps([
    reconcileServeService(context, serving),
    reconcileHeadService(context, serving),
    route ? divide(context, route, weights) : {},
  ]);
  return { ...step, promotes, isExposed: serveService !== undefined };
}

function nextShares(
  context: ValidContext,
  upgrade: Upgrade,
  shares: Shares,
  options: UpgradeOptions,
): Shares {
  const { service, view } = context;
  const { active, pending, isWanted } = upgrade;
  if (!active || !pending) return shares;
  const movedAt = service.status?.pendingServiceStatus?.lastTrafficMigratedTime;
  if (!isWanted) {
    // A rollback waits for neither cluster, as a fault in one is its usual cause.
    const state = { options, movedAt, isReady: true, hasShrunk: true };
    const { from, to } = nextStep({ from: shares.pending, to: shares.active }, state, view);
    return { active: to, pending: from };
  }
  const state = {
    options,
    movedAt,
    isReady: canTakeOver(pending, active),
    hasShrunk: hasShrunk(active),
  };
  const { from, to } = nextStep({ from: shares.active, to: shares.pending }, state, view);
  return { active: from, pending: to };
}

/** A cluster that cannot be told its capacity must not hold up the one that replaces it. */
function hasShrunk(seen: ServeCluster): boolean {
  if (seen.address && !seen.reading) return false;
  const { hasConfig = true, rejection } = answerOf(seen) ?? {};
  return hasConfig || rejection !== undefined;
}

/** Moves requests step by step. Each step is stored, then carried out, and only then is the next taken. */
export function shiftTraffic(
  context: ValidContext,
  upgrade: Upgrade,
  shares: Shares,
  options: UpgradeOptions,
): Routing {
  const { active, pending, isWanted } = upgrade;
  const absence = gatewayApiWait(context);
  const gateway = absence
    ? {
        notice: absence,
        writes: [active, pending].flatMap((seen) =>
          seen ? createClusterServeService(context, seen.cluster) : [],
        ),
      }
    : combineSteps([
        reconcileGateway(context, options.gatewayClassName ?? ''),
        divide(context, findRoute(context), [
          [active, shares.active.traffic],
          [pending, shares.pending.traffic],
        ]),
      ]);
  const isSettled = gateway.writes.length === 0 && !gateway.notice;

  // Clients may still call the serve Service of an earlier upgrade strategy.
  const busiest = active && shares.pending.traffic > 50 ? pending : active;
  const step = combineSteps([
    gateway,
    active ? reconcileHeadService(context, active) : {},
    busiest && findServeService(context) ? reconcileServeService(context, busiest) : {},
  ]);
  const isDone = active
    ? isSettled &&
      shares.pending.traffic === 100 &&
      shares.active.capacity === 0 &&
      hasShrunk(active)
    : pending !== undefined && isServeReady(pending);
  const next = isSettled ? nextShares(context, upgrade, shares, options) : shares;
  return { ...step, promotes: isWanted && isDone, isExposed: true, shares: next };
}
