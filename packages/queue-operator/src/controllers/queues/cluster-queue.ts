// This folder has the controllers of the queue objects, as Kueue's pkg/controller/core does. A
// ClusterQueue's also runs the scheduler.
import { ClusterQueue, LocalQueue } from '@headway-k8s/api';
import { defineController, formatQuantity, isDeleting, settled, waiting } from '@headway-k8s/core';
import type { Controller, Decision, Outcome, View, Write } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { IN_USE } from '../../model/metadata.js';
import { ACTIVE_QUEUE_USES, activeClusterQueue, isWait } from '../../model/queues/active-queue.js';
import type { ClusterQueueSpec } from '../../model/queues/spec.js';
import { REQUEST_USES } from '../../scheduler/flavors/request.js';
import { inFlightReservations, type InFlightQuery } from '../../scheduler/in-flight.js';
import { pendingQueuesOf } from '../../scheduler/pending/groups.js';
import { referenceRights } from '../../scheduler/preemption/references.source.js';
import { Capacity } from '../../scheduler/quota/capacity.js';
import { shareOf, weightedShare } from '../../scheduler/quota/fair-sharing.js';
import {
  amountAt,
  excess,
  flavorIn,
  resourceIn,
  type FlavorResource,
} from '../../scheduler/quota/flavor-resource.js';
import {
  ALL_WORKLOADS,
  clusterQueueUsage,
  reservedUsage,
  type QueueUsage,
} from '../../scheduler/quota/usage.js';
import { schedule } from '../../scheduler/schedule.js';
import { COUNTERS, inactiveOutcome, unlistedIn, usageStatus, withActive } from './status.js';
import { runsCycle } from '../../scheduler/cycle-trees.js';
import { CohortTrees } from '../../scheduler/quota/cohort-trees.js';
import { topologyUses } from '../../scheduler/topology/node-table.js';

function terminate(
  queue: ClusterQueue,
  usage: QueueUsage,
  view: View,
  inFlightWrites: InFlightQuery,
) {
  const inFlight = inFlightReservations(
    (name) => name === queue.metadata.name,
    view,
    inFlightWrites,
  );
  const holding = usage.reserved.workloads + inFlight.size;
  if (holding === 0) return { outcome: settled, own: IN_USE.remove(ClusterQueue, queue) };
  const message = `It is deleted once no Workload holds its quota. Still holding: ${holding}.`;
  return { outcome: waiting('InUse', message), own: [] };
}

function activeOutcome(spec: ClusterQueueSpec, usage: QueueUsage, pending: number): Outcome {
  const unlisted = unlistedIn(spec, usage).map(
    (fr) =>
      `${formatQuantity(resourceIn(fr), amountAt(usage.reserved.totals, fr))} ${resourceIn(fr)} of flavor ${flavorIn(fr)}`,
  );
  if (unlisted.length > 0) {
    const message = `Its Workloads hold ${unlisted.join(', ')}, which it no longer lists. That counts against none of its quotas.`;
    return waiting('UnlistedQuotaInUse', message);
  }
  if (pending === 0) return settled;
  return waiting('WaitingForQuota', `Workloads that wait for quota: ${pending}.`, { quiet: true });
}

function decide(
  queue: ClusterQueue,
  view: View,
  inFlightWrites: InFlightQuery,
  settings: QueueSettings,
): Decision<ClusterQueue> {
  const { metadata, spec = {} } = queue;
  const clusterQueue = activeClusterQueue(metadata.name, spec, view);
  const inactive = isWait(clusterQueue) ? clusterQueue : undefined;
  const trees = new CohortTrees(view).addTreeOf(queue);
  const node = trees.nodeFor(queue);
  const usage = view.bucket(clusterQueueUsage, metadata.name);
  const pending = pendingQueuesOf(metadata.name, view, settings).reduce(
    (sum, local) => sum + local.pending.length,
    0,
  );
  const borrowed = (fr: FlavorResource, total: bigint) => {
    const amount = spec.cohortName ? excess(total, amountAt(node.subtreeQuota, fr)) : 0n;
    return { borrowed: formatQuantity(resourceIn(fr), amount) };
  };
  const status = {
    conditions: withActive(queue, inactive, view.now()),
    pendingWorkloads: pending,
    ...usageStatus(spec, usage, borrowed),
    fairSharing: settings.fairSharing && {
      weightedShare: weightedShare(shareOf(node, new Capacity([reservedUsage(node, view)]))),
    },
  };

  const { outcome, own } = isDeleting(queue)
    ? terminate(queue, usage, view, inFlightWrites)
    : {
        outcome: inactive ? inactiveOutcome(inactive) : activeOutcome(spec, usage, pending),
        own: IN_USE.add(ClusterQueue, queue),
      };
  function* writes(): Generator<Write> {
    yield* own;
    if (runsCycle(queue, trees, view, settings))
      yield* schedule(trees, view, inFlightWrites, settings);
  }
  return { status, outcome, writes: writes() };
}

export function clusterQueueController(settings: QueueSettings): Controller {
  return defineController({
    kind: ClusterQueue,
    uses: [
      { ...ALL_WORKLOADS, verbs: ['patchStatus'] },
      { kind: LocalQueue, watch: true },
      ...ACTIVE_QUEUE_USES,
      ...REQUEST_USES,
      ...topologyUses(settings),
    ],
    sourceRights: referenceRights(settings),
    counters: [...COUNTERS, 'fairSharing'],
    decide: (queue, view, inFlightWrites) => decide(queue, view, inFlightWrites, settings),
  });
}
