import { LocalQueue, type Workload } from '@headway-k8s/api';
import {
  describeAmounts,
  describeFieldErrors,
  writeAmounts,
  type Use,
  type View,
  type Wait,
} from '@headway-k8s/core';
import { evictionOf, isDeactivated, type WorkloadStatus } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { isObstacle, OFFER_USES, routeOf } from '../../model/queues/active-queue.js';
import type { Offer } from '../../model/queues/spec.js';
import type { Cause } from '../../model/workload/status-writes.js';
import { inspect } from '../../model/workload/validation.js';
import { asCondition, storedVerdict, type Verdict } from '../../model/workload/verdict.js';
import { amountsOf, CLAIM_USES, claimsIn, totalOf, type Claim } from '../flavors/request.js';

/** Why a Workload holds no quota. */
export interface Standing extends Pick<WorkloadStatus, 'resourceRequests'> {
  /** Quiet only if it just waits its turn. */
  readonly wait: Wait;
  /** The reason of its `QuotaReserved` condition. */
  readonly reason: 'Pending' | 'Inadmissible' | 'Waiting';
  /** Whether it has reached an active ClusterQueue. */
  readonly inLine: boolean;
  /** The scheduler's, as its condition. */
  readonly verdict?: Cause;
}

export const STANDING_USES: readonly Use[] = [
  { kind: LocalQueue, watch: true },
  ...OFFER_USES,
  ...CLAIM_USES,
];

function turnOf(claim: Claim, { name }: Offer): Wait {
  const wants = claim.flatMap((podSet) =>
    podSet.needs.map((need) => {
      const from = need.flavors.map((flavor) => flavor.name).join(' or ');
      return `pod set ${podSet.name} needs ${describeAmounts(amountsOf(need, podSet))} of flavor ${from}`;
    }),
  );
  const message = `Waiting its turn for quota in ClusterQueue ${name}: ${wants.join('; ') || 'it needs none'}.`;
  return { reason: 'WaitingForQuota', message, quiet: true };
}

export function standingInLine(claim: Claim, offer: Offer, verdict: Verdict | undefined): Standing {
  const blockers = verdict?.promise?.awaited.map(({ namespace, name }) => ({
    kind: 'Workload',
    namespace,
    name,
  })) ?? [{ kind: 'ClusterQueue', name: offer.name }];
  const said = verdict
    ? { reason: verdict.reason, message: verdict.message }
    : turnOf(claim, offer);
  return {
    reason: verdict?.reason === 'WaitingForPodsReady' ? 'Waiting' : 'Pending',
    wait: { blockers, ...said },
    inLine: true,
    verdict: verdict && asCondition(verdict),
    resourceRequests: claim.map((podSet) => ({
      name: podSet.name,
      resources: writeAmounts(totalOf(podSet)),
    })),
  };
}

/** Never reads usage, so a message stays put, and its Workload asleep, while quota turns over. */
export function standingOf(workload: Workload, view: View, settings: QueueSettings): Standing {
  const { name, namespace = '' } = workload.metadata;
  const outOfLine = (reason: Standing['reason'], wait: Wait) => ({ reason, wait, inLine: false });

  if (isDeactivated(workload)) {
    const message = `Workload ${name} is deactivated. Set its spec.active to true to queue it again.`;
    return outOfLine('Pending', { reason: 'Deactivated', message });
  }
  const { requeueAt, count = 1 } = workload.status?.requeueState ?? {};
  if (requeueAt !== undefined) {
    const cause = evictionOf(workload)?.message ?? '';
    const message = `After attempt ${count}, it rejoins the queue at ${requeueAt}. ${cause}`.trim();
    return outOfLine('Pending', { reason: 'RequeueBackoff', message });
  }
  const { shape, errors } = inspect(workload);
  if (errors.length > 0) {
    const message = describeFieldErrors(errors);
    return outOfLine('Inadmissible', { reason: 'InvalidWorkload', message });
  }
  const offer = routeOf(namespace, workload.spec?.queueName, view);
  if (isObstacle(offer)) return outOfLine('Inadmissible', offer);

  const claim = claimsIn(namespace, offer, view, settings)(shape);
  if (isObstacle(claim)) return { reason: 'Pending', wait: claim, inLine: true };
  return standingInLine(claim, offer, storedVerdict(workload));
}
