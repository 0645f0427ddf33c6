// What only the scheduler can know of a waiting Workload, as it takes the whole tree or its usage.
// It is kept in the QuotaReserved message, whose opening words say which verdict it is. So it costs
// no write of its own, survives a restart, and goes with the write that admits the Workload.
import type { Workload } from '@headway-k8s/api';
import { findCondition, keyOf, type Wait } from '@headway-k8s/core';

const OPENINGS = {
  ExceedsMaxQuota: 'It could not fit even with all quota free',
  WaitingForPreemptedWorkloads: 'Quota is held for it until the Pods of others have stopped',
  WaitingForPodsReady: 'It is next, once the Pods of all admitted Workloads are ready',
};

export interface Verdict extends Wait {
  readonly reason: keyof typeof OPENINGS;
}

const REASONS = Object.keys(OPENINGS) as Verdict['reason'][];
const MOST_NAMED = 5;

/** What a waiting Workload is to get. Without these, two promises could drift onto the same quota. */
export interface Terms {
  readonly pods: number;
  readonly flavors: readonly string[];
}

export function verdict(reason: Verdict['reason'], details: string, terms?: Terms): Verdict {
  const promise = terms
    ? ` Pods to start: ${terms.pods}. Flavors: ${terms.flavors.join(', ')}.`
    : '';
  return { reason, message: `${OPENINGS[reason]}: ${details}.${promise}` };
}

export function termsOf(given: Verdict | undefined): Terms | undefined {
  const [, pods, flavors = ''] =
    / Pods to start: (\d+)\. Flavors: ([\w., -]*)\.$/.exec(given?.message ?? '') ?? [];
  return pods ? { pods: Number(pods), flavors: flavors.split(', ') } : undefined;
}

export function nameAll(workloads: readonly Workload[]): string {
  const names = workloads.map(({ metadata }) => `Workload ${keyOf(metadata)}`).sort();
  const more = names.length > MOST_NAMED ? ' and others' : '';
  return names.slice(0, MOST_NAMED).join(', ') + more;
}

export function storedVerdict(workload: Workload): Verdict | undefined {
  const { message = '' } = findCondition(workload.status?.conditions, 'QuotaReserved') ?? {};
  const reason = REASONS.find((one) => message.startsWith(OPENINGS[one]));
  if (!reason) return undefined;
  const blockers = [...message.matchAll(/Workload ([\w-]+)\/([\w.-]*\w)/g)].map(
    ([, namespace, name = '']) => ({ kind: 'Workload', namespace, name }),
  );
  return { reason, message, ...(blockers.length > 0 && { blockers }) };
}
