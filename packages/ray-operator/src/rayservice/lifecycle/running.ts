// A service that is valid and not suspended.
import type { RayCluster, RayService } from '@headway-k8s/api';
import { blocker, isDeleting, progressing, settled, waiting } from '@headway-k8s/core';
import type { Decision, Outcome } from '@headway-k8s/core';
import { clusterNamesOf } from '@headway-k8s/jobs';
import { clusterTroubleOf } from '../../raycluster/owner/trouble.js';
import { retireClusters } from '../clusters/retire.js';
import { storedStamp } from '../clusters/stamp.js';
import { takesServeConfig, targetOf, type Target } from '../clusters/target.js';
import { updateCluster } from '../clusters/writes.js';
import { observeServe } from '../serve/observe.js';
import { reconcileServe } from '../serve/reconcile.js';
import { serveWait } from '../serve/waits.js';
import { INCREMENTAL } from '../spec/options.js';
import { ignoredFields } from '../spec/validate.js';
import { hasOneCluster, type ValidContext } from '../state/context.js';
import type { Role } from '../state/status.js';
import {
  routedClusters,
  shiftTraffic,
  switchOver,
  type Routing,
  type Upgrade,
} from '../traffic/routing.js';
import { reportShares, sharesOf, type Shares } from '../traffic/shares.js';
import { mustRollBack, reconcilePending } from './pending.js';
import { failIfOverdue } from './timeout.js';

function observeGeneration({ service, spec, status, active, pending }: ValidContext): void {
  // Until a cluster of KubeRay's is stamped, the generation that KubeRay saw says what it was made from.
  if ([active, pending].some((cluster) => cluster && !storedStamp(cluster))) return;
  const ignored =
    status.fields.observedGeneration === service.metadata.generation ? [] : ignoredFields(spec);
  if (ignored.length > 0)
    status.event('Warning', 'IgnoredFields', `These have no effect: ${ignored.join(', ')}.`);
  status.observeGeneration();
}

function observe(
  context: ValidContext,
  target: Target | undefined,
  shares: Shares | undefined,
): Upgrade {
  const one = (role: Role) => {
    const cluster = context[role];
    const config =
      cluster && takesServeConfig(context, cluster, target)
        ? context.spec.serveConfigV2
        : undefined;
    return cluster && observeServe(context, cluster, { config, capacity: shares?.[role].capacity });
  };
  const isWanted = target !== undefined && target.cluster === context.pending;
  return { active: one('active'), pending: one('pending'), isWanted };
}

function outdatedWait({ isQueued }: ValidContext, active: RayCluster): Outcome {
  const cause = isQueued ? 'its queue holds quota for one cluster only' : 'upgradeStrategy is None';
  const message = `RayCluster ${active.metadata.name} was made from an earlier rayClusterConfig, and ${cause}.`;
  return waiting('RayClusterOutdated', message);
}

/** The pending cluster's trouble is never the service's own, so that it cannot count as a stall. */
function asUpgradeWait(cause: Outcome, active: RayCluster, pending: RayCluster): Outcome {
  if (cause.state !== 'waiting' || cause.presumed) return cause;
  const message = `RayCluster ${active.metadata.name} goes on serving, as ${pending.metadata.name} cannot take over yet (${cause.reason}): ${cause.message}`;
  return waiting('UpgradePending', message, { blockers: cause.blockers && [blocker(pending)] });
}

function outcomeOf(
  context: ValidContext,
  upgrade: Upgrade,
  target: Target | undefined,
  routing: Routing,
): Outcome {
  const { active, pending, isWanted } = upgrade;
  const { shares, notice } = routing;
  const ofPending =
    pending && isWanted
      ? serveWait(context, pending, { mayIdle: shares?.pending.capacity === 0 })
      : undefined;
  if (!active) return ofPending ?? notice ?? progressing;
  const ofActive = serveWait(context, active, { mayIdle: shares?.active.traffic === 0 });
  if (ofActive && active.endpoints === 0 && shares?.active.traffic !== 0) return ofActive;
  if (notice) return notice;
  if (pending && ofPending) return asUpgradeWait(ofPending, active.cluster, pending.cluster);
  if (pending) return progressing;
  return (
    ofActive ??
    clusterTroubleOf(context.view, active.cluster, active.pods, context.settings.cluster) ??
    (target
      ? settled
      : hasOneCluster(context)
        ? outdatedWait(context, active.cluster)
        : progressing)
  );
}

/** Puts right a status that names no active cluster, or one that is gone. */
function reconcileActive(
  context: ValidContext,
  routed: ReadonlySet<string>,
): Decision<RayService> | undefined {
  const { service, status, clusters, active } = context;
  if (active) return undefined;
  // A restore from a backup drops the status, but not the Service that says which cluster serves.
  const serving = clusters.find(
    (one) =>
      routed.has(one.metadata.name) &&
      !isDeleting(one) &&
      !clusterNamesOf(service).includes(one.metadata.name),
  );
  if (!serving && !status.of('active').rayClusterName) return undefined;
  status.assign('active', serving?.metadata.name);
  return status.decided({ outcome: progressing, confirm: true });
}

export function decideRunning(context: ValidContext): Decision<RayService> {
  const { spec, status, active, pending, upgradeType } = context;
  const routed = routedClusters(context);
  const repair = reconcileActive(context, routed);
  if (repair) return repair;
  observeGeneration(context);

  const options =
    upgradeType === INCREMENTAL ? spec.upgradeStrategy?.clusterUpgradeOptions : undefined;
  const shares = options && sharesOf(context);
  const target = targetOf(context);
  const upgrade = observe(context, target, shares);
  const routing =
    options && shares
      ? shiftTraffic(context, upgrade, shares, options)
      : switchOver(context, upgrade);
  const writes = [
    ...[active, pending].flatMap((cluster) =>
      cluster ? updateCluster(context, cluster, target) : [],
    ),
    ...reconcileServe(context, upgrade),
    ...(routing.writes ?? []),
    ...retireClusters(context, routed, { atOnce: !active && hasOneCluster(context) }),
  ];

  const isRollingBack = mustRollBack(context, target, shares);
  if (isRollingBack)
    status.set(
      'RollbackInProgress',
      'True',
      'DesiredClusterSpecChanged',
      'The pending cluster no longer has the spec, so its traffic is moved back.',
    );
  else if (status.is('RollbackInProgress')) status.drop('RollbackInProgress');
  const next = isRollingBack ? {} : reconcilePending(context, target);
  reportShares(context, routing.shares);
  if (routing.promotes) status.promote();

  const serving = routing.promotes
    ? [upgrade.pending]
    : [upgrade.active, active && shares && upgrade.pending];
  status.countEndpoints(
    routing.isExposed ? serving.reduce((sum, seen) => sum + (seen?.endpoints ?? 0), 0) : 0,
  );
  status.summarize();

  const outcome =
    (active ? undefined : next.outcome) ?? outcomeOf(context, upgrade, target, routing);
  return (
    failIfOverdue(context, outcome) ??
    status.decided({ outcome, writes: [...writes, ...(next.writes ?? [])] })
  );
}
