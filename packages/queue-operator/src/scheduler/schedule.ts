// The one decision of a whole tree. A cohort may have no object, so the pass of the tree's first
// ClusterQueue makes it.
import { ClusterQueue, Workload } from '@headway-k8s/api';
import { byName, indexBy, trueCondition, type View, type Write } from '@headway-k8s/core';
import { isAdmitted } from '@headway-k8s/jobs';
import type { QueueSettings } from '../config/settings.js';
import { orderFor } from '../model/workload/order.js';
import { runCycle } from './cycle.js';
import { reservationsUnderWay, type Unsettled } from './in-flight.js';
import { contendersIn } from './pending/groups.js';
import { holdersByQueue } from './preemption/candidates.js';
import { mayPreempt } from './preemption/search.js';
import type { Member } from './quota/cohort-node.js';
import { Forest } from './quota/cohort-trees.js';
import { chargeOf, clusterQueueUsage } from './quota/usage.js';
import { writesOf } from './writes.js';

/** The writes of one cycle lead to the next, so this only bounds how long a cycle takes. */
const MAX_ADMISSIONS = 100;

const notReady = indexBy(Workload, (workload) =>
  isAdmitted(workload) && !trueCondition(workload.status?.conditions, 'PodsReady') ? [''] : [],
);

/** The queues that are decided together. With `blockAdmission`, all take turns in one order. */
export function forestAround(queue: ClusterQueue, view: View, settings: QueueSettings): Forest {
  const forest = new Forest(view);
  const together = settings.waitForPodsReady?.blockAdmission ? view.list(ClusterQueue) : [queue];
  for (const one of together) forest.addTreeOf(one);
  return forest;
}

export function decidesFor(forest: Forest, queue: ClusterQueue): boolean {
  let isInside = false;
  for (const other of forest.queues()) {
    if (other.metadata.name < queue.metadata.name) return false;
    isInside ||= other.metadata.name === queue.metadata.name;
  }
  return isInside;
}

/** A server in trouble says nothing about the Workload, which then keeps its place. */
function isRefused({ metadata }: Workload, view: View): boolean {
  const code = view.refusal(Workload, metadata)?.code ?? 0;
  return code >= 400 && code < 500 && code !== 429;
}

export function* schedule(
  forest: Forest,
  view: View,
  unsettled: Unsettled,
  settings: QueueSettings,
): Generator<Write> {
  const members = new Map<string, Member>();
  const contenders = [...forest.queues()].sort(byName).map((queue) => {
    const member = forest.memberFor(queue);
    members.set(member.name, member);
    return contendersIn(queue, member, view, settings);
  });
  const groups = contenders.flat();
  if (groups.length === 0) return;

  const underWay = reservationsUnderWay((name) => members.has(name), view, unsettled);
  const isUnderWay = ({ metadata }: Workload) => underWay.has(metadata.uid);
  const all = [...members.values()];
  const usage = all.map(
    (m) => [m, view.bucket(clusterQueueUsage, m.name).reserved.totals] as const,
  );
  const sent = [...underWay.values()].map(
    ({ workload, admission }) =>
      [members.get(admission.clusterQueue) as Member, chargeOf(workload, admission)] as const,
  );
  // Sent again, it is either stored or found to be stale, and so no longer in doubt.
  const active = new Set(groups.map(({ member }) => member.name));
  for (const { admission, write } of underWay.values()) {
    if (active.has(admission.clusterQueue)) yield { ...write };
  }

  const anyPreempts = groups.some(({ offer }) => mayPreempt(offer.spec.preemption));
  const oneAtATime = settings.waitForPodsReady?.blockAdmission;
  const unready = oneAtATime ? [...view.bucket(notReady, '')] : [];
  const cycle = runCycle({
    contenders,
    usage: [...usage, ...sent],
    holders: new Map(anyPreempts ? all.map((m) => [m, view.bucket(holdersByQueue, m.name)]) : []),
    order: orderFor(settings),
    strategies: settings.fairSharing?.preemptionStrategies,
    mostAdmissions: oneAtATime ? Number(unready.length + underWay.size === 0) : MAX_ADMISSIONS,
    isUnderWay,
    isRefused: (workload) => isRefused(workload, view),
  });
  yield* writesOf(cycle, { groups, isUnderWay, unready }, view);
}
