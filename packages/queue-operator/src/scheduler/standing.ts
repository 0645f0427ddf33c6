import { LocalQueue, type Workload } from '@headway-k8s/api';
import { describeFieldErrors, type Use, type View, type Wait } from '@headway-k8s/core';
import type { QueueSettings } from '../config/settings.js';
import { OFFER_USES, routeOf } from '../queues/activity.js';
import { describeAmounts, writeAmounts } from '../quota/amounts.js';
import { evictionOf, isDeactivated, type WorkloadStatus } from '../workload/state.js';
import { inspect } from '../workload/validation.js';
import { totalOf, whyNever } from './assignment.js';
import { CLAIM_USES, claimsIn, isObstacle, type Claim } from './claim.js';
import type { Offer } from './offer.js';

/** Why a Workload holds no quota. */
export interface Standing extends Pick<WorkloadStatus, 'resourceRequests'> {
  /** Quiet only if it just waits its turn. Anything else needs somebody to act. */
  readonly wait: Wait;
  /** The reason of its `QuotaReserved` condition. */
  readonly reason: 'Pending' | 'Inadmissible';
  /** Whether it has reached an active ClusterQueue. */
  readonly inLine: boolean;
}

export const STANDING_USES: readonly Use[] = [
  { kind: LocalQueue, watch: true },
  ...OFFER_USES,
  ...CLAIM_USES,
];

function turnOf(claim: Claim, { name }: Offer): Wait {
  const blockers = [{ kind: 'ClusterQueue', name }];
  const never = whyNever(claim);
  if (never) {
    const message = `It does not fit ClusterQueue ${name} even with all its quota free: ${never.describe()}.`;
    return { reason: 'ExceedsMaxQuota', message, blockers };
  }
  const wants = claim.flatMap((podSet) =>
    podSet.needs.map(({ amounts, flavors }) => {
      const from = flavors.map((flavor) => flavor.name).join(' or ');
      return `pod set ${podSet.name} needs ${describeAmounts(amounts)} of flavor ${from}`;
    }),
  );
  const message = `Waiting its turn for quota in ClusterQueue ${name}: ${wants.join('; ') || 'it needs none'}.`;
  return { reason: 'WaitingForQuota', message, blockers, quiet: true };
}

/** Never reads usage, so a message stays put, and its Workload asleep, while quota turns over. */
export function standingOf(workload: Workload, view: View, _settings: QueueSettings): Standing {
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

  const claim = claimsIn(namespace, offer, view)(shape);
  if (isObstacle(claim)) return { reason: 'Pending', wait: claim, inLine: true };
  const resourceRequests = claim.map((podSet) => ({
    name: podSet.name,
    resources: writeAmounts(totalOf(podSet)),
  }));
  return { reason: 'Pending', wait: turnOf(claim, offer), inLine: true, resourceRequests };
}
