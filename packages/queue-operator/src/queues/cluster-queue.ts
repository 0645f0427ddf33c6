import { ClusterQueue, LocalQueue, Workload } from '@headway-k8s/api';
import {
  blocker,
  defineController,
  indexBy,
  isDeleting,
  keyOf,
  progressing,
  settled,
  waiting,
  type Decision,
  type View,
} from '@headway-k8s/core';
import { ALL_WORKLOADS, clusterQueueUsage, type Usage } from '../quota/usage.js';
import { CLAIM_USES, claimsIn, isObstacle } from '../scheduler/claim.js';
import { runCycle } from '../scheduler/cycle.js';
import { lines, type Line } from '../scheduler/line.js';
import type { Offer } from '../scheduler/offer.js';
import { reserve } from '../workload/transitions.js';
import { OFFER_USES, offerOf, whyClosed } from './activity.js';
import { protect, unprotect } from './finalizer.js';
import { COUNTERS, inactiveOutcome, usageStatus, withActive } from './status.js';

/** The writes of one cycle lead to the next, so this only bounds how long a cycle takes. */
const MOST_ADMISSIONS = 100;

const localQueues = indexBy(LocalQueue, ({ spec }) =>
  spec?.clusterQueue ? [spec.clusterQueue] : [],
);

interface Feed {
  readonly namespace: string;
  readonly line: Readonly<Line>;
}

type Plan = Pick<Decision<ClusterQueue>, 'outcome' | 'writes'>;

function feedsOf(name: string, view: View): Feed[] {
  return [...view.bucket(localQueues, name)]
    .filter(({ metadata, spec }) => !whyClosed(metadata.name, spec))
    .map(({ metadata }) => ({
      namespace: metadata.namespace ?? '',
      line: view.bucket(lines, keyOf(metadata)),
    }))
    .filter(({ line }) => line.length > 0);
}

function schedule(offer: Offer, feeds: readonly Feed[], usage: Usage, view: View): Plan {
  const contenders = feeds.flatMap(({ namespace, line }) => {
    const claimOf = claimsIn(namespace, offer, view);
    return [...line.groups.values()].flatMap(({ shape, workloads }) => {
      const claim = claimOf(shape);
      return isObstacle(claim) ? [] : [{ claim, workloads }];
    });
  });
  const { admitted, next } = runCycle({
    contenders,
    usage: usage.reserved.totals,
    strict: offer.spec.queueingStrategy === 'StrictFIFO',
    mostAdmissions: MOST_ADMISSIONS,
    // A server in trouble says nothing about the Workload, which then keeps its place.
    isRefused({ metadata }) {
      const code = view.refusal(Workload, metadata)?.code ?? 0;
      return code >= 400 && code < 500 && code !== 429;
    },
  });

  const writes = admitted.flatMap(({ workload, assignments }) =>
    reserve(workload, { clusterQueue: offer.name, podSetAssignments: assignments }, [], view.now()),
  );
  if (writes.length > 0) return { outcome: progressing, writes };
  if (!next) return { outcome: settled };
  const message = `Workload ${keyOf(next.workload.metadata)} is next: ${next.shortfall.describe()}.`;
  const details = { blockers: [blocker(next.workload)], quiet: true };
  return { outcome: waiting('WaitingForQuota', message, details) };
}

function terminate(queue: ClusterQueue, { reserved }: Usage): Plan {
  if (reserved.workloads === 0) return { outcome: settled, writes: unprotect(ClusterQueue, queue) };
  const message = `It is deleted once no Workload holds its quota. Still holding: ${reserved.workloads}.`;
  return { outcome: waiting('InUse', message) };
}

export const clusterQueueController = defineController({
  kind: ClusterQueue,
  uses: [
    { ...ALL_WORKLOADS, verbs: ['patchStatus'] },
    { kind: LocalQueue, watch: true },
    ...OFFER_USES,
    ...CLAIM_USES,
  ],
  counters: COUNTERS,
  decide(queue, view) {
    const { metadata, spec = {} } = queue;
    const offer = offerOf(metadata.name, spec, view);
    const feeds = feedsOf(metadata.name, view);
    const usage = view.bucket(clusterQueueUsage, metadata.name);
    const status = {
      conditions: withActive(queue, isObstacle(offer) ? offer : undefined, view.now()),
      pendingWorkloads: feeds.reduce((total, { line }) => total + line.length, 0),
      ...usageStatus(spec, usage, { borrowed: '0' }),
    };

    if (isDeleting(queue)) return { status, ...terminate(queue, usage) };
    const { outcome, writes = [] }: Plan = isObstacle(offer)
      ? { outcome: inactiveOutcome(offer) }
      : schedule(offer, feeds, usage, view);
    return { status, outcome, writes: [...protect(ClusterQueue, queue), ...writes] };
  },
});
