// The live numbers behind a Workload's wait. Its own decision never reads usage, so as to sleep.
import { ClusterQueue, Workload } from '@headway-k8s/api';
import {
  controllerOf,
  formatQuantity,
  keyOf,
  type Elaboration,
  type View,
} from '@headway-k8s/core';
import { evictionOf, heldAdmission, isInLine, reservationTimeOf } from '@headway-k8s/jobs';
import type { QueueSettings } from '../../config/settings.js';
import { isObstacle, routeOf } from '../../model/queues/active-queue.js';
import type { Offer } from '../../model/queues/spec.js';
import { orderFor } from '../../model/workload/order.js';
import { inspect } from '../../model/workload/validation.js';
import { assign, placed, placeLargest, type Judge } from '../../scheduler/flavors/assigner.js';
import { whyNever } from '../../scheduler/flavors/max-quota.js';
import { amountsOf, claimsIn, type Claim } from '../../scheduler/flavors/request.js';
import { feedsOf } from '../../scheduler/pending/groups.js';
import { holdersByQueue } from '../../scheduler/preemption/candidates.js';
import type { Member } from '../../scheduler/quota/cohort-node.js';
import { Forest } from '../../scheduler/quota/cohort-trees.js';
import {
  amountAt,
  cellOf,
  enter,
  excess,
  resourceIn,
  type Cell,
  type Charge,
  type Ledger,
} from '../../scheduler/quota/flavor-resource.js';
import { Books } from '../../scheduler/quota/usage-tree.js';
import { chargeOf, clusterQueueUsage } from '../../scheduler/quota/usage.js';

const MAX_NAMED = 5;

const flavorIn = (cell: Cell) => cell.slice(0, cell.indexOf(' '));
const bare = (cell: Cell, amount: bigint) => formatQuantity(resourceIn(cell), amount);
const described = (cell: Cell, amount: bigint) => `${bare(cell, amount)} ${resourceIn(cell)}`;

/** People know their jobs, not their Workloads. */
function titleOf(workload: Workload): string {
  const { kind, name } = controllerOf(workload) ?? { ...workload.metadata, kind: Workload.kind };
  return `${kind} ${keyOf({ name, namespace: workload.metadata.namespace })}`;
}

function firstFew(all: readonly string[]): string {
  const more = all.length > MAX_NAMED ? ` and ${all.length - MAX_NAMED} more` : '';
  return all.slice(0, MAX_NAMED).join(', ') + more;
}

