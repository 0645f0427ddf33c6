// What the scheduler has decided about a pending Workload: that it can never fit, that it may not
// preempt, or that quota is promised to it. This is stored in the condition `headway.dev/Verdict`,
// so it survives a restart.
import type { Workload } from '@headway-k8s/api';
import { parseChecked, findCondition, keyOf, trueCondition } from '@headway-k8s/core';
import { reservationTimeOf, VERDICT } from '@headway-k8s/jobs';
import Type, { type Static } from 'typebox';
import { Reference } from '../requests/references.js';
import { compareText } from './order.js';
import type { ReasonAndMessage } from './status-writes.js';

const OPENINGS = {
  ExceedsMaxQuota: 'It could not fit even with all quota free',
  ExceedsTopology: 'It could not fit on its Nodes even if they ran no other job',
  TopologyPlacementFailed: 'It has quota, but no room on the Nodes for now',
  TooManyFlavorChoices: 'It has too many choices of flavors to learn whether any fit',
  PreemptorCannotStart: 'It preempts nobody while its Pods could not start',
  PreemptionCycle: 'It is in a cycle of Workloads that keep preempting each other',
  WaitingForPreemptedWorkloads: 'Quota is held for it until the Pods of others have stopped',
  WaitingForPodsReady: 'It is next, once the Pods of all admitted Workloads are ready',
};

const MAX_NAMED = 5;

/**
 * The size and flavors promised to a Workload. Without them, two promises could move onto the same
 * quota.
 */
const Terms = Type.Object({ pods: Type.Integer(), flavors: Type.Array(Type.String()) });
export type Terms = Static<typeof Terms>;

/** A stored format: its JSON is the message of the condition. */
const QuotaPromise = Type.Object({
  terms: Terms,
  awaited: Type.Array(
    Type.Object({ namespace: Type.String(), name: Type.String(), reservedAt: Type.String() }),
  ),
});

export interface SchedulerVerdict {
  readonly reason: keyof typeof OPENINGS;
  /** The message is for people, and is never parsed. */
  readonly message: string;
  readonly promise?: Static<typeof QuotaPromise>;
  /** The object without which its Pods cannot start. */
  readonly missing?: Reference;
}

const isReason = (reason: string): reason is SchedulerVerdict['reason'] =>
  Object.hasOwn(OPENINGS, reason);

export const nameOf = ({ metadata }: Workload) => `Workload ${keyOf(metadata)}`;

type PromiseReason = 'WaitingForPreemptedWorkloads' | 'WaitingForPodsReady';

export function verdictThat(
  reason: Exclude<SchedulerVerdict['reason'], PromiseReason>,
  why: string,
): SchedulerVerdict {
  return { reason, message: `${OPENINGS[reason]}: ${why}.` };
}

export function promiseVerdict(
  reason: PromiseReason,
  terms: Terms,
  workloads: readonly Workload[],
  trouble = '',
): SchedulerVerdict {
  const named = workloads.toSorted((a, b) => compareText(nameOf(a), nameOf(b))).slice(0, MAX_NAMED);
  const names = named.map(nameOf).join(', ') + (workloads.length > MAX_NAMED ? ' and others' : '');
  const offered = `Pods to start: ${terms.pods}. Flavors: ${terms.flavors.join(', ')}.`;
  const awaited = named.map((workload) => {
    const { namespace = '', name } = workload.metadata;
    return { namespace, name, reservedAt: reservationTimeOf(workload) };
  });
  const message = `${OPENINGS[reason]}: ${names}${trouble}. ${offered}`;
  return { reason, message, promise: { terms, awaited } };
}

export function asCondition({ reason, promise, missing }: SchedulerVerdict): ReasonAndMessage {
  const details = promise ?? missing;
  return { reason, message: details ? JSON.stringify(details) : '' };
}

export function storedVerdict({ status }: Workload): SchedulerVerdict | undefined {
  const stored = trueCondition(status?.conditions, VERDICT);
  if (!stored || !isReason(stored.reason)) return undefined;
  const { message = '' } = findCondition(status?.conditions, 'QuotaReserved') ?? {};
  const { reason } = stored;
  return reason === 'PreemptorCannotStart'
    ? { reason, message, missing: parseChecked(Reference, stored.message) }
    : { reason, message, promise: parseChecked(QuotaPromise, stored.message) };
}
