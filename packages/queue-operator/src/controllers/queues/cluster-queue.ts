import { ClusterQueue, LocalQueue } from '@headway-k8s/api';
import { defineController, formatQuantity, isDeleting, settled, waiting } from '@headway-k8s/core';
import type { Controller, Decision, Outcome, View, Write } from '@headway-k8s/core';
import type { QueueSettings } from '../../config/settings.js';
import { protect, unprotect } from '../../model/finalizer.js';
import { isObstacle, OFFER_USES, offerOf } from '../../model/queues/active-queue.js';
import { CLAIM_USES } from '../../scheduler/flavors/request.js';
import { reservationsUnderWay, type Unsettled } from '../../scheduler/in-flight.js';
import { feedsOf } from '../../scheduler/pending/groups.js';
import type { Member } from '../../scheduler/quota/cohort-node.js';
import { shareOf, weightedShare } from '../../scheduler/quota/fair-sharing.js';
import { amountAt, excess, resourceIn, type Cell } from '../../scheduler/quota/flavor-resource.js';
import { Books } from '../../scheduler/quota/usage-tree.js';
import { ALL_WORKLOADS, clusterQueueUsage, type Usage } from '../../scheduler/quota/usage.js';
import { decidesFor, forestAround, schedule } from '../../scheduler/schedule.js';
import { COUNTERS, inactiveOutcome, usageStatus, withActive } from './status.js';

function shareStatus(member: Member, { reserved }: Usage) {
  const books = new Books();
  books.add(member, reserved.totals);
  return { weightedShare: weightedShare(shareOf(member, books)) };
}

function terminate(queue: ClusterQueue, usage: Usage, view: View, unsettled: Unsettled) {
  const underWay = reservationsUnderWay((name) => name === queue.metadata.name, view, unsettled);
  const holding = usage.reserved.workloads + underWay.size;
  if (holding === 0) return { outcome: settled, own: unprotect(ClusterQueue, queue) };
  const message = `It is deleted once no Workload holds its quota. Still holding: ${holding}.`;
  return { outcome: waiting('InUse', message), own: [] };
}

function inLine(pending: number): Outcome {
  if (pending === 0) return settled;
  return waiting('WaitingForQuota', `Workloads that wait for quota: ${pending}.`, { quiet: true });
}

function decide(
  queue: ClusterQueue,
  view: View,
  unsettled: Unsettled,
  settings: QueueSettings,
): Decision<ClusterQueue> {
  const { metadata, spec = {} } = queue;
  const offer = offerOf(metadata.name, spec, view);
  const inactive = isObstacle(offer) ? offer : undefined;
  const forest = forestAround(queue, view, settings);
  const member = forest.memberFor(queue);
  const usage = view.bucket(clusterQueueUsage, metadata.name);
  const pending = feedsOf(metadata.name, view, settings).reduce((n, f) => n + f.line.length, 0);
  const borrowed = (cell: Cell, total: bigint) => {
    const amount = spec.cohortName ? excess(total, amountAt(member.quota, cell)) : 0n;
    return { borrowed: formatQuantity(resourceIn(cell), amount) };
  };
  const status = {
    conditions: withActive(queue, inactive, view.now()),
    pendingWorkloads: pending,
    ...usageStatus(spec, usage, borrowed),
    fairSharing: settings.fairSharing && shareStatus(member, usage),
  };

  const { outcome, own } = isDeleting(queue)
    ? terminate(queue, usage, view, unsettled)
    : {
        outcome: inactive ? inactiveOutcome(inactive) : inLine(pending),
        own: protect(ClusterQueue, queue),
      };
  function* writes(): Generator<Write> {
    yield* own;
    if (decidesFor(forest, queue)) yield* schedule(forest, view, unsettled, settings);
  }
  return { status, outcome, writes: writes() };
}

export function clusterQueueController(settings: QueueSettings): Controller {
  return defineController({
    kind: ClusterQueue,
    uses: [
      { ...ALL_WORKLOADS, verbs: ['patchStatus'] },
      { kind: LocalQueue, watch: true },
      ...OFFER_USES,
      ...CLAIM_USES,
    ],
    counters: [...COUNTERS, 'fairSharing'],
    decide: (queue, view, unsettled) => decide(queue, view, unsettled, settings),
  });
}