/** Kueue's message gives the preemptor's UID and no name. */
function preemptor(workload: Workload, view: View): string[] {
  const eviction = evictionOf(workload);
  const uid = eviction?.reason === 'Preempted' && /\(UID: ([\w-]+)/.exec(eviction.message)?.[1];
  if (!uid) return [];
  const other = view.list(Workload).find(({ metadata }) => metadata.uid === uid);
  const whom = other
    ? `${titleOf(other)}, of priority ${other.spec?.priority ?? 0} to its ${workload.spec?.priority ?? 0}`
    : 'a job that is now gone';
  return [`It was preempted at ${eviction.lastTransitionTime} by ${whom}.`];
}

function holding(workload: Workload): string[] {
  const queue = heldAdmission(workload)?.clusterQueue;
  if (!queue) return [];
  const held = [...chargeOf(workload)].map(
    ([cell, amount]) => `${described(cell, amount)} of flavor ${flavorIn(cell)}`,
  );
  const what = held.join(', ') || 'its place';
  return [`It has held ${what} in ClusterQueue ${queue} since ${reservationTimeOf(workload)}.`];
}

/** What it would take of each flavor that suits it, were that flavor to serve all its Pods. */
function demandOf(claim: Claim): Charge {
  const demand: Ledger = new Map();
  for (const podSet of claim) {
    for (const need of podSet.needs) {
      for (const [resource, amount] of amountsOf(need, podSet)) {
        for (const { name } of need.flavors) enter(demand, cellOf(name, resource), amount);
      }
    }
  }
  return demand;
}

function shortage(cell: Cell, wanted: bigint, member: Member, books: Books): string {
  const free = bare(cell, excess(books.available(member, cell), 0n));
  const [used, quota] = [books.usage(member), member.quota].map((all) =>
    bare(cell, amountAt(all, cell)),
  );
  const borrowing = member.parent ? `, counting what cohort ${member.parent.name} can lend` : '';
  return `It needs ${described(cell, wanted)} of flavor ${flavorIn(cell)}, with ${free} free${borrowing}: ClusterQueue ${member.name} uses ${used ?? ''} of its ${quota ?? ''}.`;
}

function holdersOf(cell: Cell, members: readonly Member[], view: View): string[] {
  const holders = members
    .map(({ name }) => view.bucket(holdersByQueue, name))
    .flatMap(({ staying, leaving }) => [...staying, ...leaving])
    .map(({ workload, charge }) => ({ title: titleOf(workload), held: amountAt(charge, cell) }))
    .filter(({ held }) => held > 0n)
    .sort((a, b) => Number(b.held - a.held) || (a.title < b.title ? -1 : 1))
    .map(({ title, held }) => `${title} (${bare(cell, held)})`);
  return holders.length > 0 ? [`That ${resourceIn(cell)} is held by ${firstFew(holders)}.`] : [];
}

function placeInLine(workload: Workload, offer: Offer, view: View, settings: QueueSettings) {
  const { compare } = orderFor(settings);
  const others = feedsOf(offer.name, view, settings)
    .flatMap(({ line }) => [...line.groups.values()].flatMap(({ workloads }) => workloads))
    .filter(({ metadata }) => metadata.uid !== workload.metadata.uid);
  const ahead = others.filter((other) => compare(other, workload) < 0).sort(compare);
  const place = `It is number ${ahead.length + 1} of ${others.length + 1} in line`;
  if (ahead.length === 0) return `${place}.`;
  const passing = offer.spec.queueingStrategy === 'StrictFIFO' ? 'may not' : 'may';
  return `${place}, and ${passing} pass those ahead: ${firstFew(ahead.map(titleOf))}.`;
}

function inLine(workload: Workload, view: View, settings: QueueSettings): Elaboration {
  const { namespace = '' } = workload.metadata;
  const { shape, errors } = inspect(workload);
  const offer = routeOf(namespace, workload.spec?.queueName, view);
  if (errors.length > 0 || isObstacle(offer)) return { facts: [] };
  const claim = claimsIn(namespace, offer, view, settings)(shape);
  const queue = view.get(ClusterQueue, offer);
  if (isObstacle(claim) || !queue) return { facts: [] };

  const forest = new Forest(view).addTreeOf(queue);
  const member = forest.memberFor(queue);
  const never = whyNever(claim, member, offer);
  if (never) {
    const blockers = [{ kind: ClusterQueue.kind, name: offer.name }];
    return { facts: [], wait: { reason: never.reason, message: never.message, blockers } };
  }

  const members = [...forest.queues()].map((one) =>
    one.metadata.name === member.name ? member : forest.memberFor(one),
  );
  const books = new Books();
  for (const one of members)
    books.add(one, view.bucket(clusterQueueUsage, one.name).reserved.totals);
  const judge: Judge = (charge) =>
    books.lacking(member, charge).length > 0 ? undefined : { mode: 'fit', level: 0, victims: [] };
  const fits = placeLargest(claim, (sized) => placed(assign(sized, {}, judge)));
  const demand = demandOf(claim);
  const room = fits
    ? ['Enough quota is free for it now.']
    : books
        .lacking(member, demand)
        .flatMap((cell) => [
          shortage(cell, amountAt(demand, cell), member, books),
          ...holdersOf(cell, members, view),
        ]);
  return { facts: [...room, placeInLine(workload, offer, view, settings)] };
}

export function elaborateWorkload(
  workload: Workload,
  view: View,
  settings: QueueSettings,
): Elaboration {
  const { facts, wait } = isInLine(workload)
    ? inLine(workload, view, settings)
    : { facts: holding(workload), wait: undefined };
  return { facts: [...preemptor(workload, view), ...facts], wait };
}
